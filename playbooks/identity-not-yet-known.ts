import {
  actionOf,
  definePlaybook,
  type Diagnostic,
  effectiveChanges,
  type Evidence,
  judgeEach,
  objectInPlan,
  parseAddress,
  type Plan,
  refuse,
  repair,
  type ResourceChange,
} from 'tf-heal';
import { identityAdvice } from './fixes/advice.js';

const CAUSE =
  'The id is planned as missing: a system identity is being added to an existing resource, or the resource has none.';
const REQUIRED =
  /argument "(?:[\w.]+\.)?(?:principal_id|object_id)" is required|"(?:principal_id|object_id)": required field is not set/;
// `var.identity` and `TYPE.identity` are a variable and a resource of that name, not a resource's identity.
const EMPTY_IDENTITY =
  /(?:\]|\.[\w-]{1,200})\.identity is (?:empty (?:list|tuple)|null)|identity(?:\[0\]|\.0)\.(?:principal|tenant)_id is null|does not have attribute 'identity\.0\./;
const READS_IDENTITY = /(?:\]|\.[\w-]{1,200})\.identity(?:\[0\]|\.0)\.(?:principal|tenant)_id/;
const OWNER = /(?<![\w.])((?:azurerm|azapi)_\w+\.[\w-]+(?:\[[^\]]{1,200}\])?)\.identity/;

export default definePlaybook<undefined>({
  id: 'identity-not-yet-known',
  title: 'The plan has no id for an identity',
  remedy: 'adds the identity first, and then applies the rest',
  permissions: [],
  fix: identityAdvice,
  lastingFix: 'Add the identity in one change and what uses it in the next, or use a user-assigned identity.',

  recognise(diagnostic) {
    if (!isSymptom(diagnostic)) return undefined;
    const owner = OWNER.exec(diagnostic.snippet)?.[1] ?? 'OWNER_OF_THE_IDENTITY';
    const commands = [
      ['terraform', 'apply', `-target=${owner}`],
      ['terraform', 'apply'],
    ];
    return { cause: CAUSE, commands, facts: undefined };
  },

  foresee: (plan) =>
    plan.errored ? findOwners(plan).map((address) => ({ address, cause: CAUSE, facts: undefined })) : [],

  investigate: judgeEach(async (finding, evidence) => {
    const plan = await evidence.plan();
    if (!plan) {
      return refuse(finding, {
        reason: 'tf cannot save a plan here, so it cannot see whose identity this is.',
        next: 'Apply the resource that gains the identity alone, then the rest.',
        commands: finding.commands,
      });
    }
    const owners = findOwners(plan);
    const used = finding.diagnostic
      ? owners.filter((owner) => isUsed(owner, finding.diagnostic, plan, evidence))
      : owners;
    if (used.length === 0) {
      return refuse(finding, {
        reason:
          'The plan adds no system identity to anything that this value comes from, so a second apply would not help.',
        next: 'Give the resource an identity block of type SystemAssigned, or set the argument.',
      });
    }
    return repair(finding, {
      evidence: used.map((owner) => `The plan adds a system identity to ${owner}, in place.`),
      // All of them: errors in templates and functions follow from the same cause, and do not name their owner.
      actions: [{ kind: 'apply-first', targets: owners }],
    });
  }),
});

function isSymptom({ text, summary, snippet, address, resourceType }: Diagnostic): boolean {
  if (EMPTY_IDENTITY.test(`${snippet} ${text}`)) return true;
  // With a hint that something else is empty, it is that index which failed.
  const isItsIndex = summary.startsWith('Invalid index') && !/ is empty | is object with /.test(snippet);
  if (READS_IDENTITY.test(snippet) && (isItsIndex || text.includes('"tenant_id" is required'))) return true;
  // An argument that was simply left out is reported at the head of its block, with no address.
  const isLeftOut = !address && /\d+: (?:resource|data|module) "/.test(snippet);
  if (REQUIRED.test(text)) return !isLeftOut;
  // Cut short, the text no longer names the argument.
  const isCut = summary === 'Missing required argument' && !/argument "/.test(text);
  return isCut && !isLeftOut && resourceType === 'azurerm_role_assignment';
}

function findOwners(plan: Plan): string[] {
  return effectiveChanges(plan)
    .filter((change) => actionOf(change) === 'update' && !isPlannedAsUnknown(change))
    .filter((change) => objectInPlan(change).hasSystemIdentity && !objectInPlan(change, 'before').hasSystemIdentity)
    .map(({ address }) => address);
}

/** As azapi plans it. Whatever reads the id then simply waits for it. */
function isPlannedAsUnknown({ change }: ResourceChange): boolean {
  const unknown = change.after_unknown as { identity?: { principal_id?: unknown }[] } | undefined;
  return unknown?.identity?.[0]?.principal_id === true;
}

function isUsed(owner: string, diagnostic: Diagnostic | undefined, plan: Plan, evidence: Evidence): boolean {
  if (diagnostic?.address) {
    return evidence
      .dependencies(plan)
      .ofResource(diagnostic.address)
      .some(({ address }) => address === owner);
  }
  // An expression's error has no address, and names the owner only as its own module does, if at all.
  const named = OWNER.exec(diagnostic?.snippet ?? '')?.[1];
  const { type, name } = parseAddress(owner);
  return !named || named.replace(/\[.*/, '') === `${type}.${name}`;
}
