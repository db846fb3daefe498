import { canBeTriedOnCopy, kindOf, riskOf } from '../../actions/index.js';
import type { Placeholder, PlanContext } from '../../actions/plan-context.js';
import { digestOf } from '../../journal/new-record.js';
import { type ListedRepair, needsPreparing, type Review, toPage } from '../../journal/review.js';
import type { Repair, Verdict } from '../../playbook-api/index.js';
import { stringifyJson } from '../../support/json.js';
import { Stop } from '../../support/stop.js';
import { findAction, type Plan } from '../../terraform/plan.js';
import { needsYes, type SavedPlan } from '../../terraform/saved-plan.js';
import { failedUpdateLost, stateChanged } from '../approval/violations.js';
import { describeAdoption } from '../approval/rules/adoption-rule.js';
import type { Survey } from '../investigate/ask-playbooks.js';
import type { Uses } from '../parts.js';
import type { ForReview } from '../ports/ports.js';
import { type BenchParts, openPlanContext } from '../execute/plan-context.js';
import { toListed } from '../consent/listed-repairs.js';
import { hidePlaceholders } from '../approval/placeholders.js';

const UNFAITHFUL = {
  playbook: 'all',
  address: null,
  reason:
    'The plan was made in another folder, where abspath() or a data source that writes files may give other values.',
};

/** Makes a plan that shows its repairs, and lists them in the file. It changes nothing in state or Azure. */
export class Listing {
  readonly #bench: PlanContext;
  #survey: Survey | undefined;

  constructor(
    private readonly uses: BenchParts & Uses<'invocation' | 'planning' | 'journal' | 'inquiry' | 'scheduler'>,
  ) {
    this.#bench = openPlanContext(uses);
  }

