import { describeError } from '../errors/diagnostic.js';
import { lackInit } from '../errors/initialisation.js';
import type { RunRecord } from '../journal/record.js';
import { isHalfDone } from '../journal/store.js';
import { isSamePath } from '../support/paths.js';
import { Stop } from '../support/stop.js';
import { isTooLarge } from '../terraform/limits.js';
import type { Result } from '../terraform/result.js';
import type { Engine } from './run/run.js';
import { attempt, type Attempted, type Done, Failure, type Stopped } from './run/failure.js';
import type { Uses } from './parts.js';
import { describeRun, recognise } from './investigate/recognise.js';
import { discardPlan } from './review/discard.js';
import { keepForSecondGate } from './finish/follow-up-plan.js';
import { explainSetback } from './setbacks.js';
import { CANNOT_FINISH, takeUpUnfinished } from './investigate/unfinished.js';
import { undoCommand } from './execute/writer/undo.js';

type LoopParts = Uses<
  | 'invocation'
  | 'settings'
  | 'playbooks'
  | 'directory'
  | 'journal'
  | 'ledger'
  | 'agenda'
  | 'cancellation'
  | 'person'
  | 'views'
  | 'blocks'
  | 'planFile'
  | 'lockWait'
  | 'approval'
  | 'recorder'
  | 'waits'
  | 'health'
  | 'scheduler'
  | 'listing'
  | 'forReview'
  | 'rounds'
  | 'rescue'
  | 'backendChanges'
  | 'budget'
  | 'preflight'
  | 'ending'
>;

/** Takes over from the user's command, or under preflight stands in for it. The record says how it went. */
export async function heal(uses: Engine, first?: Result): Promise<RunRecord> {
  // A runner kills a cancelled job after ten seconds, which terraform alone may need to stop.
  uses.cancellation.signal.addEventListener('abort', () => void uses.ending.putBackAccess());
  const end = await new Loop(uses).run(first);
  if (uses.forReview && first?.hasSucceeded && !uses.journal.record.review)
    discardPlan(uses, uses.forReview.file, 'terraform would apply it, though it did not pass the checks');
  return uses.ending.finish(end, (why) => keepForSecondGate(uses, why, (second) => new Loop(second).run(undefined)));
}

class Loop {
  #needsPreflight = false;
  /** What an earlier run left, until this one has taken it up. */
  #unfinished: string[] = [];
  /** True while each attempt is simply the user's own command. */
  #repeatsCommand = true;

  constructor(private readonly uses: LoopParts) {}

