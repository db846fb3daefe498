import { type Action, kindOf } from '../../actions/index.js';
import type { Verdict } from '../../playbook-api/index.js';
import { Stop } from '../../support/stop.js';
import { findUnknownArgument } from '../../terraform/arguments.js';
import { findChange } from '../../terraform/plan.js';
import { needsYes } from '../../terraform/saved-plan.js';
import type { Uses } from '../parts.js';
import { recognise } from '../investigate/recognise.js';

/** Looks at the first whole plan for the failures that it is heading for, before anything is applied. */
export class Preflight {
  constructor(
    private readonly uses: Uses<
      | 'invocation'
      | 'settings'
      | 'planning'
      | 'directory'
      | 'playbooks'
      | 'journal'
      | 'ledger'
      | 'person'
      | 'announcer'
      | 'views'
      | 'planFile'
      | 'approval'
      | 'inquiry'
      | 'consent'
      | 'scheduler'
    >,
  ) {}

  /** False when there can be no preflight here. */
  async begin(): Promise<boolean> {
    const { invocation, views, person, directory, approval, ledger } = this.uses;
    if (!(await views.canPlan())) {
      const unknown = findUnknownArgument(invocation);
      person.note(`Preflight is skipped: tf cannot ${unknown ? `plan with ${unknown}` : 'save and read a plan here'}.`);
      return false;
    }
    const veto = directory.findUnsavedState();
    if (veto) throw new Stop(veto);
    await approval.begin();
    // The first plan may wait for a lock whose holder writes state, and it is that plan which counts.
    if (!approval.saved) ledger.append([{ kind: 'state-written' }]);
    else if (!approval.saved.archive.state.isSameVersion(await views.state())) {
      const reason = 'The saved plan is stale: state has changed since it was made.';
      throw new Stop({ code: 'plan-unusable', reason, next: 'Plan again.' });
    }
    return true;
  }

  /** Shows and checks the plan, and gets one approval for it and its repairs. */
  async review(): Promise<void> {
    const { scheduler, approval, planning, inquiry, journal, announcer, person, consent, settings } = this.uses;
    const saved = await scheduler.planWhole();
    const { review } = this.uses.planFile;
    // Beside a plan that shows its repairs, this one still lacks the imports. It meets the gate once it has them.
    const isJudgedLater = approval.kind === 'interactive' || review?.isAgainstCopy;
    await (isJudgedLater ? approval.checkOrigin(saved) : approval.check(saved, 'whole'));
    if (!review) planning.printPlan(saved);

    const { verdicts: foreseen, unchecked } = await inquiry.foresee(saved.plan);
    // What was reviewed as conditional waits for its failure.
    const isDue = (verdict: Verdict) => verdict.kind !== 'repair' || !consent.findPermit(verdict)?.isConditional;
    const verdicts = [...foreseen.filter(isDue), ...(await this.#investigateImports(foreseen))];
    journal.record.unchecked = unchecked;
    announcer.announce(verdicts);
    const gaps = unchecked.map(({ playbook, address, reason }) => `${address ?? 'the plan'} (${playbook}): ${reason}`);
    if (gaps.length) person.note('Preflight could not check these:', gaps);

    const repairs = (await consent.listRepairs(verdicts)).filter(
      ({ actions }) => settings.mode !== 'dry-run' || !actions.every((action) => kindOf(action).isOptional),
    );
    const asks = approval.kind === 'interactive' && needsYes(saved);
    if (asks && !person.isAtTerminal) {
      throw new Stop({
        code: 'no-terminal',
        reason: 'There is no terminal at which to approve the plan.',
        next: 'Apply a saved plan, or add -auto-approve.',
        needsApproval: true,
      });
    }
    const question = repairs.length ? 'Make the repairs and apply this plan?' : 'Apply this plan?';
    await consent.seek(repairs, asks ? question : undefined);
    if (!approval.saved) approval.accept(saved);
  }

  /** The imports that an earlier apply's errors showed. An error from a file nominates nothing that the plan does not show. */
  async #investigateImports(foreseen: readonly Verdict[]): Promise<Verdict[]> {
    const { planFile, approval, playbooks, inquiry } = this.uses;
    const importedAt = (address: string | null) => findChange(approval.plan ?? {}, address ?? '')?.change.importing?.id;
    const errors = (planFile.review?.repairs ?? [])
      .flatMap(({ error }) => error ?? [])
      .filter(
        ({ address }) =>
          importedAt(address) &&
          !foreseen.some(({ kind, finding }) => kind !== 'warning' && finding.address === address),
      );
    const verdicts = await inquiry.investigate(recognise(errors, playbooks).findings);
    const isShown = (action: Action) => {
      const block = kindOf(action).inPlan?.importBlock?.(action);
      return block ? block.id === importedAt(block.address) : kindOf(action).risk === 'none';
    };
    return verdicts.filter((verdict) => verdict.kind !== 'repair' || verdict.actions.every(isShown));
  }
}
