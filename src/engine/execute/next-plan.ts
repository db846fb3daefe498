import { type Action, addressOf, kindOf } from '../../actions/index.js';
import type { PlanHooks } from '../../actions/kind.js';
import type { Task, PlanContext } from '../../actions/plan-context.js';
import type { Repair } from '../../playbook-api/index.js';
import { mayHaveLanded } from '../../providers/retry-safety.js';
import { Stop } from '../../support/stop.js';
import { groupBy } from '../../support/values.js';
import { actionOf, effectiveChanges } from '../../terraform/plan.js';
import type { SavedPlan } from '../../terraform/saved-plan.js';
import { toTasks } from '../run/repair-queue.js';
import type { Uses } from '../parts.js';
import { type BenchParts, openPlanContext } from './plan-context.js';

interface NextPlan {
  saved: SavedPlan;
  role: 'whole' | 'targeted';
}

/** Carries out the agenda, phase by phase, on both paths of a retry: the user's command again, or plans of tf's own. */
export class Scheduler {
  readonly #bench: PlanContext;

  constructor(
    private readonly uses: BenchParts &
      Uses<
        | 'applying'
        | 'cancellation'
        | 'invocation'
        | 'planning'
        | 'journal'
        | 'waits'
        | 'recorder'
        | 'stages'
        | 'remainder'
        | 'applier'
        | 'health'
      >,
  ) {
    this.#bench = openPlanContext(uses);
  }

  /** What must be in the working directory before any command of terraform's can run. */
  async readyDirectory(): Promise<void> {
    const { agenda, applying, directory, cancellation, ledger } = this.uses;
    const tasks = agenda.where(({ inDirectory }) => inDirectory);
    agenda.finish(tasks);
    for (const [kind, [task]] of groupBy(tasks, ({ action }) => kindOf(action))) {
      if (task) await kind.inDirectory?.(task.action, applying).finally(() => cancellation.throwIfCancelled());
      directory.noteInstalled();
      ledger.append([{ kind: 'waited' }]);
    }
  }

  /** Runs the user's own command again: for all but applies, and for an apply that tf cannot plan or that never began. */
  async rerun(): Promise<number> {
    const { applier } = this.uses;
    applier.requireRepeatable();
    await this.unblock();
    await this.#editState();
    const exitCode = await applier.rerun();
    this.#requireAllRun();
    return exitCode;
  }

