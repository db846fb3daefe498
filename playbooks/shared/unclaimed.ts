// A name from `random_*` is drawn again once state is lost. What the stopped apply made under the old name then collides
// with nothing, and only the activity log shows it.
import { actionOf, armTypeOf, asString, comparable, effectiveChanges, groupBy, isMadeOnlyOnce } from 'tf-heal';
import { isUnknown, sameId, valueOf } from 'tf-heal';
import type { Evidence, Foresight, Plan, Unknown } from 'tf-heal';
import { findArmType } from '../../knowledge/resource-types.js';
import { cannotAsk, isAzureType } from '../../knowledge/signals.js';
import type { Target } from '../../knowledge/targets.js';
import { readHistory } from './history.js';
import { compareWriter, isDuringApply, LONGEST_APPLY } from './ownership.js';

const TITLE = 'The stopped apply may have left a resource that is not in state';
const CAUSE = 'The name is not known until apply, so the stopped apply may have used a different name.';
const NO_NAME =
  'The id of this resource is not known until apply, so tf cannot look for it. Creating a duplicate would give no error.';

export interface Unclaimed {
  /** Their ids. Empty where tf cannot look for them. */
  unclaimed: string[];
}

/**
 * One identity often serves many stacks. So this looks only for the type of a create whose name the plan does not tell,
 * and only in that create's resource group where the plan names it. `claimed` has the plan's ids, in lower case.
 */
export async function findUnclaimed(
  creates: Target[],
  claimed: ReadonlySet<string | undefined>,
  evidence: Evidence,
): Promise<Foresight<Unclaimed>[]> {
  const since = evidence.run.stoppedApplySince;
  if (since === undefined) return [];
  const unnamed = creates.filter(
    ({ armType, subscription, resource }) => armType && subscription && isUnknown(resource, 'name'),
  );
  const kinds = [...groupBy(unnamed, (target) => comparable(`${target.armType?.name} ${placeOf(target)}`)).values()];
  const looks = await Promise.all(
    kinds
      .flatMap(([target]) => target ?? [])
      .map(async (target) => ({ target, ids: await listMade(target, since, claimed, evidence) })),
  );
  const named = new Set<string>();
  return looks.flatMap(({ target: { address }, ids }): Foresight<Unclaimed>[] => {
    if (!Array.isArray(ids))
      return [
        { address, unchecked: `The stopped apply may have created it under another name. ${cannotAsk(ids.reason)}` },
      ];
    const unclaimed = ids.filter((id) => !named.has(comparable(id)));
    for (const id of unclaimed) named.add(comparable(id));
    return unclaimed.length ? [{ address, title: TITLE, cause: CAUSE, facts: { unclaimed } }] : [];
  });
}

/**
 * The creates that collide with nothing, since Azure or the provider names their object, and that the stopped apply may
 * have reached. No record tells which address such an object was made for.
 */
export function findRepeatable(plan: Plan, evidence: Evidence): Foresight<Unclaimed>[] {
  if (evidence.run.stoppedApplySince === undefined) return [];
  const creates = effectiveChanges(plan).filter((change) => actionOf(change) === 'create' && isAzureType(change.type));
  const pending = new Set(creates.map(({ address }) => address));
  const isReached = (address: string) =>
    ![...evidence.dependencies(plan).upstreamOf(address)].some((one) => pending.has(one));
  return creates
    .filter((change) => !isMadeOnlyOnce(change) && !(findArmType(change.type) && isUnknown(change, 'name')))
    .filter(({ address }) => isReached(address))
    .map(({ address }) => ({ address, title: TITLE, cause: NO_NAME, facts: { unclaimed: [] } }));
}

export function describeUnclaimed(unclaimed: string[]): string {
  if (unclaimed.length === 0)
    return 'If the stopped apply created this resource, this apply creates a duplicate. Look for the first one, and import or delete it yourself.';
  const them = unclaimed.length > 1 ? 'them' : 'it';
  return `This identity created ${unclaimed.join(', ')} in the six hours after the lock was taken. The stopped apply may have created ${them} under a generated name that was lost with its state, or another configuration may use ${them}. tf leaves ${them} in Azure.`;
}

function placeOf({ subscription, resource }: Target): string {
  const { resource_group_name: name, parent_id: parent } = resource.change.after ?? {};
  const group = asString(name) ?? /\/resourceGroups\/([^/]+)/i.exec(asString(parent) ?? '')?.[1];
  return `/subscriptions/${subscription}${group ? `/resourceGroups/${group}` : ''}`;
}

/** What this identity created of the target's type while the stopped apply ran, if Azure still has it and nothing claims it. */
async function listMade(
  target: Target,
  since: number,
  claimed: ReadonlySet<string | undefined>,
  evidence: Evidence,
): Promise<string[] | Unknown> {
  const [azure, state] = await Promise.all([evidence.azure(target.address), evidence.state()]);
  const log = await azure.loggedWrites(placeOf(target), since, since + LONGEST_APPLY);
  if (log.status === 'unknown') return log;
  const identity = valueOf(await azure.identity());
  const candidates = log.value
    .filter(({ id, by }) => sameId(armTypeOf(id), target.armType?.name) && compareWriter(by, identity) === 'same')
    .filter(({ id }) => !claimed.has(comparable(id)) && state.findOwners(id).length === 0);
  const ids = new Map(candidates.map(({ id }) => [comparable(id), id]));
  const checked = [...ids.values()].map(async (id) => {
    const resource = valueOf(await azure.resource(id));
    const made = resource && (await readHistory(azure, id, resource, since)).made;
    const isInTime = made && isDuringApply(made.at, since) && made.at < evidence.run.startedAt;
    return isInTime && compareWriter(made.by, identity) === 'same' ? [id] : [];
  });
  return (await Promise.all(checked)).flat();
}
