// The one loop of a heal. Start reading here; docs/contributing/architecture.md follows one error through it.
import type { RunRecord } from '../journal/record.js';
import { messageOf } from '../support/errors.js';
import { explainFullFolder } from '../support/full-folder.js';
import { Stop } from '../support/stop.js';
import type { Result } from '../terraform/result.js';
import { applyNextPlan } from './execute/carry-out.js';
import { putBackAccess } from './execute/put-back.js';
import { waitOut } from './execute/wait.js';
import { finishRun } from './finish/finish-run.js';
import { keepFollowUpPlan } from './finish/follow-up-plan.js';
import { answerFailure } from './goals/answer-failure.js';
import { countAttempt } from './goals/attempts.js';
import type { End, Goal, Step } from './goals/goal.js';
import { blockOrStop, requireWorkLeft } from './run/blocking.js';
import { Failure } from './run/failure.js';

/** Works towards the goal, and gives the record of how that went. `first` is the user's command, if it has run. */
export async function heal(goal: Goal, first?: Result): Promise<RunRecord> {
  const { run, writer } = goal;
  // On a signal, restore removed access at once. CI kills a cancelled job after ten seconds, and terraform may need
  // all of them to stop.
  run.cancellation.signal.addEventListener('abort', () => void putBackAccess(run, writer));
  const end = await loop(goal, first);
  goal.cleanUp?.(first);
  // After a stop for approval, the same loop runs once more, with the goal of writing a follow-up plan.
  return finishRun(run, writer, end, (why) => keepFollowUpPlan(run, writer, why, loop));
}

async function loop(goal: Goal, first?: Result): Promise<End> {
  let step = await goal.begin(first).catch(toStep);
  while (step.kind !== 'done' && step.kind !== 'stopped') step = await advance(goal, step).catch(toStep);
  return step;
}

async function advance(goal: Goal, step: Exclude<Step, End>): Promise<Step> {
  const { run, writer } = goal;
  switch (step.kind) {
    case 'failed':
      if ((await answerFailure(goal, step.failure)) === 'answered') return getReady(goal);
      // No playbook knows any of the errors, so the run ends as terraform ended it.
      return { kind: 'done', exitCode: step.failure.result.exitCode };
    case 'ready':
      return goal.tryAgain().catch((error) => goOnWithout(goal, error));
    case 'applying':
      return applyNextPlan(run, writer, step.inPlanTasks).then(
        (outcome) => (outcome === 'more' ? step : { kind: 'succeeded', exitCode: 0 }),
        (error) => goOnWithout(goal, error),
      );
    case 'succeeded':
      run.history.record([{ kind: 'attempt-ended', errors: [] }]);
      return goal.verify(step.exitCode);
  }
}

/** Does what must precede any attempt. The attempt is counted last, so a wait that gives up does not use one. */
async function getReady({ run, writer }: Goal): Promise<Step> {
  requireWorkLeft(run);
  // The wait can be long. Nobody should lack access meanwhile for a resource that tf has given up on.
  await putBackAccess(run, writer, (address) => run.history.isBlocked(address));
  await waitOut(run);
  await writer.install();
  // A wait that gave up has blocked its resources, which may have been the last.
  requireWorkLeft(run);
  await run.lockWait.requireNoWriteDuringWait();
  await writer.changeBackend();
  countAttempt(run);
  return { kind: 'ready' };
}

/** If a stop is only about some resources, this blocks them, and the heal goes on with the rest. */
async function goOnWithout({ run }: Goal, error: unknown): Promise<Step> {
  if (!(error instanceof Stop)) throw error;
  await blockOrStop(run, error.why);
  requireWorkLeft(run);
  return { kind: 'ready' };
}

/** Whatever a step throws arrives here. An error that is neither a `Failure` nor a `Stop` also stops the heal. */
function toStep(error: unknown): Step {
  if (error instanceof Failure) return { kind: 'failed', failure: error };
  if (error instanceof Stop) return { kind: 'stopped', why: error.why };
  const [reason, next] = [`tf could not go on: ${messageOf(error)}`, 'Fix that problem, and run the command again.'];
  return { kind: 'stopped', why: explainFullFolder(messageOf(error)) ?? { code: 'unexpected-error', reason, next } };
}
