// Preflight checks the first whole plan for the failures that it is heading for, before anything is applied.
import { type Action, isOptional, kindOf } from '../../actions/index.js';
import { describeGaps } from '../../journal/unchecked.js';
import type { Repair, Verdict } from '../../playbook-api/index.js';
import { Stop } from '../../support/stop.js';
import { findUnknownArgument } from '../../terraform/arguments.js';
import { findChange } from '../../terraform/plan.js';
import { needsYes } from '../../terraform/saved-plan.js';
import { openApproval } from '../approval/approved-plan.js';
import { requireApproved, requireSameOrigin } from '../approval/check-plan.js';
import { isPlanFileStale, STALE_PLAN } from '../approval/plan-file.js';
import { findListed } from '../consent/listed-repairs.js';
import { seekConsent } from '../consent/seek-consent.js';
import { planWhole } from '../execute/next-plan.js';
import type { Writer } from '../execute/writer/writer.js';
import { actionsOf, investigate } from '../investigate/ask-playbooks.js';
import { foreseeAll } from '../investigate/find-orphans.js';
import { addressesOf } from '../investigate/merge-causes.js';
import { recognise } from '../investigate/recognise.js';
import { checkAgain } from '../review/check-again.js';
import type { Run } from '../run/run.js';
import { waitForOrphans } from './recover.js';

/**
 * Opens the approval, and checks that the apply may start. False if tf cannot plan here, so that there is no
 * preflight.
 */
export async function beginPreflight(run: Run): Promise<boolean> {
  const { invocation, settings, cache, ui, directory, approval } = run;
  if (!(await cache.canPlan())) {
    const unknown = findUnknownArgument(invocation);
    ui.note(`Preflight is skipped: tf cannot ${unknown ? `plan with ${unknown}` : 'save and read a plan here'}.`);
    if (settings.finish.length === 0) return false;
    const reason =
      '--heal-finish needs a plan that tf can save and read: a local run of terraform 1.5 or later, or of OpenTofu.';
    const next = 'Compare the resource with Azure, and finish its change by hand.';
    throw new Stop({ code: 'forbidden', reason, next });
  }
  const veto = directory.findUnsavedState();
  if (veto) throw new Stop(veto);
  await openApproval(run);
  // The first plan may wait for the lock, whose holder may write state. So drop the copy that `canPlan` has read.
  if (!approval.saved) cache.invalidate('state-write');
  if (await isPlanFileStale(run)) throw new Stop(STALE_PLAN);
  await checkAgain(run);
  return true;
}

/** Shows and checks the plan, and gets one approval for it and its repairs. */
export async function runPreflight(run: Run, writer: Writer): Promise<void> {
  const { approval, planning, journal, ui, settings } = run;
  const saved = await planWhole(run, writer);
  // A plan that was reviewed against a copy has imports that this plan still lacks. It is checked once it has them.
  const isCheckedLater = approval.kind === 'interactive' || approval.review?.isAgainstCopy;
  await (isCheckedLater ? requireSameOrigin(run, saved) : requireApproved(run, saved, 'whole'));
  if (!approval.review) planning.printPlan(saved);

  const { verdicts: foreseen, unchecked } = await waitForOrphans(run, () => foreseeAll(run, saved.plan));
  // A repair that was reviewed as conditional waits for its failure.
  const isDue = (verdict: Verdict) => verdict.kind !== 'repair' || !findListed(run, verdict)?.isConditional;
  const verdicts = [...foreseen.filter(isDue), ...(await investigateListedImports(run, foreseen))];
  journal.record.unchecked = unchecked;
  const details = describeGaps(unchecked);

  const screen = (all: Repair[]) => {
    const repairs = all.filter((repair) => settings.mode !== 'dry-run' || !isOptional(repair));
    if (approval.kind !== 'interactive' || !needsYes(saved)) return { repairs };
    const question = repairs.length ? 'Make the repairs and apply this plan?' : 'Apply this plan?';
    if (ui.isAtTerminal) return { repairs, question };
    const reason = 'There is no terminal at which to approve the plan.';
    const next = 'Apply a saved plan, or add -auto-approve.';
    throw new Stop({ code: 'no-terminal', reason, next, needsApproval: true });
  };
  await seekConsent(run, verdicts, { note: { text: 'tf could not check these before the apply:', details }, screen });
  if (!approval.saved) approval.accept(saved);
}

/**
 * A follow-up plan lists the errors that showed its imports, and those are investigated again here. The file is not
 * trusted: an error from it can lead only to the import that the reviewer saw in the plan.
 */
async function investigateListedImports(run: Run, foreseen: readonly Verdict[]): Promise<Verdict[]> {
  const { approval, playbooks } = run;
  const importedAt = (address: string | null) => findChange(approval.plan ?? {}, address ?? '')?.change.importing?.id;
  const isForeseen = (address: string | null) =>
    foreseen.some(({ kind, finding }) => kind !== 'warning' && addressesOf(finding).includes(address));
  const errors = (approval.review?.repairs ?? [])
    .flatMap(({ error }) => error ?? [])
    .filter(({ address }) => importedAt(address) && !isForeseen(address));
  const isShown = (action: Action) => {
    const block = kindOf(action).inPlan?.importBlock?.(action);
    return block ? block.id === importedAt(block.address) : kindOf(action).risk === 'none';
  };
  const verdicts = await investigate(run, recognise(errors, playbooks).findings);
  return verdicts.filter((verdict) => actionsOf(verdict).every(isShown));
}