  /** Carries out the agenda as far as it goes without a plan of the whole. Nothing is yet taken away in Azure. */
  async prepare(): Promise<void> {
    const { agenda, approval, stages, applier, applying } = this.uses;
    applying.requireRepeatable();
    await this.unblock();
    if (agenda.where(({ phase }) => phase === 'before-plan').length) await approval.takeBaseline();
    await this.#editState();
    for (const [{ inPlan }, tasks] of agenda.byKind('in-plan')) {
      await inPlan?.prepare?.(tasks, this.#bench);
      if (!inPlan?.planFirstStep) continue;
      const step = await inPlan.planFirstStep(tasks, this.#bench);
      if (step) await applier.apply(await stages.holdBack(step), 'targeted');
      agenda.finish(tasks);
    }
  }

  /** Applies all that remains: the targeted stages that must come first, and then the whole. */
  async applyRemainder(): Promise<void> {
    const { agenda, recorder, health, applier, ledger, stages, remainder } = this.uses;
    const shaping = [...agenda.byKind('in-plan')];
    await recorder.inferFromOrder();
    for (;;) {
      const next = await this.#planNext();
      if (!next) return;
      const { saved, role } = next;
      if (await health.examineFailures(saved.plan)) {
        await this.prepare();
        continue;
      }
      const revise = () => this.#askHooks((hooks, tasks) => hooks.revise?.(tasks, this.#bench, saved));
      const isOutdated = async () =>
        (await remainder.blockExcess(saved, 'preview')) || (await revise()) || remainder.blockExcess(saved, 'whole');
      if (role === 'whole' && (await isOutdated())) continue;
      await applier.apply(saved, role);
      if (role === 'whole') {
        for (const [{ inPlan }, tasks] of shaping) inPlan?.conclude?.(tasks, this.#bench, saved.plan);
        // A plan that had to do without a refresh has passed over what an untainted object still lacks.
        const isStale =
          !saved.request.needsRefresh && (await stages.listStale()).some((at) => ledger.of(at).failure?.isKept);
        if (isStale) continue;
        return this.#requireAllRun();
      }
      const refreshed = saved.request.refresh ? (saved.request.targets ?? []) : [];
      ledger.append(refreshed.map((address) => ({ kind: 'refreshed', address })));
      if (saved.archive.mode === 'normal' && stages.haveDoneAll()) return;
    }
  }

  /** The approved file itself, for as long as terraform would still take it. */
  async planWhole(refresh?: boolean): Promise<SavedPlan> {
    const valid = await this.#findValidApproval();
    if (valid) return valid;
    if (this.uses.ledger.attempts > 1) this.uses.person.tell({ type: 'step', text: 'Planning what remains' });
    return this.#bench.planWithRepairs({ refresh });
  }

  /** `plan` never applies, so where the repairs need a first step, it keeps that for review and stops. */
  async keepFirstStep(repairs: readonly Repair[]): Promise<void> {
    const { settings, journal, invocation, planning, directory } = this.uses;
    for (const [{ inPlan }, tasks] of groupBy(toTasks(repairs), ({ action }) => kindOf(action))) {
      const step = await inPlan?.planFirstStep?.(tasks, this.#bench);
      if (!step) continue;
      // A plan file holds decrypted state, so where state is encrypted one is kept only on request.
      const unasked = journal.store.backupPath(journal.record.id, 'first-step.tfplan');
      const { planOut } = settings;
      const path = planOut ?? (directory.mayEncryptState() ? undefined : unasked);
      if (path) planning.keepPlan(step, path);
      const targets = (step.request.targets ?? []).map((target) => `-target=${target}`);
      journal.save();
      throw new Stop({
        code: 'two-applies',
        reason: 'This change takes two applies, and plan never applies.',
        details: [
          ...effectiveChanges(step.plan).map((change) => `first step: ${actionOf(change)} ${change.address}`),
          ...(path && !planOut ? [`Its plan is kept on this machine, as ${path}.`] : []),
        ],
        next: 'Review and apply the first step, then plan the rest.',
        commands: [
          // The journal goes with the agent, so only a file that was asked for can be counted on.
          ...(planOut ? [['terraform', 'show', planOut]] : []),
          ['terraform', 'apply', ...(planOut ? [planOut] : targets)],
          ['tf', 'plan', ...invocation.pick('out')],
        ],
        needsApproval: true,
      });
    }
  }

  async unblock(): Promise<void> {
    const { waits, changes, agenda } = this.uses;
    await waits.waitOut();
    await changes.changeAzure(agenda.where(({ phase }) => phase === 'unblock'));
  }

  async #editState(): Promise<void> {
    for (const [, tasks] of this.uses.agenda.byKind('before-plan')) await this.uses.changes.editState(tasks);
  }

  /** Undefined when all that is left is blocked. */
  async #planNext(): Promise<NextPlan | undefined> {
    const { approval, stages, ledger, remainder } = this.uses;
    const asStage = (saved: SavedPlan): NextPlan => ({ saved, role: 'targeted' });
    const unrefreshable = await this.#listUnrefreshable();
    const forced = await stages.plan(unrefreshable, false);
    if (forced) return asStage(forced);

    const stale = unrefreshable.length || (await this.#findValidApproval()) ? [] : await this.#listStale();
    // A person who has yet to see a plan is asked once, for the whole.
    const mayStage = approval.kind !== 'interactive' || approval.saved;
    const retry = mayStage && (await stages.plan(stale, true));
    if (retry) return asStage(retry);

    // Where no stage could refresh what is stale, the whole must.
    const refresh = unrefreshable.length ? false : stale.length > 0 || undefined;
    let whole = await this.planWhole(refresh);
    if (ledger.isPartial) {
      const targets = await remainder.listTargets(whole.plan);
      if (targets.length === 0) return undefined;
      whole = await this.#bench.planWithRepairs({ targets, refresh });
    }
    const ahead =
      (await this.#askHooks((hooks, tasks) => hooks.planPart?.(tasks, this.#bench, whole))) ??
      (await stages.plan(stages.listHeldSiblings(whole), refresh));
    return ahead ? asStage(ahead) : { saved: await stages.holdBack(whole), role: 'whole' };
  }

  /** The first answer that any pending kind gives. */
  async #askHooks<T>(ask: (hooks: PlanHooks<Action>, tasks: Task[]) => Promise<T> | undefined): Promise<T | undefined> {
    for (const [{ inPlan }, tasks] of this.uses.agenda.byKind('in-plan')) {
      const answer = inPlan && (await ask(inPlan, tasks));
      if (answer) return answer;
    }
    return undefined;
  }

  async #listUnrefreshable(): Promise<string[]> {
    const kinds = [...this.uses.agenda.byKind('in-plan')];
    const lists = kinds.map(
      async ([{ inPlan }, tasks]) => (await inPlan?.listUnrefreshable?.(tasks, this.#bench)) ?? [],
    );
    return (await Promise.all(lists)).flat();
  }

  /** Without those that a pending action will force a change on, whatever a refresh would show. */
  async #listStale(): Promise<string[]> {
    const { agenda, stages } = this.uses;
    const forced = agenda.where(({ inPlan }) => inPlan?.listUnrefreshable).map(({ action }) => addressOf(action));
    return (await stages.listStale()).filter((address) => !forced.includes(address));
  }

  async #findValidApproval(): Promise<SavedPlan | undefined> {
    const { approval, agenda, views, ledger } = this.uses;
    const { saved } = approval;
    if (!saved || saved.request.stateCopy || ledger.isPartial) return undefined;
    if (agenda.where(({ inPlan }) => inPlan?.needsNewPlan).length) return undefined;
    // A failed delete leaves state as it was, and only a refresh shows whether it landed.
    const unsure = ledger.where(
      ({ failure }) => failure?.operation === 'delete' && !failure.isReviewed && mayHaveLanded(failure.error),
    );
    if (unsure.length) return undefined;
    const isCurrent = saved.archive.state.isSameVersion(await views.state());
    return isCurrent && (await approval.judge(saved, 'whole')).length === 0 ? saved : undefined;
  }

  #requireAllRun(): void {
    const details = this.uses.agenda.tasks.map(({ action }) => kindOf(action).describe(action));
    if (details.length === 0) return;
    throw new Stop({
      code: 'repair-not-run',
      reason: 'Terraform succeeded, but no plan gave tf the occasion for all of the agreed repair.',
      details,
      next: 'Check whether it is still needed, and make it by hand.',
    });
  }
}