  /** Resolves with the exit code of `plan`. A plan that fails ends the attempt, and its errors start the next. */
  async run({ file, after }: ForReview): Promise<number> {
    const { scheduler, planning, journal, invocation, person, settings } = this.uses;
    await scheduler.unblock();
    let saved = await this.#planRehearsed();
    if (!this.#survey) {
      await this.#foresee(saved.plan, after?.repairs ?? []);
      saved = await this.#planRehearsed();
    }

    const review = await this.#describe(saved, after?.repairs ?? []);
    for (const [repair, finishes] of after?.unfinished ?? [])
      review.repairs.push({ ...this.#toEntry(repair, saved.plan, {}), finishes });
    const isForced = (address: string) =>
      review.repairs.some(
        (one) =>
          one.address === address &&
          (one.finishes ?? (!one.isConditional && !one.error && findAction(saved.plan, address) === 'no-op')),
      );
    const lost = after?.listLostUpdates(saved.plan).filter((address) => !isForced(address)) ?? [];
    if (lost.length) throw new Stop(failedUpdateLost(lost));
    if (saved.text)
      person.tell({
        type: 'step',
        text: `The plan for review${review.isAgainstCopy ? ', as it is with the repairs' : ''}`,
      });
    planning.printPlan(saved);
    planning.keepPlan(saved, file, stringifyJson(review));
    journal.record.review = toPage(review, file);
    journal.record.unchecked = review.unchecked;
    return invocation.isOn('detailed-exitcode') && (needsYes(saved) || needsPreparing(review) || settings.finish.length)
      ? 2
      : 0;
  }

  async #foresee(plan: Plan, carried: readonly Repair[]): Promise<void> {
    const { inquiry, announcer, consent } = this.uses;
    this.#survey = await inquiry.foresee(hidePlaceholders(plan, this.#standIns));
    announcer.announce(this.#survey.verdicts);
    const repairs = await consent.listRepairs(this.#survey.verdicts);
    // An import that only an error showed is planned too, so that the reviewer sees what adopting would change.
    const imports = carried.filter(
      ({ finding: { address, diagnostic }, actions }) =>
        diagnostic &&
        actions.some((action) => kindOf(action).inPlan?.importBlock) &&
        actions.every((action) => canBeTriedOnCopy(action) || kindOf(action).risk === 'none') &&
        findAction(plan, address ?? '') === 'create' &&
        !repairs.some(({ finding }) => finding.address === address),
    );
    await consent.seek([...repairs, ...imports]);
  }

  async #planRehearsed(): Promise<SavedPlan> {
    const { agenda } = this.uses;
    // What is to be recovered first cannot be imported yet.
    const isLate = ({ actions }: Repair) => actions.some((action) => kindOf(action).inAzure);
    agenda.drop(
      agenda.tasks.filter(
        ({ action, repair }) => !canBeTriedOnCopy(action) || (kindOf(action).inPlan && isLate(repair)),
      ),
    );
    await this.#rehearse();
    return this.#bench.planWithRepairs({});
  }

  /** Makes the pending edits in a copy of state. An import gets a copy too: terraform must not apply it unexamined. */
  async #rehearse(): Promise<void> {
    const { agenda, ledger, views } = this.uses;
    const edits = agenda.where(({ phase, inPlan }) => phase === 'before-plan' || inPlan?.addPlaceholders);
    const earlier = ledger.all('rehearsed').at(-1)?.copy;
    if (edits.length === 0 && (earlier || agenda.importBlocks.length === 0)) return;

    const current = earlier ?? (await views.state());
    // A refresh would wipe out a stand-in, so the copy starts from what the plan that failed had refreshed.
    const failed = agenda.where(({ inPlan }) => inPlan?.addPlaceholders).length
      ? await (await views.tryPlan()).open()
      : undefined;
    if (failed && !earlier && !failed.archive.state.isSameVersion(current)) throw stateChanged('Plan again.');
    const copy = (failed?.archive.state ?? current).toCopy();
    const standIns = edits.flatMap(({ action }) => {
      const { inState, inPlan } = kindOf(action);
      inState?.edit(action, copy, undefined);
      return inPlan?.addPlaceholders?.(action, copy) ?? [];
    });
    agenda.finish(edits);
    ledger.append([{ kind: 'rehearsed', copy, standIns }]);
  }

  async #describe(saved: SavedPlan, carried: readonly Repair[]): Promise<Review> {
    const { directory, ledger, views, announcer, person } = this.uses;
    const { verdicts = [], unchecked = [] } = this.#survey ?? {};
    const isAgainstCopy = saved.request.stateCopy !== undefined;
    const { lineage, serial } = isAgainstCopy ? await views.state() : saved.archive.state;
    // A wait for one of the plan's own errors is over, and none of the apply's business.
    const isOver = ({ finding, actions }: Repair) =>
      finding.diagnostic && riskOf(actions) === 'none' && !actions.some(canBeTriedOnCopy);
    const certain = ledger.all('proposed').flatMap(({ repair }) => (isOver(repair) ? [] : repair));
    const conditional = [
      ...verdicts.flatMap(({ reviewable }) => reviewable ?? []),
      ...carried.filter((repair) => !certain.includes(repair)),
    ];
    const entries = [
      ...certain.map((repair) => this.#toEntry(repair, saved.plan, { error: carried.includes(repair) })),
      ...conditional.map((repair) => this.#toEntry(repair, saved.plan, { isConditional: true })),
    ];
    const keyOf = ({ playbook, address, actions }: ListedRepair) => JSON.stringify([playbook, address, actions]);
    const isWarning = ({ kind, reviewable }: Verdict) => kind === 'warning' && !reviewable;
    return {
      schema: 1,
      state: { backend: digestOf(directory.origin), workspace: directory.origin.workspace, lineage, serial },
      isAgainstCopy,
      standIns: this.#standIns,
      // Of two that permit the same, the first stays.
      repairs: [...new Map(entries.toReversed().map((entry) => [keyOf(entry), entry])).values()].reverse(),
      warnings: person.mask(verdicts.filter(isWarning).map((verdict) => announcer.describe(verdict))),
      unchecked: person.mask([
        ...unchecked,
        ...(isAgainstCopy && !directory.isTemporaryCopyFaithful() ? [UNFAITHFUL] : []),
      ]),
    };
  }

  #toEntry(repair: Repair, plan: Plan, { isConditional = false, error = false }): ListedRepair {
    const { announcer, person } = this.uses;
    const { address, diagnostic } = repair.finding;
    const shown = { ...announcer.describe(repair), wouldChange: describeAdoption(plan, address), isConditional };
    const nomination = error && diagnostic ? person.mask({ ...diagnostic, kind: 'error' as const }) : undefined;
    return { ...person.mask(shown), actions: repair.actions.map(toListed), error: nomination };
  }

  get #standIns(): Placeholder[] {
    return this.uses.ledger.all('rehearsed').flatMap(({ standIns }) => standIns);
  }
}
