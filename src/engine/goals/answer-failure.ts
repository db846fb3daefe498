import { describeError } from '../../errors/diagnostic.js';
import { lackInit } from '../../errors/initialisation.js';
import { isHalfDone } from '../../journal/status.js';
import { explainFullFolder } from '../../support/full-folder.js';
import { isSamePath } from '../../support/paths.js';
import { PLAN_AGAIN, Stop, type StopDetails } from '../../support/stop.js';
import { requireModeOfPlanFile } from '../approval/plan-file.js';
import { chooseRepairs } from '../consent/choose-repairs.js';
import { saveUnsavedState } from '../execute/save-unsaved-state.js';
import { waitQuietly } from '../execute/wait.js';
import { undoCommand } from '../execute/writer/journal-first.js';
import { describeRun, recognise, type Recognised } from '../investigate/recognise.js';
import type { Failure } from '../run/failure.js';
import type { Run } from '../run/run.js';
import type { Goal } from './goal.js';
import { investigateErrors } from './recover.js';

/**
 * Records a failure, and queues repairs for its errors. It answers `unknown` if tf has nothing to add to terraform's
 * own.
 */
export async function answerFailure(goal: Goal, reported: Failure): Promise<'answered' | 'unknown'> {
  const { run, writer } = goal;
  const { journal, history, playbooks, ui, cancellation, limits } = run;
  journal.record.errors.push(...reported.result.errors.map(describeError));
  history.record([{ kind: 'attempt-ended', errors: reported.result.errors }]);
  if (reported.result.veto ?? cancellation.cause) {
    const { transcript, errors } = reported.result;
    const plan = reported.apply?.plan ?? transcript.printedPlan;
    history.record([{ kind: 'cut-short', transcript, errors, plan }]);
  }
  const isFirst = history.attempts === 1 && journal.record.changes.length === 0;
  if (isFirst && !goal.isFollowUp) noteHalfDoneRuns(run);

  const afterSaving = await saveUnsavedState(run, writer, reported);
  if (!afterSaving && isFirst) requireModeOfPlanFile(run);
  if (afterSaving?.result.errors.length === 0) {
    // No error is left, but only a new plan shows whether the apply had reached its end.
    await goal.recordFailure(afterSaving);
    limits.requireAnotherAttempt();
    return 'answered';
  }

  const failure = afterSaving ?? reported;
  const { errors, veto, transcript } = failure.result;
  const recognised = recognise(errors, playbooks, describeRun(history, transcript));
  history.record([{ kind: 'unmatched', errors: recognised.unexplained }]);
  for (const fault of recognised.faults) ui.note(fault);
  if (isFirst && recognised.findings.length === 0 && cancellation.cause !== 'deadline') {
    // A rerun may pass over a failed update, or give a `uuid()` a second value. The end of the run warns of both.
    const hasUpdated = transcript.progress.some(({ operation }) => operation === 'update');
    const maySplitValue = transcript.progress.length > 0 && run.directory.makesNewValues();
    if ((hasUpdated || maySplitValue) && !veto) await goal.recordFailure(failure).catch(() => undefined);
    return 'unknown';
  }
  if (veto?.isStateUnsafe) throw new Stop(veto);
  await cancellation.requireWanted();
  const setback = veto ?? (isFirst ? undefined : explainSetback(failure));
  if (setback) throw new Stop(setback);
  await answerErrors(goal, failure, recognised);
  return 'answered';
}

async function answerErrors(goal: Goal, failure: Failure, recognised: Recognised): Promise<void> {
  const { history, approval, ui, lockWait, cache } = goal.run;
  const { errors, isLockFailure } = failure.result;
  const isShutOut = recognised.findings.length > 0 && (await goal.recordFailure(failure)) === 'shut-out';
  const isUnattended = approval.kind === 'automatic' || (approval.kind === 'interactive' && !ui.isAtTerminal);
  if (isShutOut && isUnattended && !approval.hasBounds) await lockWait.begin(isLockFailure ? errors : []);
  const unmatched = new Set(recognised.unexplained.map(({ address }) => address));
  const known = history.where(
    ({ failure: latest }) => latest && errors.includes(latest.error) && !unmatched.has(latest.error.address),
  );
  history.record(known.map((address) => ({ kind: 'recognised', address })));

  const hasNotBegun = isLockFailure || lackInit(errors);
  const choose = () =>
    chooseRepairs(goal.run, recognised, {
      investigate: (findings) => investigateErrors(goal.run, findings),
      requireRetry: (repairs) => goal.requireRetry(repairs, hasNotBegun),
    });
  await choose();
  if ((await waitQuietly(goal.run)) === 'in-vain') {
    await lockWait.requireNoWriteDuringWait();
    await choose();
  }
  // Another run held the lock and may have changed state. We have not planned yet, so drop our cached copy.
  if ((isLockFailure || isShutOut) && !history.hasBegunApplying && !approval.saved) cache.invalidate('state-write');
}

/** The stop for a retry that failed because it was a retry, and not because of the configuration. */
function explainSetback({ result: { errors }, apply }: Failure): StopDetails | undefined {
  if (errors.some(({ summary }) => summary === 'Saved plan is stale')) {
    const reason = 'The plan went stale while tf waited: another run has written the state.';
    return { code: 'plan-unusable', reason, next: PLAN_AGAIN };
  }
  const ofOwnPlan = apply ? [] : errors.filter(({ address }) => address === null);
  return explainFullFolder(ofOwnPlan.map(({ text }) => text).join('\n'));
}

function noteHalfDoneRuns({ journal, ui, directory }: Run): void {
  for (const earlier of journal.store.list().records) {
    if (!isHalfDone(earlier) || !isSamePath(earlier.directory, journal.record.directory)) continue;
    ui.tell({
      type: 'note',
      text: `Run ${earlier.id} left a repair half done. To restore what that run changed:`,
      details: earlier.changes.map(({ summary }) => summary),
      commands: [directory.print(undoCommand(earlier.id, ui.isAtTerminal))],
    });
  }
}