  async run(first: Result | undefined): Promise<Done | Stopped> {
    let latest = await attempt(() => (first ? this.#takeOver(first) : this.#addPlaceholders()));
    while (latest.kind === 'failed') {
      const { failure } = latest;
      latest = await attempt(() => this.#answer(failure));
    }
    return latest;
  }

  async #takeOver(first: Result): Promise<Attempted> {
    const { recorder, views, forReview } = this.uses;
    recorder.noteEnd(first);
    if (first.hasSucceeded && !forReview)
      return (await this.#agreesToMend(first)) ? this.#retry() : done(first.exitCode);
    views.reuseOwnPlan(first);
    if (!first.hasSucceeded) return { kind: 'failed', failure: new Failure(first, {}) };
    try {
      return done(Math.max(first.exitCode, await this.#runAgenda()));
    } catch (error) {
      if (!isTooLarge(error)) throw error;
      this.uses.person.note(`${error.message} So the plan is terraform's own, and lists no repairs.`);
      return done(first.exitCode);
    }
  }

  async #addPlaceholders(): Promise<Attempted> {
    const { forReview, preflight, settings, planFile } = this.uses;
    const canPlan = !forReview && (await preflight.begin());
    if (!forReview && !canPlan && settings.finish.length) throw new Stop(CANNOT_FINISH);
    this.#unfinished = [...settings.finish, ...(planFile.review?.repairs ?? []).flatMap((one) => one.finishes ?? [])];
    this.#needsPreflight = canPlan && (settings.preflight || planFile.review !== undefined);
    this.#repeatsCommand = !canPlan;
    return this.#retry();
  }

  async #answer(failure: Failure): Promise<Attempted> {
    if (!(await this.#diagnose(failure))) return done(failure.result.exitCode);
    const { blocks, ending, waits } = this.uses;
    blocks.requireWorkLeft();
    // The rest can take long, and nobody is to lack access meanwhile.
    await ending.putBackAccess((address) => blocks.has(address));
    // Ahead of the scheduler, so that a wait that gives up does not count as an attempt.
    await waits.waitOut();
    await this.uses.scheduler.readyDirectory();
    blocks.requireWorkLeft();
    await this.uses.lockWait.afterWait();
    await this.uses.backendChanges.make();
    this.#countAttempt();
    return this.#retry();
  }

  /** Goes on for as long as terraform succeeds and Azure shows something to mend. */
  async #retry(): Promise<Attempted> {
    const { ledger, health, blocks } = this.uses;
    const exitCode = await this.#runUnblocked();
    ledger.append([
      { kind: 'diagnosed', unexplained: [] },
      { kind: 'attempt-ended', errors: [] },
    ]);
    if (this.uses.forReview) return done(exitCode);
    await health.requireHealed();
    if (await this.#agreesToMend()) return this.#retry();
    blocks.requireNone();
    return done(exitCode);
  }

  /** A stop that is about some addresses alone blocks those, and the rest goes on. */
  async #runUnblocked(): Promise<number> {
    const { blocks } = this.uses;
    try {
      return await this.#runAgenda();
    } catch (error) {
      if (!(error instanceof Stop) || !(await blocks.canConfine(error.why))) throw error;
      await blocks.confine(error.why);
      blocks.requireWorkLeft();
      return this.#runUnblocked();
    }
  }

  async #runAgenda(): Promise<number> {
    const { agenda, invocation, views, scheduler, approval, preflight, forReview, listing } = this.uses;
    if (forReview) return listing.run(forReview);
    const { ledger, lockWait } = this.uses;
    const repeats = this.#repeatsCommand && !ledger.isPartial && !lockWait.isOpen && agenda.tasks.length === 0;
    if (repeats || !invocation.applies || !(await views.canPlan())) return scheduler.rerun();
    this.#repeatsCommand = false;
    await approval.begin();
    await scheduler.prepare();
    if (this.#needsPreflight) {
      await preflight.review();
      this.#needsPreflight = false;
      await scheduler.prepare();
    }
    // After preflight, whose approval of a plan would cover the replacement of a half-made object.
    await takeUpUnfinished(this.uses, this.#unfinished.splice(0));
    await scheduler.applyRemainder();
    return 0;
  }

  /** False when tf knows none of the errors and has done nothing, so it has nothing to add. */
  async #diagnose(reported: Failure): Promise<boolean> {
    const { journal, ledger, playbooks, person, cancellation, rounds, approval } = this.uses;
    journal.record.errors.push(...reported.result.errors.map(describeError));
    ledger.append([{ kind: 'attempt-ended', errors: reported.result.errors }]);
    const isFirst = ledger.attempts === 1 && journal.record.changes.length === 0;
    // The engine that lists for a second gate would find its own run.
    if (isFirst && !this.uses.forReview?.after) this.#noteHalfDoneRuns();
    const rescued = await this.uses.rescue.answer(reported);
    if (rescued) ledger.append([{ kind: 'attempt-ended', errors: rescued.result.errors }]);
    else if (isFirst) this.uses.planFile.requireRightMode();
    if (rescued?.result.errors.length === 0) return this.#goOnAfter(rescued);
    const failure = rescued ?? reported;
    const { errors, veto, isLockFailure } = failure.result;
    const recognised = recognise(errors, playbooks, describeRun(ledger, failure.result.transcript));
    ledger.append([{ kind: 'unmatched', errors: recognised.unexplained }]);
    for (const fault of recognised.faults) person.note(fault);
    if (isFirst && recognised.findings.length === 0 && cancellation.cause !== 'deadline') {
      // A rerun may pass over a failed update, or split a value in two, which the end of the run then says.
      const { progress } = failure.result.transcript;
      const hasUpdated = progress.some(({ operation }) => operation === 'update');
      const maySplit = progress.length > 0 && this.uses.directory.makesNewValues();
      if ((hasUpdated || maySplit) && !veto) await this.#takeStock(failure).catch(() => undefined);
      return false;
    }
    if (veto?.isStateUnsafe) throw new Stop(veto);
    await cancellation.requireWanted();
    const setback = veto ?? (isFirst ? undefined : explainSetback(failure));
    if (setback) throw new Stop(setback);

    const isShutOut = recognised.findings.length > 0 && (await this.#takeStock(failure)) === 'shut-out';
    const isUnattended = approval.kind === 'automatic' || (approval.kind === 'interactive' && !person.isAtTerminal);
    if (isShutOut && isUnattended && !approval.hasBounds) await this.uses.lockWait.begin(isLockFailure ? errors : []);
    const unexplained = new Set(recognised.unexplained.map(({ address }) => address));
    const known = ledger.where(
      ({ failure: latest }) => latest && errors.includes(latest.error) && !unexplained.has(latest.error.address),
    );
    ledger.append(known.map((address) => ({ kind: 'recognised', address })));
    ledger.append([{ kind: 'diagnosed', unexplained: recognised.unexplained }]);
    await rounds.answerErrors(recognised, { hasNotBegun: isLockFailure || lackInit(errors) });
    // Another run may have changed state. We have not planned yet, so drop our cached copy.
    if ((isLockFailure || isShutOut) && !ledger.hasBegunApplying && !approval.saved)
      ledger.append([{ kind: 'state-written' }]);
    return true;
  }

  /** No error is left, and only a plan shows whether the apply had reached its end. */
  async #goOnAfter(rescued: Failure): Promise<true> {
    await this.#takeStock(rescued);
    this.uses.budget.requireAnotherAttempt();
    return true;
  }

  /**
   * Takes hold of the state and the approval as they are now, to notice anyone who changes them during a wait. An apply
   * is `shut-out` if it met a lock, or a backend that is out of reach.
   */
  async #takeStock({ result, apply }: Failure): Promise<'shut-out' | undefined> {
    const { invocation, directory, ledger, cancellation, views, approval, recorder } = this.uses;
    if (!invocation.applies || this.uses.forReview) return undefined;
    directory.watchFiles();
    // State and plans cannot be read either, and nothing has begun.
    if (lackInit(result.errors)) return undefined;
    const { printedPlan, progress } = result.transcript;
    const hasBegun = ledger.hasBegunApplying || printedPlan !== undefined || progress.length > 0;
    const mayRepeat = (this.#repeatsCommand || this.uses.lockWait.isOpen) && !hasBegun;
    this.#repeatsCommand = mayRepeat && result.isLockFailure;
    if (this.#repeatsCommand) return 'shut-out';
    try {
      await cancellation.untilCancelled(views.state());
    } catch (error) {
      // The backend itself is out of reach, so the command never began.
      if (!mayRepeat || error instanceof Stop || result.errors.some(({ address }) => address)) throw error;
      this.#repeatsCommand = true;
      return 'shut-out';
    }
    if (await views.canPlan()) await approval.begin();
    if (apply) await recorder.recordApply(result, apply.plan, apply);
    return result.isLockFailure ? 'shut-out' : undefined;
  }

  /** After a success: true when Azure shows something broken, and a repair of it was agreed. */
  async #agreesToMend(first?: Result): Promise<boolean> {
    const { health, rounds, directory, views, approval, recorder } = this.uses;
    const verdicts = await health.findBroken(first);
    if (verdicts.every(({ kind }) => kind === 'warning')) {
      await rounds.answerBroken(verdicts);
      return false;
    }
    if (first) {
      directory.watchFiles();
      if (await views.canPlan()) await approval.begin();
      await recorder.recordApply(first);
    }
    const veto = directory.findUnsavedState();
    if (veto) throw new Stop(veto);
    this.#repeatsCommand = false;
    await rounds.answerBroken(verdicts);
    this.uses.blocks.requireWorkLeft();
    this.#countAttempt();
    return true;
  }

  #countAttempt(): void {
    const { ledger, journal } = this.uses;
    ledger.append([{ kind: 'retried' }]);
    journal.record.attempts = ledger.attempts;
  }

  #noteHalfDoneRuns(): void {
    const { journal, person, directory } = this.uses;
    const here = journal.store
      .list()
      .records.filter((run) => isHalfDone(run) && isSamePath(run.directory, journal.record.directory));
    for (const { id, changes } of here) {
      person.tell({
        type: 'note',
        text: `Run ${id} left a repair half done. Undo puts back what it changed:`,
        details: changes.map(({ summary }) => summary),
        commands: [directory.print(undoCommand(id, person.isAtTerminal))],
      });
    }
  }
}

const done = (exitCode: number): Done => ({ kind: 'done', exitCode });
