import type { RunRecord } from '../../journal/record.js';
import type { Diagnosed } from '../../playbook-api/index.js';
import { PLAN_AGAIN, type StopDetails } from '../../support/stop.js';
import { unique } from '../../support/values.js';
import { listHarmsOfRest } from '../approval/judge-plan.js';
import type { Violation } from '../approval/rules/rule.js';
import { describeViolations, listAdvice } from '../approval/violations.js';
import { unknownErrors } from '../consent/stops.js';
import type { Run } from '../run/run.js';
import { describeCutShort } from './cut-short.js';
import { describeRecovery, type Recovery } from './recovery-command.js';
import { describePassedOver, describeReplacements, listHalfMade } from './unfinished-advice.js';

/**
 * Adds to a stop the stops that were deferred before it, and the warnings that the next apply needs. `diagnosed` are
 * the errors that will have a step of their own.
 */
export async function completeStop(run: Run, lead: StopDetails, diagnosed: readonly Diagnosed[]): Promise<StopDetails> {
  const { cancellation, history, invocation } = run;
  const harms = await listHarms(run);
  const recovery = harms.length ? undefined : await describeRecovery(run, lead);
  const stop = addOtherStops(run, lead, diagnosed, { omitsPermits: recovery !== undefined });
  if (recovery) return addRecovery(stop, recovery);
  const why = harms.length ? addHarms(stop, harms) : stop;
  const mayAsk = !why.isStateUnsafe && !cancellation.cause;
  const passedOver = await describePassedOver(run, mayAsk, harms.length ? '' : why.next);
  const replacements = describeReplacements(run);
  const updates = [...passedOver, ...describeCutShort(run, [...passedOver, ...replacements].join(' '))];
  const hasBegun =
    history.hasBegunApplying || history.all('cut-short').some(({ transcript }) => transcript.progress[0]);
  const said = [why.next, ...(why.details ?? [])].join('\n');
  const halfMade = listHalfMade(run).filter((address) => !said.includes(address));
  const addWarnings = (step: string) => {
    const meansSameFile = invocation.planFile && /\bagain\b/.test(step) && !/plan again/i.test(step);
    const own = [
      step,
      ...(meansSameFile && hasBegun ? ['The apply had begun, so make a new plan first.'] : []),
      ...replacements,
    ].filter(Boolean);
    const all = harms.length
      ? [...listAdvice(harms), ...updates, ...(step ? ['With that in mind:'] : []), ...own]
      : [...own, ...updates];
    if (halfMade.length)
      all.push(`Read the new plan first: it deletes and re-creates the partly created ${halfMade.join(', ')}.`);
    return all.join(' ');
  };
  const byHand = why.byHand?.map(({ commands, next }) => ({ commands, next: next && addWarnings(next) }));
  return { ...why, next: addWarnings(why.next), byHand };
}

/** The same warnings after a failed apply that tf had no repair for. Such a run has no stop to add them to. */
export async function findCaution(run: Run): Promise<RunRecord['caution']> {
  const harms = await listHarms(run);
  const passedOver = await describePassedOver(run, !run.cancellation.cause);
  const advice = [...listAdvice(harms), ...passedOver, ...describeCutShort(run, passedOver.join(' '))];
  return advice.length ? { advice: advice.join(' '), details: describeViolations(harms) } : undefined;
}

/** With `omitsPermits`, the steps that only name `--heal-allow` are left out, since a command will follow. */
function addOtherStops(
  run: Run,
  lead: StopDetails,
  diagnosed: readonly Diagnosed[],
  { omitsPermits }: { omitsPermits: boolean },
): StopDetails {
  const deferred = run.history.all('stop-deferred').flatMap(({ why }) => (why === lead ? [] : why));
  const others = [...deferred, ...findUnmentioned(run, lead, diagnosed)];
  const all = [lead, ...others];
  const isAlone = unique(all.map(({ next }) => next)).length === 1 && diagnosed.length === 0;
  const said = all.filter(({ lacksPermit }) => !(omitsPermits && lacksPermit));
  const steps = unique(said.map(({ next, namedNext = next }) => (isAlone ? next : namedNext)));
  const describe = ({ reason, details = [], addresses = [] }: StopDetails) =>
    details.length ? [reason, ...details.map((line) => `  ${line}`)] : `${unique(addresses).join(', ')}: ${reason}`;
  return {
    ...lead,
    details: [...(lead.details ?? []), ...others.flatMap(describe)],
    next: steps.filter((step) => !steps.some((other) => other !== step && other.includes(step))).join(' '),
    hasHiddenHarm: all.some(({ hasHiddenHarm }) => hasHiddenHarm),
    commands: all.flatMap(({ commands = [] }) => commands),
    byHand: said.flatMap(({ byHand = [] }) => byHand),
  };
}

/** A refusal can end the heal before tf gets to the errors that it does not know. They are in the way too. */
function findUnmentioned({ history }: Run, lead: StopDetails, diagnosed: readonly Diagnosed[]): StopDetails[] {
  const errors = history.unmatchedErrors.filter(
    (error) => !history.isBlocked(error.address) && !diagnosed.some(({ diagnostic }) => diagnostic.text === error.text),
  );
  if (lead.code !== 'refused' || errors.length === 0) return [];
  return [
    { ...unknownErrors('tf does not know these errors:', errors), next: 'Fix the errors that tf does not know, too.' },
  ];
}

/** The command takes the place of each stop's own words about `--heal-allow`, and comes last. */
const addRecovery = (stop: StopDetails, { next, commands, byHand = [] }: Recovery): StopDetails => ({
  ...stop,
  next: `${stop.next} ${next}`.trim(),
  commands: [...(stop.commands ?? []), ...commands],
  byHand: [...(stop.byHand ?? []), ...byHand],
});

async function listHarms(run: Run): Promise<Violation[]> {
  const { approval, history, cache, cancellation } = run;
  if (!approval.plan || !history.hasBegunApplying) return [];
  return listHarmsOfRest(run, await cancellation.untilCancelled(cache.state()).catch(() => undefined));
}

/** Lists the harms in the stop's details. Their advice is taken out of `next`, since it has to come first. */
function addHarms(stop: StopDetails, harms: Violation[]): StopDetails {
  const { next, commands, details = [] } = stop.hasKeptPlan ? { ...stop, next: PLAN_AGAIN, commands: [] } : stop;
  const unsaid = describeViolations(harms).filter((line) => !details.some((said) => said.endsWith(line)));
  const rest = listAdvice(harms).reduce((text, advice) => text.replace(advice, ''), next);
  return { ...stop, details: [...details, ...unsaid], next: rest.trim(), commands, hasHiddenHarm: true };
}
