import {
  type Finding,
  type Fix,
  type FixEvidence,
  type Instance,
  isResourceId,
  isWithin,
  objectInState,
  parseAddress,
  sameId,
  unique,
  withoutKeys,
  z,
} from 'tf-heal';
import { refusalFix } from './advice.js';

const recordedFacts = z.object({ after: z.array(z.string()) });

/** A 403 in the run that also made the grant. */
export async function afterGrantFix(
  finding: Finding<{ callerId?: string; scope?: string }>,
  evidence: FixEvidence,
): Promise<Fix> {
  const { callerId, scope } = finding.facts;
  const isCallers = (instance: Instance) => {
    const { grant, policyHolders } = objectInState(instance);
    const at = grant?.scope;
    // A management group's id says nothing of the subscriptions under it.
    const covers = !scope || !at || isWithin(scope, at) || at.startsWith('/providers/');
    return covers && [grant?.principalId, ...policyHolders].some((holder) => sameId(holder, callerId));
  };
  const refused = await refusalFix(evidence);
  if (refused) return refused;
  const grants = await listPartners(evidence, isCallers);
  const names = unique(grants.map(withoutKeys)).join(', ');
  if (!names)
    return {
      advice: evidence.isRecalled
        ? ''
        : 'The role was granted just before this run. Grant it earlier, or keep the wait.',
    };
  const sleep = `A new role can take minutes to work: put a time_sleep between ${names} and this.`;
  return (
    (await order(finding.address, grants, evidence, 'so that the role is granted first')) ?? {
      advice: evidence.isRecalled ? '' : sleep,
    }
  );
}

/** A 404 for something that is new. */
export async function afterMakerFix(
  address: string | null,
  evidence: FixEvidence,
  isMissing: (instance: Instance) => boolean,
): Promise<Fix> {
  const refused = await refusalFix(evidence);
  if (refused) return refused;
  const makers = await listPartners(evidence, (other) => other.address !== address && isMissing(other));
  const names = unique(makers.map(withoutKeys)).join(', ');
  if (names && address && parseAddress(address).mode === 'data')
    return { advice: `Refer to ${names} itself, in place of this data source.` };
  const advice = names
    ? `Terraform waits for ${names} already, and Azure showed it late. If this recurs, put a time_sleep between the two.`
    : 'What it needs was created outside this run, moments before. Start this run later, or keep the wait.';
  return (
    (await order(address, makers, evidence, 'so that it is created first')) ?? {
      advice: evidence.isRecalled ? '' : advice,
    }
  );
}

/** Two changes to one parent at once. */
export async function afterSiblingFix(
  { address, facts }: Finding<{ ids?: string[] }>,
  evidence: FixEvidence,
): Promise<Fix> {
  const own = address ? (await evidence.state()).get(address)?.id : undefined;
  const busy = [...(facts.ids ?? []), ...(own ? parentsOf(own) : [])].filter((id) => !sameId(id, own));
  const isSibling = (other: Instance) =>
    other.address !== address &&
    [other.id ?? '', ...parentsOf(other.id ?? '')].some((id) => busy.some((one) => sameId(one, id)));
  const siblings = await listPartners(evidence, isSibling);
  if (!address || siblings.length === 0)
    return {
      advice: evidence.isRecalled
        ? ''
        : 'Nothing else in this run is known to have changed it. If this recurs, look for another writer in its activity log.',
    };
  // Where both failed, only the later name waits. Otherwise each would depend on the other.
  const mayGoFirst = (other: string) =>
    withoutKeys(other) !== withoutKeys(address) &&
    (!evidence.run.earlierErrors(other).length || withoutKeys(other) < withoutKeys(address));
  const fix = await order(
    address,
    siblings.filter(mayGoFirst),
    evidence,
    'so that the two do not change one parent at once',
  );
  const isOwnBlock = siblings.some((other) => withoutKeys(other) === withoutKeys(address));
  const advice = 'Its instances change one parent, and depends_on cannot order them. Apply with a lower -parallelism.';
  return fix ?? { advice: isOwnBlock ? advice : '' };
}

/** What this run changed, or what the record names and this state still holds. */
async function listPartners(evidence: FixEvidence, isPartner: (instance: Instance) => boolean): Promise<string[]> {
  const { run, isRecalled, recorded } = evidence;
  const addresses = isRecalled
    ? (recordedFacts.safeParse(recorded).data?.after ?? [])
    : unique([...run.created, ...run.updated]);
  const state = addresses.length ? await evidence.state() : undefined;
  return addresses.filter((address) => {
    const instance = state?.get(address);
    return instance && (isRecalled || isPartner(instance));
  });
}

/** Undefined when terraform orders them already, one way or the other. */
async function order(
  address: string | null,
  partners: string[],
  evidence: FixEvidence,
  purpose: string,
): Promise<Fix | undefined> {
  if (!address) return undefined;
  const plan = await evidence.plan();
  const state = plan || partners.length === 0 ? undefined : await evidence.state();
  const waitsFor = (later: string, earlier: string) =>
    plan
      ? evidence.dependencies(plan).upstreamOf(later).has(earlier)
      : state?.get(later)?.dependsOn.includes(withoutKeys(earlier));
  const after = partners.filter((other) => !waitsFor(address, other) && !waitsFor(other, address));
  if (after.length === 0) return undefined;
  const blocks = unique(after.map(withoutKeys));
  const summary = `Make ${withoutKeys(address)} depend on ${blocks.join(', ')}, ${purpose}.`;
  const edits = blocks.map((on) => ({ kind: 'depend-on', address, on }) as const);
  return { advice: summary, facts: { after }, patches: [{ summary, edits, outcomes: [] }] };
}

/** The top-level resource that a child lies in. */
function parentsOf(id: string): string[] {
  const parent = /^(.*?\/resourceGroups\/[^/]+\/providers\/[^/]+\/[^/]+\/[^/]+)\/(?!providers\/)./i.exec(id)?.[1];
  return isResourceId(parent) ? [parent] : [];
}
