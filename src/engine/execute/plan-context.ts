import type { PlanContext } from '../../actions/plan-context.js';
import type { PlanRequest, SavedPlan } from '../../terraform/saved-plan.js';
import { requireApproved, requireApprovedAt } from '../approval/check-plan.js';
import { goesBeyond } from '../approval/judge-plan.js';
import { seekConsent } from '../consent/seek-consent.js';
import { requireSuccess } from '../run/cache.js';
import { isFinished } from '../run/resource-history.js';
import type { Run } from '../run/run.js';
import type { Writer } from './writer/writer.js';

/** Plans with the queued import blocks. If a queued action rejects that plan and changes the queue, it plans again. */
export async function planWithRepairs(run: Run, writer: Writer, wanted: PlanRequest): Promise<SavedPlan> {
  const request = { ...wanted, imports: run.repairQueue.importBlocks };
  // The plan comes first. What the hooks record would change the cache's key, and cost a second plan.
  const trial = await run.cache.tryPlan(request);
  for (const [{ inPlan }, tasks] of run.repairQueue.byKind('in-plan')) {
    const isAccepted = (await inPlan?.accept?.(tasks, openPlanContext(run, writer), request)) ?? true;
    if (!isAccepted) return planWithRepairs(run, writer, wanted);
  }
  return requireSuccess(trial);
}

/** The part of the engine that an action's plan hooks may use. */
export function openPlanContext(run: Run, writer: Writer): PlanContext {
  const { settings, directory, history, repairQueue, ui, cache, approval } = run;
  return {
    state: () => cache.state(),
    azure: (address) => cache.azure(address),
    isFinished: (address) => isFinished(history.of(address)),
    isPatched: (address, attribute) => history.of(address).patched.includes(attribute),
    isBuiltIn: (playbook) => !settings.ownPlaybooks.some(({ id }) => id === playbook),
    isTemporaryCopyFaithful: () => directory.isTemporaryCopyFaithful(),
    hasCreateProvisioner: (address) => directory.hasProvisioner(address, 'create'),
    approvedPlan: () => approval.saved?.plan,
    record: (events) => history.record(events),
    note: (text, details) => ui.note(text, details),

    pending: () => repairQueue.tasks,
    add: (task) => repairQueue.add(task),
    finish: (tasks) => repairQueue.finish(tasks),
    replace(tasks, repairs) {
      repairQueue.drop(tasks);
      return seekConsent(run, repairs);
    },
    editState: (tasks, preview) => writer.editState(tasks, preview),

    tryPlan: (request) => cache.tryPlan(request),
    plan: (request) => cache.plan(request),
    planWithRepairs: (request) => planWithRepairs(run, writer, request),
    importBlocks: () => repairQueue.importBlocks,
    currentPlan: () => cache.currentPlan(),
    keepReplacements: (plan) => approval.keepReplacements(plan),
    check: (saved, role) => requireApproved(run, saved, role),
    checkAt: (saved, addresses) => requireApprovedAt(run, saved, addresses),
    goesBeyond: (part, whole) => goesBeyond(run, part, whole),
  };
}
