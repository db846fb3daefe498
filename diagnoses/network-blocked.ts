import { type Advice, type Command, defineDiagnosis, type Diagnostic, valueOf } from 'tf-heal';
import { isUnanswered } from '../knowledge/signals.js';
import { hasCodeLike, quoteAzure, readAzureMessage } from './shared/azure-message.js';
import { describeFirewall, findGuarded, type Guarded, readFirewall } from './shared/firewalls.js';
import { findSubscription, join, subscriptionFlag } from './shared/subjects.js';

const FIREWALL_CODE =
  /^ForbiddenBy(?:Firewall|Connection)$|Ip(?:Address)?(?:Forbidden|NotAllowed|NotAuthorized)|PublicNetworkAccess(?:Denied|Disabled)|^DeniedByNetwork/i;
const FIREWALL_WORDING =
  /Client address (?:\S+ )?is not authorized|(?:client|request) (?:with|from) IP(?: address)? \S+ is not allowed|public ?(?:network ?)?access\W{1,3}(?:is )?(?:set to )?(?:disabled|denied)|blocked by (?:\w+ ){0,5}firewall|denied due to (?:\w+ ){0,2}(?:network|firewall)|not (?:from |via |using )?(?:a trusted service|an approved private)|Ip Forbidden|IP (?:address )?(?:\S+ )?(?:is|has been) (?:not allowed|rejected|blocked)/i;
