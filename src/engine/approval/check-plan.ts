import { PLAN_AGAIN, PLAN_DECLINED, Stop, type StopDetails } from '../../support/stop.js';
import { needsYes, type SavedPlan } from '../../terraform/saved-plan.js';
import { asksPerson } from '../ports/settings.js';
import type { Run } from '../run/run.js';
import { judgePlan, staysWithin } from './judge-plan.js';
import type { RuleName, RuleViolation } from './rules/index.js';
import type { PlanRole } from './rules/rule.js';
import { describeViolations, explainViolations, stateChanged } from './violations.js';

/** The first plan could not have shown these, so a person at the terminal is asked even under `-auto-approve`. */
const WORTH_A_QUESTION: RuleName[] = ['no-overwrite', 'nothing-ignored', 'only-disposable-taint'];
/** A yes does not lift these. */
const FINAL: RuleName[] = ['same-state', 'same-configuration', 'not-blocked', 'failed-update-planned'];

const CHECKED = Symbol('checked');

/** A plan that may be applied. Only `checkPlan` can make one, and the writer applies nothing else. */
export interface CheckedPlan {
  readonly [CHECKED]: true;
  readonly saved: SavedPlan;
  /** It is only a part of what remains. */
  readonly isTargeted: boolean;
}

/** Stops unless the plan stays within the approval, or a person now approves it. */
export async function checkPlan(run: Run, saved: SavedPlan, role: 'whole' | 'targeted'): Promise<CheckedPlan> {
  if (saved.request.stateCopy) throw new Error('a plan against a copy of state is never applied');
  if (saved.request.skipsLock) throw new Error('a plan that was made without the lock is never applied');
  await requireApproved(run, saved, role);
  return { [CHECKED]: true, saved, isTargeted: role === 'targeted' || run.history.isPartial };
}

/** The same check, for a plan that is not applied yet. The first whole plan that passes becomes the approved plan. */
export async function requireApproved(run: Run, saved: SavedPlan, role: PlanRole): Promise<void> {
  const { approval, history, settings, planning } = run;
  if (saved !== approval.saved && approval.passed.has(saved)) return;
  await requireSameOrigin(run, saved);
  const violations = await judgePlan(run, saved, role);
  const isPart = role === 'targeted' || history.isPartial;
  const reviewable = isPart ? undefined : saved;
  const isAsked = wouldAsk(run, violations);
  if (isAsked) await askAboutPlan(run, saved, violations, reviewable);
  else if (violations.length) throw toStop(run, explainViolations(violations), reviewable);
  // The user's own command never got as far as a plan, so the log has none yet.
  else if (!isPart && !approval.plan && !settings.preflight) planning.printPlan(saved);

  approval.passed.add(saved);
  if (!isPart && (isAsked || !approval.saved)) approval.accept(saved);
  else approval.keepReplacements(saved.plan);
}

/** Checks a plan at these addresses only. It is never applied: tf copies their imported objects from it into state. */
export async function requireApprovedAt(run: Run, saved: SavedPlan, addresses: readonly string[]): Promise<void> {
  await requireSameOrigin(run, saved);
  const violations = (await judgePlan(run, saved, 'targeted')).filter(
    ({ rule, address }) => rule === 'same-state' || rule === 'same-configuration' || addresses.includes(address),
  );
  if (violations.length) throw new Stop(explainViolations(violations));
}

/** Stops unless the plan was made from the state that tf last saw, and from the files that the run began with. */
export async function requireSameOrigin(run: Run, saved: SavedPlan): Promise<void> {
  await run.lockWait.requireNoWrite();
  if (!saved.archive.state.isSameVersion(await run.cache.state())) throw stateChanged(PLAN_AGAIN);
  if (!run.approval.saved) requireUneditedFiles(run, saved);
  await run.lockWait.end(saved.plan);
}

export function requireUneditedFiles(run: Run, reviewable?: SavedPlan): void {
  const toViolation = (address: string): RuleViolation => ({ address, reason: 'differs', rule: 'same-configuration' });
  const violations = run.directory.listEditedFiles().map(toViolation);
  if (violations.length) throw toStop(run, explainViolations(violations), reviewable);
}

/** Whether a person would get to decide on a plan with these violations. */
export function wouldAsk({ approval, ui, settings }: Run, violations: readonly RuleViolation[]): boolean {
  if (violations.some(({ rule }) => FINAL.includes(rule))) return false;
  if (approval.kind === 'interactive') return violations.length > 0 || !approval.saved;
  const mayAsk = ui.canBeAsked && asksPerson(settings.mode);
  return mayAsk && violations.length > 0 && violations.every(({ rule }) => WORTH_A_QUESTION.includes(rule));
}

async function askAboutPlan(run: Run, saved: SavedPlan, violations: RuleViolation[], reviewable?: SavedPlan) {
  const { ui, planning, history, approval } = run;
  const hasYes = approval.shown !== undefined && staysWithin(run, saved, approval.shown);
  if ((hasYes || !needsYes(saved)) && violations.length === 0) return;
  const details = describeViolations(violations);
  if (!ui.isAtTerminal) {
    const reason = 'There is no terminal at which to approve what remains.';
    throw toStop(run, { code: 'no-terminal', reason, details, next: PLAN_AGAIN, needsApproval: true }, reviewable);
  }
  planning.printPlan(saved);
  if (violations.length) ui.note('Take a close look at these:', details);
  const part = history.isPartial ? 'this part, without the skipped resources' : 'this first step';
  if (await ui.confirm(`Apply ${reviewable ? 'this plan' : part}?`)) return;
  throw new Stop(PLAN_DECLINED);
}

/** With `--heal-plan-out`, a whole plan that needs only approval is kept as it is. Any other needs a follow-up plan. */
function toStop(run: Run, stop: StopDetails, reviewable: SavedPlan | undefined): Stop {
  const { planOut, mode } = run.settings;
  if (!stop.needsApproval) return new Stop(stop);
  if (!planOut)
    return new Stop({ ...stop, next: `${PLAN_AGAIN} With --heal-plan-out=FILE, tf saves that plan for you.` });
  if (!reviewable || reviewable.request.targets || dependsOnRepair(run) || mode === 'reviewed') return new Stop(stop);
  try {
    run.planning.keepPlan(reviewable, planOut);
  } catch {
    return new Stop(stop);
  }
  const commands = [
    ['terraform', 'show', planOut],
    ['tf', 'apply', planOut],
  ];
  return new Stop({ ...stop, next: 'Review the plan, then apply it.', commands, hasKeptPlan: true });
}

/** The stop undoes tf's edits of state, and never gets to its removals in Azure. A plan that needs either would fail. */
const dependsOnRepair = ({ history, repairQueue }: Run): boolean =>
  history.count('forgot', 'patched') > 0 ||
  history.all('import-planned').some(({ patches }) => patches.length) ||
  repairQueue.where(({ phase }) => phase === 'after-check').length > 0;
