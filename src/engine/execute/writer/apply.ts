import { kindOf } from '../../../actions/index.js';
import { parseAddress } from '../../../support/address.js';
import { Stop } from '../../../support/stop.js';
import { actionOf, effectiveChanges, type Plan } from '../../../terraform/plan.js';
import type { SavedPlan } from '../../../terraform/saved-plan.js';
import type { State } from '../../../terraform/state.js';
import { Failure } from '../../run/failure.js';
import { explainViolations } from '../../approval/violations.js';
import type { HistoryEvent } from '../../run/history.js';
import type { Uses } from '../../parts.js';

/** The only part that has terraform apply, and never without the gate. */
export class Applier {
  constructor(
    private readonly uses: Uses<
      | 'invocation'
      | 'applying'
      | 'backend'
      | 'journal'
      | 'ledger'
      | 'agenda'
      | 'cancellation'
      | 'person'
      | 'views'
      | 'lockWait'
      | 'approval'
      | 'recorder'
      | 'changes'
    >,
  ) {}

  /** The gate, then the actions that waited for it, then the apply. */
  async apply(saved: SavedPlan, role: 'whole' | 'targeted'): Promise<void> {
    const { agenda, approval, changes, cancellation, applying, views, recorder, ledger, journal } = this.uses;
    const isStage = role === 'targeted' || ledger.isPartial;
    if (saved.request.stateCopy) throw new Error('a plan against a copy of state is never applied');
    await approval.check(saved, role);

    const due = agenda.tasks.filter(({ action }) => kindOf(action).isDueWith?.(action, saved.plan));
    const inAzure = due.filter(({ action }) => kindOf(action).inAzure);
    const inState = due.filter(({ action }) => kindOf(action).inState);
    await changes.changeAzure(inAzure);
    agenda.finish(due.filter((task) => !inState.includes(task)));
    const intended = await changes.intend(inState, saved.plan);

    this.#announce(saved.plan, isStage);
    await cancellation.requireWanted();
    const result = await applying.apply(saved, views.basis);
    recorder.noteEnd(result);
    ledger.append((saved.plan.resource_drift ?? []).map(({ address }): HistoryEvent => ({ kind: 'drifted', address })));

    const hasFailed = result.exitCode !== 0;
    const state = hasFailed || isStage ? await this.#readStateLeft().catch(() => undefined) : undefined;
    const landed = inState.map(
      ({ action }) => !hasFailed || (state && kindOf(action).inState?.hasLanded?.(action, state)),
    );
    agenda.finish(inState.filter((_, index) => landed[index]));
    journal.confirm(intended.filter((_, index) => landed[index]));
    journal.withdraw(intended.filter((_, index) => landed[index] === false));
    if (hasFailed) throw new Failure(result, { plan: saved.plan, isStage });
    await recorder.recordApply(result, saved.plan, { isStage });
  }

  /** Stops unless the user's own command may be run again. */
  requireRepeatable(): void {
    const { invocation, ledger, applying, approval } = this.uses;
    const repeated = invocation.values('replace').filter((address) => ledger.of(address).isCreated);
    if (repeated.length) {
      throw new Stop({
        code: 'cannot-repeat',
        reason: 'Running the command again could replace these a second time, and tf cannot save a plan here.',
        details: repeated,
        next: 'Run it again yourself, without the replacements that are done.',
        needsApproval: true,
      });
    }
    if (invocation.values('state-out').length && ledger.hasBegunApplying) {
      throw new Stop({
        code: 'cannot-repeat',
        reason: 'What this run did is in the -state-out file, which the same command would not read.',
        next: 'Run it again yourself, with that file as -state.',
      });
    }
    if (this.#isRerunGated && invocation.isOn('json')) {
      throw new Stop({
        code: 'cannot-repeat',
        reason: 'tf cannot save a plan here, and under -json it cannot check one before it is applied.',
        next: 'Run it again yourself.',
        needsApproval: true,
      });
    }
    if (ledger.attempts === 1) return;
    applying.requireRepeatable();
    if (invocation.applies) approval.requireSameCommand();
  }

  /** Runs the user's own command again, and resolves with its exit code. */
  async rerun(): Promise<number> {
    const { invocation, ledger, person, cancellation, applying, views, recorder } = this.uses;
    const { attempts } = ledger;
    const isGated = this.#isRerunGated;
    if (!isGated) await this.#requireNothingTwice();
    if (attempts > 1) person.tell({ type: 'step', text: `Attempt ${attempts}: running ${invocation.command} again` });
    await cancellation.requireWanted();

    let refusal: Stop | undefined;
    const approve = async (printed: Plan | undefined) => {
      refusal = await this.#judgePrinted(printed);
      return !refusal && !cancellation.cause;
    };
    const result = await applying.rerun(views.basis, isGated ? approve : undefined);
    recorder.noteEnd(result);
    if (refusal) throw refusal;
    if (!result.hasSucceeded) throw new Failure(result, {});
    if (invocation.applies) await recorder.recordApply(result);
    // Terraform does not ask about a plan with no changes.
    const lost = isGated ? await this.#judgePrinted({ isPrinted: true }) : undefined;
    if (lost) throw lost;
    return result.exitCode;
  }

  /** Where `-auto-approve` has had its plan or met a lock, terraform asks after all, and gets a yes if what it printed passes the gate. */
  get #isRerunGated(): boolean {
    const { invocation, approval, lockWait } = this.uses;
    return invocation.applies && approval.kind === 'automatic' && (approval.hasBounds || lockWait.isOpen);
  }

  /** No plan of a rerun that is not gated comes before the gate, so the changes that failed stand in for it. */
  async #requireNothingTwice(): Promise<void> {
    const { ledger, approval } = this.uses;
    const failed = ledger
      .where(({ failure }) => failure)
      .map((address) => {
        const { sent, operation = '' } = ledger.of(address).failure ?? {};
        return sent ?? { address, ...parseAddress(address), change: { actions: [operation] } };
      });
    const violations = await approval.judge({ plan: { isPrinted: true, resource_changes: failed } }, 'targeted');
    const twice = violations.filter(({ rule }) => rule === 'nothing-twice');
    if (twice.length) throw new Stop(explainViolations(twice));
  }

  async #judgePrinted(plan: Plan | undefined): Promise<Stop | undefined> {
    if (!plan) {
      const reason = 'tf cannot read the plan that terraform printed.';
      return new Stop({ code: 'cannot-repeat', reason, next: 'Run it again yourself.' });
    }
    try {
      await this.uses.lockWait.end(plan);
    } catch (error) {
      if (error instanceof Stop) return error;
      throw error;
    }
    const violations = await this.uses.approval.judge({ plan }, 'whole');
    return violations.length ? new Stop(explainViolations(violations)) : undefined;
  }

  /** What an apply could not save is in its file, and the backend shows nothing of it. */
  async #readStateLeft(): Promise<State> {
    return (await this.uses.backend.readUnsavedState())?.state ?? this.uses.views.state();
  }

  #announce(plan: Plan, isStage: boolean): void {
    const { attempts, isPartial } = this.uses.ledger;
    const part = isPartial ? 'what is not blocked' : 'a first step';
    this.uses.person.tell({
      type: 'step',
      text: `${attempts > 1 ? `Attempt ${attempts}: applying` : 'Applying'} ${isStage ? part : 'the checked plan'}`,
      details: effectiveChanges(plan).map((one) => `${one.change.importing ? 'import' : actionOf(one)} ${one.address}`),
    });
  }
}
