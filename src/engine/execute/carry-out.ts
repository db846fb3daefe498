// Carries out the repair queue, phase by phase. `ActionKind.phase` says what each phase is for.
import { kindOf, listCommands } from '../../actions/index.js';
import { Stop } from '../../support/stop.js';
import type { SavedPlan } from '../../terraform/saved-plan.js';
import { takeBaseline } from '../approval/approved-plan.js';
import { checkCommand, requireRepeatable } from '../approval/check-command.js';
import { checkPlan } from '../approval/check-plan.js';
import { seekConsent } from '../consent/seek-consent.js';
import { examineFailures } from '../investigate/examine-failures.js';
import type { TasksOfKind } from '../run/repair-queue.js';
import type { Run } from '../run/run.js';
import { leaveOutUnwanted } from './leave-out.js';
import { askPlanHooks, planNext } from './next-plan.js';
import { blockViolations } from './partial-heal.js';
import { openPlanContext } from './plan-context.js';
import { haveTargetedPlansDoneAll, listStale } from './targeted-plans.js';
import { waitOut } from './wait.js';
import type { Writer } from './writer/writer.js';

/** Makes the repairs, runs the user's own command again, and gives its exit code. */
export async function repairAndRerun(run: Run, writer: Writer): Promise<number> {
  requireRepeatable(run);
  await unblock(run, writer);
  await editStateBeforePlan(run, writer);
  const exitCode = await writer.rerun(await checkCommand(run));
  requireEmptyQueue(run);
  return exitCode;
}

/** Makes the repairs that must come before a plan of what remains. None of them removes anything in Azure. */
export async function repairBeforePlan(run: Run, writer: Writer): Promise<void> {
  const { repairQueue, planning } = run;
  const context = openPlanContext(run, writer);
  planning.requireRepeatable();
  await unblock(run, writer);
  if (repairQueue.where(({ phase }) => phase === 'before-plan').length) await takeBaseline(run);
  await editStateBeforePlan(run, writer);
  for (const [{ inPlan }, tasks] of repairQueue.byKind('in-plan')) {
    await inPlan?.prepare?.(tasks, context);
    if (!inPlan?.planFirstStep) continue;
    const firstStep = await inPlan.planFirstStep(tasks, context);
    if (firstStep) await writer.apply(await checkPlan(run, await leaveOutUnwanted(run, firstStep), 'targeted'));
    repairQueue.finish(tasks);
  }
}

/**
 * Makes the next plan, has it checked, and applies it. It answers `more` if another plan must follow: after a targeted
 * plan, or if this plan showed the need for a repair. `inPlanTasks` are the tasks of the phase `in-plan` that were queued
 * before the first plan. Their `conclude` hooks run after the last, though the tasks may have left the queue by then.
 */
export async function applyNextPlan(
  run: Run,
  writer: Writer,
  inPlanTasks: TasksOfKind[],
): Promise<'more' | 'finished'> {
  const next = await planNext(run, writer);
  if (!next) return 'finished';
  const { saved, role } = next;
  const verdicts = await examineFailures(run, saved.plan);
  await seekConsent(run, verdicts);
  if (verdicts.some(({ kind }) => kind !== 'warning')) {
    await repairBeforePlan(run, writer);
    return 'more';
  }
  if (role === 'whole' && (await isOutdated(run, writer, saved))) return 'more';

  await writer.apply(await checkPlan(run, saved, role));

  if (role === 'targeted') {
    const refreshed = saved.request.refresh ? (saved.request.targets ?? []) : [];
    run.history.record(refreshed.map((address) => ({ kind: 'refreshed', address })));
    return saved.archive.mode === 'normal' && haveTargetedPlansDoneAll(run) ? 'finished' : 'more';
  }
  for (const [{ inPlan }, tasks] of inPlanTasks) inPlan?.conclude?.(tasks, openPlanContext(run, writer), saved.plan);
  // A plan without a refresh cannot have seen what an untainted object still lacks.
  const isUntainted = (address: string) => run.history.of(address).failure?.isKept;
  if (!saved.request.needsRefresh && (await listStale(run)).some(isUntainted)) return 'more';
  requireEmptyQueue(run);
  return 'finished';
}

/** Makes the repairs that take nothing away: waits, and changes such as registering a provider. */
export async function unblock(run: Run, writer: Writer): Promise<void> {
  await waitOut(run);
  await writer.changeAzure(run.repairQueue.where(({ phase }) => phase === 'unblock'));
}

async function editStateBeforePlan(run: Run, writer: Writer): Promise<void> {
  for (const [, tasks] of run.repairQueue.byKind('before-plan')) await writer.editState(tasks);
}

/** True if the plan has led to a blocked address, or to an edit of state. Either needs a new plan. */
const isOutdated = async (run: Run, writer: Writer, whole: SavedPlan): Promise<boolean> =>
  (await blockViolations(run, whole, 'preview')) ||
  (await askPlanHooks(run, (hooks, tasks) => hooks.revise?.(tasks, openPlanContext(run, writer), whole))) ||
  blockViolations(run, whole, 'whole');

function requireEmptyQueue({ repairQueue }: Run): void {
  const details = repairQueue.tasks.map(({ action }) => kindOf(action).describe(action));
  if (details.length === 0) return;
  const reason = 'Terraform succeeded, but tf never got to make these steps of the repair.';
  const next = 'Check whether the steps are still needed, and if so make them by hand.';
  const byHand = [{ commands: listCommands(repairQueue.tasks.map(({ action }) => action)) }];
  throw new Stop({ code: 'repair-not-run', reason, details, next, byHand });
}