const CALLER = /(?:Client address:?|\bIP(?: address)? ?:?) ['"(]?(\d{1,3}(?:\.\d{1,3}){3})/i;
const UNTRUSTED =
  /x509: (?:certificate (?:signed by unknown authority|is not trusted)|\S+ certificate is not trusted)|CERTIFICATE_VERIFY_FAILED/;
const UNRESOLVED = /lookup ([\w.-]+)(?: on \S+)?: no such host/;
const PRIVATE_ADDRESS =
  /dial tcp ((?:10\.\d+|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.\d+\.\d+):\d+: (?:i\/o timeout|connect)/;
const PROXY = /proxyconnect tcp|Proxy Authentication Required/i;
// Everybody resolves these, so a failure is the resolver's, and passes.
const PUBLIC_HOST = /^(?:management|login|graph|registry|releases)\.|github/;
const FROM_INSIDE = 'run from a network that it admits, such as an agent that reaches its private endpoint';

// The SDKs' clients for a resource's own endpoint, the providers' words for those calls, and the endpoints.
const DATA_PLANE =
  /\b(?:(?:keyvault|appconfiguration)\.BaseClient|(?:accounts|blobs|containers|directories|entities|files|filesystems|datalakestore|paths|queues|shares|tables)\.Client)#|\b(?:static website|queue) properties|\bthe Data Plane\b|https:\/\/[\w-]+\.(?:vault|blob|dfs|file|queue|table|azconfig|dev\.azuresynapse)\.(?:azure|core|io|net)\b[^ "]*": /i;

interface Facts {
  guarded?: Guarded;
  caller?: string;
}

export default defineDiagnosis<Facts>({
  id: 'network-blocked',
  title: 'The request did not get through from this network',
  permissions: ['Microsoft.Resources/subscriptions/resources/read', 'read on the resource whose firewall refused'],

  recognise(diagnostic) {
    const onTheWay = adviseOnConnection(diagnostic);
    if (onTheWay) return { ...onTheWay, facts: {} };
    if (isSilentDataPlane(diagnostic)) {
      const guarded = findGuarded(diagnostic.text);
      return { ...adviseOnSilence(diagnostic, guarded), facts: { guarded } };
    }
    // Storage gives this code for its network rules, and another for a missing role.
    const isStorage = hasCodeLike(diagnostic, /^AuthorizationFailure$/);
    const isSure = hasCodeLike(diagnostic, FIREWALL_CODE) || isFirewallWording(diagnostic);
    if (!isSure && !isStorage) return undefined;
    const facts = { guarded: findGuarded(diagnostic.text), caller: CALLER.exec(diagnostic.text)?.[1] };
    const [name, from] = [facts.guarded?.name, facts.caller ? ` from ${facts.caller}` : ''];
    const cause = isSure
      ? name
        ? `The network rules of ${name} refused the request${from}.`
        : quoteAzure(diagnostic)
      : `${name ?? 'The storage account'} answered AuthorizationFailure, which usually comes from its network rules and not from a missing role.`;
    const isPrivate =
      /public ?(?:network ?)?access\W{1,3}(?:is )?(?:set to )?d(?:isabled|enied)|ForbiddenByConnection|PublicNetworkAccessDenied/i.test(
        diagnostic.text,
      );
    return { cause, ...adviseOnFirewall(facts, isPrivate, subscriptionFlag(diagnostic)), facts };
  },

  async investigate(found, evidence) {
    const { guarded } = found.facts;
    const subscription = guarded && (await findSubscription(found, evidence));
    if (!guarded || !subscription) return undefined;
    const [read, state] = await Promise.all([
      readFirewall(await evidence.azure(found.address), subscription, guarded),
      // With no address it may be state itself that is behind the firewall.
      found.address === null ? undefined : evidence.state(),
    ]);
    const firewall = valueOf(read);
    if (!firewall) return undefined;
    // Terraform has not printed these, and a list of addresses is often a sensitive variable.
    const secrets = new Set(state?.sensitiveValues().map(withoutHostMask));
    const addresses = firewall.addresses.map((address) => (secrets.has(withoutHostMask(address)) ? '***' : address));
    const cause = join(found.cause, describeFirewall({ ...firewall, addresses }));
    if (firewall.isOpen)
      return {
        cause,
        next: 'If the rules were just changed, run again in a few minutes. Otherwise look for a private DNS zone, a network security perimeter or a proxy.',
      };
    if (isSilentDataPlane(found.diagnostic)) return { cause, next: found.next };
    return { cause, ...adviseOnFirewall(found.facts, firewall.isPrivate, ['--subscription', subscription]) };
  },
});

const withoutHostMask = (address: string) => address.replace(/\/32$/, '');

const isFirewallWording = (diagnostic: Diagnostic): boolean =>
  diagnostic.status !== 400 &&
  FIREWALL_WORDING.test(diagnostic.status === 403 ? diagnostic.text : (readAzureMessage(diagnostic).message ?? ''));

/** A private endpoint or a firewall does not refuse an outsider: it never answers. */
const isSilentDataPlane = (diagnostic: Diagnostic): boolean =>
  isUnanswered(diagnostic) && DATA_PLANE.test(diagnostic.text);

function adviseOnSilence({ text }: Diagnostic, guarded: Guarded | undefined): Advice {
  return {
    cause: `The request to ${guarded ? `${guarded.name}'s` : "the resource's"} own endpoint got no answer. That usually means that it is behind a private endpoint or a firewall which this machine cannot pass.`,
    next: join(
      `Check what its name resolves to here, and ${FROM_INSIDE}.`,
      /(?:static website|queue) properties|the Data Plane/i.test(text) &&
        'From azurerm 3.117 and 4.9, features { storage { data_plane_available = false } } keeps azurerm_storage_account off that endpoint.',
    ),
  };
}

function adviseOnFirewall({ guarded, caller }: Facts, isPrivate: boolean, flags: Command = []): Omit<Advice, 'cause'> {
  if (isPrivate) return { next: `Public access is off, so no address rule helps: ${FROM_INSIDE}.` };
  const add = guarded?.service.addRule;
  return {
    next: `Add ${caller ?? "this machine's address"} to its rules, or ${FROM_INSIDE}. A hosted CI agent's address changes with each run.`,
    commands: add && caller ? [[...add, guarded.name, '--ip-address', caller, ...flags]] : [],
  };
}

function adviseOnConnection({ text }: Diagnostic): Advice | undefined {
  const host = /https:\/\/([\w.-]+)/.exec(text)?.[1] ?? 'the server';
  if (UNTRUSTED.test(text)) {
    return {
      cause: `This machine does not trust the certificate that it was shown for ${host}. A proxy that inspects TLS does that, and so does a private authority.`,
      next: "Add that authority's certificate to this machine's trust store, or on Linux name it in SSL_CERT_FILE.",
    };
  }
  if (PROXY.test(text))
    return {
      cause: `The proxy did not connect this machine to ${host}.`,
      next: 'Check HTTPS_PROXY and NO_PROXY, and what the proxy allows.',
    };
  const unresolved = UNRESOLVED.exec(text)?.[1];
  if (unresolved && !PUBLIC_HOST.test(unresolved)) {
    return {
      cause: `This machine's DNS does not know ${unresolved}.`,
      next: 'If it has a private endpoint, run from a network that is linked to its private DNS zone. Otherwise check that it still exists.',
      commands: [['nslookup', unresolved]],
    };
  }
  const address = PRIVATE_ADDRESS.exec(text)?.[1];
  if (!address) return undefined;
  return {
    cause: `This machine could not connect to ${host} at the private address ${address}.`,
    next: 'Run from a network that reaches that address, and check the security groups and routes on the way.',
  };
}
