import { riskOf } from '../../actions/index.js';
import type { Task } from '../../actions/plan-context.js';
import { lackInit } from '../../errors/initialisation.js';
import type { Repair } from '../../playbook-api/index.js';
import { Stop } from '../../support/stop.js';
import type { Result } from '../../terraform/result.js';
import { openApproval } from '../approval/approved-plan.js';
import { chooseRepairsOfBroken } from '../consent/choose-repairs.js';
import { repairAndRerun, repairBeforePlan } from '../execute/carry-out.js';
import type { Writer } from '../execute/writer/writer.js';
import { findBroken, requireHealed } from '../investigate/health.js';
import { inferFromOrder, recordApply } from '../investigate/record-apply.js';
import { takeUpUnfinished } from '../investigate/unfinished.js';
import { stopAtFirstStep } from '../review/first-step.js';
import { requireNothingBlocked, requireWorkLeft } from '../run/blocking.js';
import type { Failure } from '../run/failure.js';
import type { Run } from '../run/run.js';
import { countAttempt, firstFailure } from './attempts.js';
import type { Goal, Step } from './goal.js';
import { beginPreflight, runPreflight } from './preflight.js';
import { lookWithLock, mayLook, setAsideOrphans } from './recover.js';

/** Ends the user's command where it would have ended without a failure. */
export class FinishCommand implements Goal {
  /** True while each attempt can simply be the user's own command again. */
  #repeatsCommand = true;
  #needsPreflight = false;
  /** The names of what an earlier run left unfinished, until this run has taken them up. */
  #unfinished: string[] = [];
  /** What was agreed to while another run's lock was held, until it has been checked again. */
  #setAside: Task[] = [];

  constructor(
    readonly run: Run,
    readonly writer: Writer,
  ) {}

  async begin(first: Result | undefined): Promise<Step> {
    if (first) return first.hasSucceeded ? this.#repairBroken(first.exitCode, first) : firstFailure(this.run, first);
    // tf runs in place of the command: for preflight, for a plan with reviewed repairs, or for --heal-finish.
    const { settings, approval } = this.run;
    const canPlan = await beginPreflight(this.run);
    this.#unfinished = [...settings.finish, ...(approval.review?.repairs ?? []).flatMap((one) => one.finishes ?? [])];
    this.#needsPreflight = canPlan && (settings.preflight || approval.review !== undefined);
    this.#repeatsCommand = !canPlan;
    return { kind: 'ready' };
  }

  async tryAgain(): Promise<Step> {
    const { run, writer } = this;
    const { repairQueue, invocation, cache, history, lockWait } = run;
    const isLookDue = history.isLookDue && mayLook(run);
    const isUntouched = !history.isPartial && !lockWait.isOpen && !isLookDue && repairQueue.tasks.length === 0;
    const repeats = this.#repeatsCommand && isUntouched;
    if (repeats || !invocation.applies || !(await cache.canPlan()))
      return { kind: 'succeeded', exitCode: await repairAndRerun(run, writer) };

    this.#repeatsCommand = false;
    await openApproval(run);
    if (isLookDue) this.#setAside.push(...setAsideOrphans(run));
    await repairBeforePlan(run, writer);
    if (this.#needsPreflight || isLookDue) {
      await (this.#needsPreflight ? runPreflight(run, writer) : lookWithLock(run, writer, this.#setAside));
      history.record([{ kind: 'looked-with-lock' }]);
      [this.#needsPreflight, this.#setAside] = [false, []];
      await repairBeforePlan(run, writer);
    }
    // This follows preflight, whose approval of the plan would otherwise cover the replacement of a half-made object.
    await takeUpUnfinished(run, this.#unfinished.splice(0));
    await inferFromOrder(run);
    return { kind: 'applying', inPlanTasks: [...repairQueue.byKind('in-plan')] };
  }

  async verify(exitCode: number): Promise<Step> {
    await requireHealed(this.run);
    return this.#repairBroken(exitCode);
  }

  /** It reads state and the approval now, so that it can notice anyone who changes them during a wait. */
  async recordFailure({ result, apply }: Failure): Promise<'shut-out' | undefined> {
    const { invocation, directory, history, cancellation, cache, lockWait } = this.run;
    if (!invocation.applies) return undefined;
    directory.watchFiles();
    // Before `init`, state and plans cannot be read, and nothing has begun.
    if (lackInit(result.errors)) return undefined;
    const { printedPlan, progress } = result.transcript;
    const hasBegun = history.hasBegunApplying || printedPlan !== undefined || progress.length > 0;
    const mayRepeat = (this.#repeatsCommand || lockWait.isOpen) && !hasBegun;
    this.#repeatsCommand = mayRepeat && result.isLockFailure;
    if (this.#repeatsCommand) return 'shut-out';
    try {
      await cancellation.untilCancelled(cache.state());
    } catch (error) {
      if (!mayRepeat || error instanceof Stop || result.errors.some(({ address }) => address)) throw error;
      // The backend itself is out of reach, so the command never began.
      this.#repeatsCommand = true;
      return 'shut-out';
    }
    if (await cache.canPlan()) await openApproval(this.run);
    if (apply) await recordApply(this.run, result, apply);
    return result.isLockFailure ? 'shut-out' : undefined;
  }

  async requireRetry(repairs: Repair[], hasNotBegun: boolean): Promise<void> {
    const { approval, invocation, ui, settings, cache, limits } = this.run;
    if (invocation.command === 'plan') await stopAtFirstStep(this.run, this.writer, repairs);
    limits.requireAnotherAttempt();
    // The yes was piped in, and nobody is there to approve what remains. Waiting or repairing first would be for nothing.
    if (hasNotBegun || !invocation.applies || approval.kind !== 'interactive' || ui.isAtTerminal) return;
    const isHarmless = repairs.every(({ actions }) => riskOf(actions) === 'none');
    if (settings.planOut && isHarmless && (await cache.canPlan())) return;
    throw new Stop({
      code: 'no-terminal',
      reason:
        'tf did not see the plan that was first approved, and there is no terminal at which to approve what remains.',
      next: 'Run it again at a terminal, with a saved plan, or with -auto-approve.',
      needsApproval: true,
    });
  }

  /**
   * After a success: done, unless Azure shows something broken. Give `first` if the success was the user's own
   * command.
   */
  async #repairBroken(exitCode: number, first?: Result): Promise<Step> {
    const { run } = this;
    const verdicts = await findBroken(run, first);
    if (verdicts.every(({ kind }) => kind === 'warning')) {
      await chooseRepairsOfBroken(run, verdicts);
      requireNothingBlocked(run);
      return { kind: 'done', exitCode };
    }
    if (first) {
      run.directory.watchFiles();
      if (await run.cache.canPlan()) await openApproval(run);
      await recordApply(run, first);
    }
    const veto = run.directory.findUnsavedState();
    if (veto) throw new Stop(veto);
    this.#repeatsCommand = false;
    await chooseRepairsOfBroken(run, verdicts);
    requireWorkLeft(run);
    countAttempt(run);
    return { kind: 'ready' };
  }
}
