// Recovery from a stopped apply: one look at the whole plan finds its orphans, so that one consent covers them and its lock.
import { isDeepStrictEqual } from 'node:util';
import type { Task } from '../../actions/plan-context.js';
import type { Finding, Repair, Verdict } from '../../playbook-api/index.js';
import { Stop } from '../../support/stop.js';
import { unique } from '../../support/values.js';
import type { Plan } from '../../terraform/plan.js';
import { openApproval } from '../approval/approved-plan.js';
import { requireSameOrigin } from '../approval/check-plan.js';
import { isNormalPlan, isPlanFileStale, STALE_PLAN } from '../approval/plan-file.js';
import { isSameObject } from '../consent/listed-repairs.js';
import { isAllowedByName } from '../consent/policy.js';
import { seekConsent } from '../consent/seek-consent.js';
import { findApplicablePlanFile } from '../execute/next-plan.js';
import { planWithRepairs } from '../execute/plan-context.js';
import { waitOut } from '../execute/wait.js';
import type { Writer } from '../execute/writer/writer.js';
import { investigate, type Survey } from '../investigate/ask-playbooks.js';
import { awaitsOrphan, findOrphans, findsOrphans, isSettled, planWithImports } from '../investigate/find-orphans.js';
import { keyOf } from '../run/repair-queue.js';
import type { Run } from '../run/run.js';

const LOOKING = 'Checking the whole plan for resources that are in Azure and not in state';
const UNCHECKED = 'tf could not check whether these exist too:';
const NO_PLAN = 'Terraform could not make that plan, so tf will find such resources only when the apply fails on them.';

/** The verdicts on an attempt's errors. If an apply met an orphan or a stopped run's lock, they have every orphan too. */
export async function investigateErrors(run: Run, findings: readonly Finding[]): Promise<Verdict[]> {
  const { history } = run;
  // A person is offered each repair only once.
  const offered = new Set(history.all('offered').map(({ finding }) => keyOf(finding)));
  const survey = await waitForOrphans(run, async () => {
    const open = findings.filter(({ address }) => !history.isBlocked(address));
    const verdicts = await investigate(run, open);
    const plan = await planForLook(run, verdicts);
    return plan ? look(run, plan, verdicts) : { verdicts, unchecked: [] };
  });
  return survey.verdicts.filter(({ finding }) => finding.diagnostic ?? !offered.has(keyOf(finding)));
}

/** Takes out of the queue what was agreed to while another run's lock was held. `lookWithLock` puts back what still holds. */
export function setAsideOrphans(run: Run): Task[] {
  const isOrphan = ({ repair: { finding } }: Task) => !finding.diagnostic && findsOrphans(run, finding.playbook);
  const tasks = run.repairQueue.tasks.filter(isOrphan);
  run.repairQueue.drop(tasks);
  return tasks;
}

/** The look once the lock is free. An earlier consent stands only for a repair that is found again just as it was. */
export async function lookWithLock(run: Run, writer: Writer, setAside: readonly Task[]): Promise<void> {
  const { approval, history, planning, repairQueue, ui } = run;
  if (await isPlanFileStale(run)) throw new Stop(STALE_PLAN);
  ui.tell({ type: 'step', text: LOOKING });
  const saved = (await findApplicablePlanFile(run)) ?? (await planWithRepairs(run, writer, {}));
  await requireSameOrigin(run, saved);
  // This is the plan that the user's own command would have printed and applied.
  if (approval.kind === 'automatic' && !approval.hasBounds) {
    planning.printPlan(saved);
    approval.accept(saved);
  }
  const { verdicts } = await waitForOrphans(run, () => look(run, saved.plan, []));

  const fresh = new Map(verdicts.map((verdict) => [keyOf(verdict.finding), verdict]));
  const standing = setAside.filter(({ repair }) => isSameRepair(repair, fresh.get(keyOf(repair.finding))));
  for (const task of standing) repairQueue.add(task);
  for (const { repair } of standing) fresh.delete(keyOf(repair.finding));
  const said = new Set(history.all('announced').map(({ verdict }) => wordsOf(verdict)));
  const news = [...fresh.values()].filter((verdict) => verdict.kind !== 'warning' || !said.has(wordsOf(verdict)));
  await seekConsent(run, news);
}

/** Looks again for as long as an orphan is still being made: its health, and what depends on it, show only afterwards. */
export async function waitForOrphans(run: Run, lookOnce: () => Promise<Survey>): Promise<Survey> {
  const { history, limits, settings } = run;
  for (;;) {
    const { verdicts: all, unchecked } = await lookOnce();
    const verdicts = all.filter(({ finding }) => !history.isBlocked(finding.address));
    const busy = verdicts.filter((verdict) => awaitsOrphan(run, verdict));
    if (busy.length === 0 || settings.mode === 'dry-run') return { verdicts, unchecked };
    // The budget runs from the first failure.
    if (history.count('attempt-ended')) limits.requireAnotherAttempt();
    await seekConsent(run, busy);
    await waitOut(run);
  }
}

/** The plan to look at, if these verdicts call for a look now. A lock that is named is released first, and needs none yet. */
async function planForLook(run: Run, verdicts: readonly Verdict[]): Promise<Plan | undefined> {
  const { settings, history, cache, ui } = run;
  const release = verdicts.find((verdict): verdict is Repair => verdict.kind === 'repair' && 'stoppedRun' in verdict);
  const isUnnamed = release && (settings.mode === 'dry-run' || !isAllowedByName(release, settings));
  const hasOrphan = verdicts.some(({ finding }) => findsOrphans(run, finding.playbook));
  if (!mayLook(run) || !(isUnnamed || hasOrphan) || !(await cache.canPlan())) return undefined;
  if (release) {
    history.record([{ kind: 'lock-met', stoppedRun: release.stoppedRun ?? {} }]);
    await openApproval(run);
    // A yes to the imports would be for nothing.
    if (ui.canBeAsked && (await isPlanFileStale(run))) return undefined;
  }
  ui.tell({ type: 'step', text: LOOKING });
  const plan = (await planWithImports(run, verdicts))?.plan;
  if (!plan) ui.note(NO_PLAN);
  return plan;
}

/** Only an apply creates anything. */
export const mayLook = (run: Run): boolean => run.invocation.command === 'apply' && isNormalPlan(run);

async function look(run: Run, plan: Plan, given: readonly Verdict[]): Promise<Survey> {
  const { history, journal, ui } = run;
  const survey = await findOrphans(run, plan, given);
  const { verdicts, unchecked } = survey;
  if (!verdicts.some((verdict) => isSettled(verdict) && findsOrphans(run, verdict.finding.playbook))) return survey;
  history.record([{ kind: 'orphans-found' }]);
  const gaps = unique(unchecked.map(({ address, reason }) => (address ? `${address}: ${reason}` : reason)));
  if (gaps.length && !isDeepStrictEqual(unchecked, journal.record.unchecked)) ui.note(UNCHECKED, gaps);
  journal.record.unchecked = unchecked;
  return survey;
}

function isSameRepair(agreed: Repair, now: Verdict | undefined): boolean {
  if (now?.kind !== 'repair' || !isDeepStrictEqual(now.actions, agreed.actions)) return false;
  // More evidence may have come in, but none that the consent rested on may have gone.
  const owners = [agreed.ownership?.owner, 'stopped-apply'];
  return isSameObject(agreed.ownership, now.ownership) && owners.includes(now.ownership?.owner);
}

const wordsOf = ({ finding, evidence }: Verdict): string => JSON.stringify([keyOf(finding), evidence]);
