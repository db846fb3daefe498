import {
  actionOf,
  asString,
  type Command,
  definePlaybook,
  effectiveChanges,
  type Evidence,
  type Foresight,
  hasCode,
  isGuid,
  judgeEach,
  mentions,
  MINUTE,
  type Plan,
  refuse,
  remember,
  repair,
  sameId,
  SECOND,
  unique,
  valueOf,
} from 'tf-heal';
import { registrationFix } from './fixes/registration.js';
import { subscriptionIn } from '../knowledge/ids.js';
import { BUILT_IN_NAMESPACES, namespaceOf } from './shared/namespaces.js';
import { cannotAsk } from '../knowledge/signals.js';

interface Facts {
  namespace?: string;
  subscription?: string;
}

const NAMED =
  /(?:not registered (?:to use|with|for)|please register (?:to|with)) (?:the )?(?:resource provider )?'?(Microsoft(?:\.[a-z\d]+)+)|resource provider(?:\(s\))?:? '?(Microsoft(?:\.[a-z\d]+)+)'? (?:is|are) not registered/i;
// A preview feature is registered apart from its namespace.
const FEATURE =
  /NotRegisteredForFeature|FeatureNotRegistered|registered (?:for|to use) (?:the )?(?:feature|Microsoft\.\w+\/)/i;
const causeFor = (namespace = 'a resource provider') => `The subscription is not registered to use ${namespace}.`;

export default definePlaybook<Facts>({
  id: 'provider-not-registered',
  title: 'A resource provider is not registered',
  remedy: 'registers the resource provider in the subscription',
  permissions: ['Microsoft.Resources/subscriptions/providers/read', '*/register/action'],
  fix: registrationFix,
  lastingFix:
    "Add the namespace to the provider's resource_providers_to_register (from azurerm 4), or register it when the subscription is created.",

  recognise(diagnostic) {
    const isUnregistered =
      hasCode(diagnostic, 'MissingSubscriptionRegistration', 'SubscriptionNotRegistered') ||
      mentions(diagnostic, 'not registered to use namespace') ||
      NAMED.test(diagnostic.text);
    if (!isUnregistered || FEATURE.test(diagnostic.text)) return undefined;
    const [, before, after] = NAMED.exec(diagnostic.text) ?? [];
    const namespace = /namespace '([a-z\d]+(?:\.[a-z\d]+)+)'/i.exec(diagnostic.text)?.[1] ?? before ?? after;
    const subscription = subscriptionIn(diagnostic.text);
    return {
      cause: causeFor(namespace),
      commands: register(namespace, subscription),
      facts: { namespace, subscription },
    };
  },

  async foresee(plan, evidence) {
    const creations = effectiveChanges(plan).filter(
      (change) => change.type.startsWith('azurerm_') && actionOf(change) === 'create',
    );
    const types = unique(creations.map(({ type }) => type));
    const namespaces = new Map(types.map((type) => [type, findNamespaceToCheck(type, plan)]));
    const seen = new Map<string, Promise<Foresight<Facts>[]>>();
    for (const { address, type } of creations) {
      const namespace = namespaces.get(type);
      if (!namespace) continue;
      const subscription = await evidence.subscription(address);
      void remember(seen, `${subscription} ${namespace}`, () => check(address, namespace, subscription, evidence));
    }
    const strangers = types.filter((type) => !namespaceOf(type));
    const unchecked = `tf does not know the resource provider of ${strangers.join(', ')}.`;
    return [...(await Promise.all(seen.values())).flat(), ...(strangers.length ? [{ address: null, unchecked }] : [])];
  },

  investigate: judgeEach(async (finding, evidence) => {
    const { address } = finding;
    const { namespace } = finding.facts;
    const subscription = finding.facts.subscription ?? (await evidence.subscription(address));
    const byHand = {
      next: 'Register it, and run the command again.',
      commands: register(namespace, isGuid(subscription) ? subscription : undefined),
    };
    if (!namespace || !isGuid(subscription))
      return refuse(finding, { reason: 'The namespace or the subscription is not known.', ...byHand });

    const azure = await evidence.azure(address);
    const [provider, plan] = await Promise.all([azure.provider(subscription, namespace), evidence.plan()]);
    if (provider.status === 'unknown') return refuse(finding, { reason: cannotAsk(provider.reason), ...byHand });
    const { registrationState } = provider.value;
    const seen = [`Azure has ${namespace} as ${registrationState} in ${subscription}.`];
    if (registrationState === 'Registering' || registrationState === 'Registered') {
      const until = async () =>
        valueOf(await azure.live.provider(subscription, namespace))?.registrationState === 'Registered';
      return repair(finding, {
        evidence: seen,
        actions: [
          {
            kind: 'wait',
            reason: `the registration of ${namespace}`,
            pause: 10 * SECOND,
            patience: 15 * MINUTE,
            until,
          },
        ],
      });
    }
    const manager = plan && findRegistration(plan, namespace);
    if (manager) {
      return refuse(finding, {
        reason: `The configuration manages this registration as ${manager}, whose create would fail if tf registered it first.`,
        evidence: seen,
        next: `Make ${address ?? 'the resource'} depend on ${manager}.`,
      });
    }
    return repair(finding, {
      evidence: seen,
      actions: [{ kind: 'register-provider', address, subscription, namespace: provider.value.namespace }],
      warning: 'The registration applies to the whole subscription, and tf does not undo it.',
    });
  }),
});

function findNamespaceToCheck(type: string, plan: Plan): string | undefined {
  const namespace = namespaceOf(type);
  const needsNoCheck = !namespace || BUILT_IN_NAMESPACES.includes(namespace) || findRegistration(plan, namespace);
  return needsNoCheck ? undefined : namespace;
}

async function check(
  address: string,
  namespace: string,
  subscription: string | undefined,
  evidence: Evidence,
): Promise<Foresight<Facts>[]> {
  if (!subscription) return [{ address, unchecked: 'Its subscription is not known.' }];
  const provider = await (await evidence.azure(address)).provider(subscription, namespace);
  if (provider.status !== 'found') return [{ address, unchecked: cannotAsk(provider.reason) }];
  const isRegistered = provider.value.registrationState === 'Registered';
  return isRegistered ? [] : [{ address, cause: causeFor(namespace), facts: { namespace, subscription } }];
}

const register = (namespace?: string, subscription = 'SUBSCRIPTION_ID'): Command[] =>
  namespace ? [['az', 'provider', 'register', '--namespace', namespace, '--subscription', subscription, '--wait']] : [];

function findRegistration(plan: Plan, namespace: string): string | undefined {
  return plan.resource_changes?.find(
    ({ type, change }) =>
      type === 'azurerm_resource_provider_registration' && sameId(asString(change.after?.name), namespace),
  )?.address;
}
