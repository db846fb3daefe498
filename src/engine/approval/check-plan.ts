import { PLAN_AGAIN, Stop, type StopDetails } from '../../support/stop.js';
import { readPrintedPlan } from '../../terraform/printed-plan.js';
import { actionOf, effectiveChanges, isDestructive, type Plan } from '../../terraform/plan.js';
import { needsYes, type SavedPlan } from '../../terraform/saved-plan.js';
import type { Instance, State } from '../../terraform/state.js';
import { describeViolations, explainViolations, stateChanged } from './violations.js';
import type { RuleInput, Violation, PlanInHand } from './rules/rule.js';
import { type RuleViolation, findViolations, findHarmsOfRest, type RuleName } from './rules/index.js';
import { type HistoryEvent, Ledger } from '../run/history.js';
import type { Uses } from '../parts.js';
import { fillPlaceholders } from './placeholders.js';
import { asksPerson } from '../ports/settings.js';

/** What the first plan could not have shown, so that a person at the terminal is asked whatever the command was. */
const WORTH_A_QUESTION: RuleName[] = ['no-overwrite', 'only-disposable-taint'];
/** No yes lifts these. */
const FINAL: RuleName[] = ['same-state', 'same-configuration', 'not-blocked', 'failed-update-planned'];

/** What the user has agreed to. Every plan passes the gate here before tf applies it. */
export class Approval {
  readonly kind: 'saved' | 'automatic' | 'interactive';
  /** Until a saved plan is approved: the plan that the user's own command printed. */
  #printed: PlanInHand | undefined;
  /** With neither: a plan from before tf first edited state. It is read only if a later one deletes. */
  #baseline: (() => Promise<Plan>) | undefined;
  /** What each data source gave that the approved plan left for the apply to read, the first time that it was read. */
  readonly #lateReads = new Map<string, Instance>();
  readonly #passed = new WeakSet<SavedPlan>();

  constructor(
    private readonly uses: Uses<
      | 'invocation'
      | 'settings'
      | 'lockWait'
      | 'planning'
      | 'directory'
      | 'ledger'
      | 'agenda'
      | 'person'
      | 'views'
      | 'planFile'
    >,
  ) {
    const { invocation, ledger } = uses;
    if (invocation.planFile) this.kind = 'saved';
    else this.kind = invocation.isOn('auto-approve') ? 'automatic' : 'interactive';
    const requested = this.kind === 'saved' ? [] : invocation.values('replace');
    ledger.append(requested.map((address) => ({ kind: 'replacement-requested', address })));
  }

  /** The saved plan that bounds all later ones. */
  get saved(): SavedPlan | undefined {
    return this.uses.ledger.approved;
  }

