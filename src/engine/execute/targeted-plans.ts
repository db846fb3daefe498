import {
  actionOf,
  changesOutputs,
  effectiveChanges,
  isDestructive,
  type ResourceChange,
} from '../../terraform/plan.js';
import type { SavedPlan } from '../../terraform/saved-plan.js';
import { judgePlan } from '../approval/judge-plan.js';
import { isFinished } from '../run/resource-history.js';
import type { Run } from '../run/run.js';
import { leaveOutUnwanted } from './leave-out.js';

/** A targeted plan to apply ahead of the rest. Undefined if that would upset the order of terraform's own apply. */
export async function planTargeted(run: Run, targets: string[], refresh?: boolean): Promise<SavedPlan | undefined> {
  if (targets.length === 0) return undefined;
  const saved = await leaveOutUnwanted(run, await run.cache.plan({ targets, refresh }));
  const importing = new Set(run.repairQueue.importBlocks.map(({ address }) => address));
  // A target pulls in what it depends on. That can include deletes of objects that the rest still uses.
  const isEarly = (change: ResourceChange) =>
    importing.has(change.address) || (isDestructive(change) && (change.deposed || !targets.includes(change.address)));
  const changes = effectiveChanges(saved.plan);
  const isUseful = refresh === true || changes.some(({ address }) => targets.includes(address));
  // A violation is left for the whole plan, which a person can be shown, and which can be kept for review.
  const isOutside = (await judgePlan(run, saved, 'targeted')).some(({ rule }) => rule !== 'failed-update-planned');
  return isUseful && !isOutside && !changes.some(isEarly) ? saved : undefined;
}

/** The resources in state whose change failed. Until a refresh, state may not show what that failure left in Azure. */
export async function listStale({ history, cache }: Run): Promise<string[]> {
  const failed = history.where(
    ({ failure, isBlocked }) =>
      failure && !isBlocked && !failure.isRefreshed && (failure.operation !== 'create' || failure.isKept),
  );
  if (failed.length === 0) return [];
  const state = await cache.state();
  return failed.filter((address) => state.get(address) ?? state.deposed.some((old) => old.address === address));
}

/** Whether the targeted plans so far have done all that was approved, so that no whole plan is needed. */
export function haveTargetedPlansDoneAll({ approval: { plan }, history, repairQueue, directory }: Run): boolean {
  if (!plan || history.isPartial || repairQueue.tasks.length || changesOutputs(plan) || plan.action_invocations?.length)
    return false;
  // An error that no playbook knew may come from a resource that no targeted plan has reached.
  if (history.all('unmatched').some(({ errors }) => errors.length)) return false;
  // Only a whole apply reads the deferred data sources, and checks the conditions.
  if (plan.resource_changes?.some(({ mode }) => mode === 'data') || directory.hasConditions()) return false;
  return effectiveChanges(plan).every((change) => {
    const done = history.of(change.address);
    if (change.deposed || change.change.actions.join() === 'create,delete') return false;
    if (actionOf(change) === 'no-op') return Boolean(done.imported);
    // A printed plan does not show whether a replacement may have left a deposed object.
    if (actionOf(change) === 'replace') return done.isCreated && done.isDestroyed && !plan.isPrinted;
    return actionOf(change) === 'delete' ? done.isDestroyed : isFinished(done);
  });
}
