import { kindOf, riskOf } from '../../actions/index.js';
import { Journal } from '../../journal/journal.js';
import { ANOTHER_WAY, type StopDetails } from '../../support/stop.js';
import { listLostUpdates } from '../approval/rules/failed-update.js';
import type { Writer } from '../execute/writer/writer.js';
import type { End, Goal } from '../goals/goal.js';
import { PlanForReview } from '../goals/plan-for-review.js';
import { finishesChange, nameUnfinished } from '../investigate/unfinished.js';
import { discardPlan } from '../review/discard.js';
import type { Handover } from '../review/list-repairs.js';
import { isFinished } from '../run/resource-history.js';
import { openRun, type Run } from '../run/run.js';

/**
 * With `--heal-plan-out`, after a stop for approval: keeps a plan of what is left, with its repairs listed, and adds it
 * to the stop. A new run makes that plan, since it starts from state as it is now and is bound by no approval.
 */
export async function keepFollowUpPlan(
  run: Run,
  writer: Writer,
  why: StopDetails,
  loop: (goal: Goal) => Promise<End>,
): Promise<StopDetails> {
  const { settings, invocation, cache, journal, history, cancellation } = run;
  const file = settings.planOut;
  if (!file || !why.needsApproval || !invocation.applies) return why;
  if (why.hasHiddenHarm) {
    discardPlan(run, file, 'a plan of what is left would hide a harmful change');
    return { ...why, needsApproval: false };
  }
  if (why.hasKeptPlan) return why;

  const canPlan = !cancellation.cause && !history.isLockedOut && (await cache.canPlan());
  const followUp = canPlan ? openFollowUpRun(run) : undefined;
  const end = followUp && (await loop(new PlanForReview(followUp, writer, file, handOver(run))));
  const review = end?.kind === 'done' ? followUp?.journal.record.review : undefined;
  if (!review) {
    discardPlan(run, file, 'it is out of date, and does not show what is left');
    if (!end) return why;
    const { reason = 'Terraform could not make it.', details = [] } = end.kind === 'stopped' ? end.why : {};
    return {
      ...why,
      next: [why.next, 'The follow-up plan could not be saved:', reason, details.join(', ')].join(' ').trim(),
    };
  }
  journal.record.review = review;
  const commands = [...(why.commands ?? []), ['tf', 'show', file], ['tf', 'apply', '--heal=reviewed', file]];
  const details = [...(why.details ?? []), ...(why.code === 'not-permitted' ? [`${ANOTHER_WAY} ${why.next}`] : [])];
  return { ...why, details, next: 'Review the follow-up plan that tf saved, and apply it:', commands };
}

/** It asks no questions, and does not show the findings a second time. */
function openFollowUpRun(run: Run): Run {
  const { approved, replacements } = run.cache.basis;
  const record = { ...structuredClone(run.journal.record), findings: [], errors: [], changes: [] };
  const journal = new Journal(record, run.journal.store, run.secrets);
  const listener: Run['listener'] = (event) => event.type !== 'findings' && run.listener(event);
  const followUp = openRun({ ...run, journal, listener, prompter: undefined }, { approved, replacements });
  // The reviewer is to see which orphans the stopped apply made.
  followUp.history.record(run.history.all('lock-released'));
  return followUp;
}

function handOver(run: Run): Handover {
  const { history, approval } = run;
  const isOpen = (address: string | null) =>
    address === null || history.of(address).failure || !isFinished(history.of(address));
  const proposed = history
    .all('proposed')
    .map(({ repair }) => repair)
    .filter(({ finding, actions }) => isOpen(finding.address) && riskOf(actions) !== 'none');
  const finishing = proposed.filter((repair) => finishesChange(run, repair));
  // An edit of state before the plan is not handed on. If it is still due, the follow-up plan fails and finds it afresh.
  const repairs = proposed.filter(
    (repair) => !finishing.includes(repair) && repair.actions.every((action) => kindOf(action).phase !== 'before-plan'),
  );
  return {
    repairs,
    unfinished: new Map(finishing.map((repair) => [repair, nameUnfinished(run, repair.finding.address ?? '')])),
    listLostUpdates: (plan) => listLostUpdates(plan, approval.plan, history).map(({ address }) => address),
  };
}