  /** That plan, or else the one that terraform printed. */
  get plan(): Plan | undefined {
    return (this.saved ?? this.#printed)?.plan;
  }

  /** False under `-auto-approve` until terraform has made a plan. */
  get hasBounds(): boolean {
    return Boolean(this.plan ?? this.#baseline);
  }

  /** Takes hold of what was approved. */
  async begin(): Promise<void> {
    const { invocation, directory, planFile } = this.uses;
    directory.watchFiles();
    if (!invocation.planFile || this.saved) return;
    this.accept(await planFile.open());
  }

  /** An apply that printed no plan, as before terraform 0.14, approves no delete that remains. */
  async acceptPrintedPlan(printedPlan: Plan | undefined): Promise<void> {
    if (this.plan || this.kind === 'saved') return;
    this.#printed = printedPlan && { plan: printedPlan, stateAfter: await this.uses.views.state() };
    if (printedPlan) this.keepReplacements(printedPlan);
    else this.#baseline = () => Promise.resolve({ isPrinted: true });
  }

  /** Call before an edit of state, so that the edit cannot bring about a delete. */
  async takeBaseline(): Promise<void> {
    if (this.hasBounds) return;
    const { views, directory, lockWait } = this.uses;
    await lockWait.allowOwnWrites();
    // With no refresh, since what tf is about to edit may be the very thing that one fails on.
    const trial = directory.isTemporaryCopyFaithful() ? undefined : await views.tryPlan({ refresh: false });
    const getPlan = trial ? async () => (await trial.open())?.plan : await views.planLater();
    this.#baseline = async () => (await getPlan()) ?? {};
  }

  /** Makes this the plan that bounds all later ones. */
  accept(saved: SavedPlan): void {
    this.#passed.add(saved);
    this.#lateReads.clear();
    const current = effectiveChanges(saved.plan).filter(({ deposed }) => !deposed);
    this.uses.ledger.append([
      { kind: 'plan-approved', saved },
      ...current.map(({ address }): HistoryEvent => ({ kind: 'approved', address })),
    ]);
    this.keepReplacements(saved.plan);
  }

  /** Terraform forgets a requested or triggered replacement unless it is asked for again. */
  keepReplacements(plan: Plan): void {
    const requested = effectiveChanges(plan).filter(({ action_reason: reason }) =>
      ['replace_by_request', 'replace_by_triggers'].includes(reason ?? ''),
    );
    this.uses.ledger.append(requested.map(({ address }) => ({ kind: 'replacement-requested', address })));
  }

  /** What the gate objects to. */
  async judge(
    candidate: PlanInHand & Partial<Pick<SavedPlan, 'text'>>,
    role: RuleInput['role'],
  ): Promise<RuleViolation[]> {
    const approved = (await this.#fillPlaceholders()) ?? this.#printed;
    const needsBaseline = !approved && effectiveChanges(candidate.plan).some(isDestructive);
    const baseline = needsBaseline ? await this.#baseline?.() : undefined;
    const printedPlan = approved?.plan.isPrinted && candidate.text ? readPrintedPlan(candidate.text) : undefined;
    const code = this.#readCode(candidate.plan);
    return findViolations({
      approved,
      baseline,
      lateReads: await this.#listLateReads(),
      candidate: { ...candidate, printedPlan },
      role,
      history: this.uses.ledger,
      ...code,
    });
  }

  /** After a stop, given the state that it leaves. */
  listHarmsOfRest(state: State | undefined): Violation[] {
    const approved = this.saved ?? this.#printed;
    if (!approved) return [];
    return findHarmsOfRest({ approved, history: this.uses.ledger, ...this.#readCode(approved.plan) }, state);
  }

  /** Whether a plan does anything that another, made from the same state, does not. */
  goesBeyond(part: SavedPlan, whole: SavedPlan): boolean {
    const [approved, candidate] = [{ plan: whole.plan }, { plan: part.plan }];
    const code = { ...this.#readCode(part.plan), findChangedFile: () => undefined };
    return findViolations({ approved, candidate, role: 'targeted', history: new Ledger(), ...code }).length > 0;
  }

  /** Returns when the plan may be applied. The first whole plan that passes bounds all later ones. */
  async check(saved: SavedPlan, role: RuleInput['role']): Promise<void> {
    if (saved !== this.saved && this.#passed.has(saved)) return;
    await this.checkOrigin(saved);
    const violations = await this.judge(saved, role);
    const isPart = role === 'targeted' || this.uses.ledger.isPartial;
    const reviewable = isPart ? undefined : saved;
    const isAsked = this.wouldAsk(violations);
    if (isAsked) await this.#ask(saved, violations, reviewable);
    else if (violations.length) throw this.#toStop(explainViolations(violations), reviewable);
    // The user's own command never got as far as a plan, so the log has none yet.
    else if (!isPart && !this.plan && !this.uses.settings.preflight) this.uses.planning.printPlan(saved);

    this.#passed.add(saved);
    if (!isPart && (isAsked || !this.saved)) this.accept(saved);
    else this.keepReplacements(saved.plan);
  }

  /** For a plan that is never applied, and that state is copied from at these addresses. */
  async checkAt(saved: SavedPlan, addresses: readonly string[]): Promise<void> {
    await this.checkOrigin(saved);
    const violations = (await this.judge(saved, 'targeted')).filter(
      ({ rule, address }) => rule === 'same-state' || rule === 'same-configuration' || addresses.includes(address),
    );
    if (violations.length) throw new Stop(explainViolations(violations));
  }

  /** Stops unless the plan was made from the state that tf last saw, and from the configuration that the run began with. */
  async checkOrigin(saved: SavedPlan): Promise<void> {
    await this.uses.lockWait.requireNoWrite();
    if (!saved.archive.state.isSameVersion(await this.uses.views.state())) throw stateChanged(PLAN_AGAIN);
    if (!this.saved) this.#requireUnedited(saved);
    await this.uses.lockWait.end(saved.plan);
  }

  /** Before the user's own command is run again: it must still mean what it meant. */
  requireSameCommand(): void {
    if (this.kind === 'saved') this.uses.planFile.requireUnchanged();
    if (this.kind === 'automatic') this.#requireUnedited(undefined);
  }

  /** Whether the person would get to decide on a plan with this excess. */
  wouldAsk(violations: readonly RuleViolation[]): boolean {
    const { person, settings } = this.uses;
    if (violations.some(({ rule }) => FINAL.includes(rule))) return false;
    if (this.kind === 'interactive') return violations.length > 0 || !this.saved;
    const mayAsk = person.canBeAsked && asksPerson(settings.mode);
    return mayAsk && violations.length > 0 && violations.every(({ rule }) => WORTH_A_QUESTION.includes(rule));
  }

  #readCode(plan: Plan): Pick<RuleInput, 'dependencies' | 'tracer' | 'findChangedFile' | 'hasDestroyProvisioner'> {
    const { directory } = this.uses;
    return {
      dependencies: directory.dependenciesOf(plan),
      tracer: directory.tracerOf(plan),
      findChangedFile: (call) => directory.findChangedFile(call),
      hasDestroyProvisioner: (address) => directory.hasProvisioner(address, 'destroy'),
    };
  }

  /** A plan takes such a data source out of state, so what is there after its apply has been read since. */
  async #listLateReads(): Promise<Instance[]> {
    const { ledger, views } = this.uses;
    const hasBegun = ledger.all('plan-approved', 'refreshed-all').at(-1)?.kind === 'refreshed-all';
    for (const change of hasBegun ? (this.plan?.resource_changes ?? []) : []) {
      const isNew = actionOf(change) === 'read' && !this.#lateReads.has(change.address);
      const read = isNew ? (await views.state()).get(change.address) : undefined;
      if (read) this.#lateReads.set(change.address, read);
    }
    return [...this.#lateReads.values()];
  }

  async #fillPlaceholders(): Promise<PlanInHand | undefined> {
    const { planFile, views, ledger } = this.uses;
    const [saved, standIns] = [this.saved, planFile.review?.standIns];
    if (!saved || !standIns?.length) return saved;
    const isDone = (address: string) => ledger.of(address).isUpdated;
    return { ...saved, plan: fillPlaceholders(saved.plan, standIns, await views.state(), isDone) };
  }

  async #ask(saved: SavedPlan, violations: RuleViolation[], reviewable: SavedPlan | undefined): Promise<void> {
    const { person, planning } = this.uses;
    if (!needsYes(saved) && violations.length === 0) return;
    const details = describeViolations(violations);
    if (!person.isAtTerminal) {
      const reason = 'There is no terminal at which to approve what remains.';
      throw this.#toStop({ code: 'no-terminal', reason, details, next: PLAN_AGAIN, needsApproval: true }, reviewable);
    }
    planning.printPlan(saved);
    if (violations.length) person.note('Take a close look at these:', details);
    const part = this.uses.ledger.isPartial ? 'this part, without what is blocked' : 'this first step';
    if (await person.confirm(`Apply ${reviewable ? 'this plan' : part}?`)) return;
    throw new Stop({
      code: 'declined',
      reason: 'You declined the plan.',
      next: 'Run the command again when you are ready.',
    });
  }

  #requireUnedited(reviewable: SavedPlan | undefined): void {
    const edited = this.uses.directory.listEditedFiles();
    const violations = edited.map((address): RuleViolation => ({
      address,
      reason: 'differs',
      rule: 'same-configuration',
    }));
    if (violations.length) throw this.#toStop(explainViolations(violations), reviewable);
  }

  /** With --heal-plan-out, a whole plan that needs approval and no repair is kept as it is. The second gate makes any other. */
  #toStop(stop: StopDetails, reviewable: SavedPlan | undefined): Stop {
    const { settings, planning, ledger, agenda } = this.uses;
    const { planOut, mode } = settings;
    if (!stop.needsApproval) return new Stop(stop);
    if (!planOut)
      return new Stop({ ...stop, next: `${PLAN_AGAIN} With --heal-plan-out=FILE, tf keeps the plan it made.` });
    // The stop puts such edits back, and never gets to the removals.
    const needsRepair =
      ledger.count('forgot', 'patched') || agenda.where(({ phase }) => phase === 'after-check').length;
    if (!reviewable || reviewable.request.targets || needsRepair || mode === 'reviewed') return new Stop(stop);
    try {
      planning.keepPlan(reviewable, planOut);
    } catch {
      return new Stop(stop);
    }
    const commands = [
      ['terraform', 'show', planOut],
      ['tf', 'apply', planOut],
    ];
    return new Stop({ ...stop, next: 'Review the plan, then apply it.', commands, hasKeptPlan: true });
  }
}
