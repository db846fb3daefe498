// The one command that finishes what a stopped apply began, for a run that was not permitted to.
import type { Repair, Verdict } from '../../playbook-api/index.js';
import type { Command } from '../../support/shell.js';
import type { ByHand, StopDetails } from '../../support/stop.js';
import type { State } from '../../terraform/state.js';
import { isPlanFileStale } from '../approval/plan-file.js';
import { isInBackend } from '../consent/policy.js';
import { listAllowances, offerByHand } from '../consent/stops.js';
import { findsOrphans } from '../investigate/find-orphans.js';
import { toListFlag } from '../ports/settings.js';
import { findForeseenDependants } from '../run/blocking.js';
import type { Run } from '../run/run.js';

/** The flags of the user's that a printed command does not get by itself. */
const CARRIED = ['auto-approve', 'input', 'no-color', 'parallelism', 'refresh'];
/** For more repairs than this, their commands would only hide the one that makes them all. */
const MOST_BY_HAND = 2;

export interface Recovery {
  next: string;
  commands: Command[];
  byHand?: ByHand[];
}

/** Undefined unless this run has looked for orphans, and stopped for want of `--heal-allow`. */
export async function describeRecovery(run: Run, lead: StopDetails): Promise<Recovery | undefined> {
  const { invocation, settings, history, journal, cache } = run;
  if (!history.count('unpermitted') || !history.hasLookedForOrphans || !canBePastedUnread(run, lead)) return undefined;
  const state = await cache.state().catch(() => undefined);
  const needed = state ? listNeeded(run, state) : [];
  if (!state || needed.length === 0) return undefined;
  const [locks, others] = [needed.filter(isInBackend), needed.filter((repair) => !isInBackend(repair))];
  const conditions = [
    ...(locks.length ? ['the run that holds the lock is dead'] : []),
    ...(others.length ? [others.length > 1 ? 'these resources are yours' : 'the resource is yours'] : []),
  ].join(' and ');
  const toFlag = (name: 'allow' | 'deny', entries: string[]) =>
    entries.length ? [toListFlag(name, entries, settings)] : [];
  const permit = (repairs: Repair[], { allow, deny }: Pick<typeof settings, 'allow' | 'deny'> = settings) => [
    ...toFlag('allow', [...allow, ...listAllowances(run, repairs)]),
    ...toFlag('deny', deny),
  ];
  const replace = history.where(({ isReplacementDue }) => isReplacementDue).map((address) => `-replace=${address}`);
  const file = invocation.planFile ?? 'tfplan';
  const plan = ['tf', 'plan', `-out=${file}`, ...invocation.pick('refresh'), ...replace];

  const doubted = history.all('imports-need-review').flatMap(({ findings }) => findings);
  if ((settings.mode === 'reviewed' && locks.length) || others.some(({ finding }) => doubted.includes(finding))) {
    // A review would cover what this run has set apart, and all behind it. And a refusal would stop the plan.
    const isLeftOut = ({ kind, finding: { address } }: Verdict) =>
      kind !== 'warning' && !needed.some(({ finding }) => finding.address === address) && !state.get(address ?? '');
    const apart = [...listOrphans(run).filter(isLeftOut), ...listDeferred(run).apart];
    const deny = [...settings.deny, ...apart.map(({ finding }) => `${finding.playbook}:${finding.address}`)];
    const commands = [
      [...plan, '--heal=reviewed', ...permit(locks, { allow: [], deny })],
      ['tf', 'apply', '--heal=reviewed', ...toFlag('deny', deny), file],
    ];
    return {
      next: `If ${conditions}, make a plan that lists the repairs. Have it reviewed, and then apply it:`,
      commands,
    };
  }

  const byHand = needed.length <= MOST_BY_HAND ? offerByHand(run, needed) : [];
  if (invocation.planFile && (history.hasBegunApplying || (await isPlanFileStale(run)))) {
    const commands = [
      [...plan, ...permit(locks, { ...settings, allow: [] })],
      ['tf', 'apply', ...permit(others), file],
    ];
    return { next: `If ${conditions}, make a new plan, and apply it once it is reviewed:`, commands, byHand };
  }
  const rest = invocation.planFile
    ? [...permit(needed), file]
    : [...invocation.pick(...CARRIED), ...replace, ...permit(needed)];
  const isSure = journal.record.unchecked.length === 0 && !listOrphans(run).some(({ reviewable }) => reviewable);
  const unless = isSure ? '' : ', unless it meets a problem that tf could not check in advance';
  return { next: `If ${conditions}, this finishes the apply${unless}:`, commands: [['tf', 'apply', ...rest]], byHand };
}

/** The repairs that the next run will need leave for, with those that wait for their error and lose no value. */
function listNeeded(run: Run, state: State): Repair[] {
  const { history } = run;
  // A repair that was permitted has been made since, unless the stop came first.
  const isOpen = (repair: Repair) =>
    isInBackend(repair) ? history.isLockedOut : !(repair.adopts && state.get(repair.finding.address ?? ''));
  const unmade = history.all('unpermitted').flatMap(({ repairs }) => repairs.filter(isOpen));
  return [...unmade, ...listDeferred(run).rest.filter(({ ownership }) => !ownership?.lost)];
}

/** The imports that wait for their error. Those `apart` are of somebody else's object, or lie behind one. */
function listDeferred(run: Run): { apart: Repair[]; rest: Repair[] } {
  const orphans = listOrphans(run);
  const deferred = orphans.flatMap(({ kind, reviewable }) => (kind === 'warning' && reviewable) || []);
  const theirs = orphans.flatMap(({ finding, ownership }) => (ownership?.owner === 'other' && finding.address) || []);
  const behind = findForeseenDependants(run, deferred, theirs).map(({ address }) => address);
  const isApart = ({ finding }: Repair) => [...theirs, ...behind].includes(finding.address ?? '');
  return { apart: deferred.filter(isApart), rest: deferred.filter((repair) => !isApart(repair)) };
}

const listOrphans = (run: Run): Verdict[] =>
  run.history.all('announced').flatMap(({ verdict }) => (findsOrphans(run, verdict.finding.playbook) ? verdict : []));

/** Any other stop, or a change that failed half way, has a step that must come first. A follow-up plan is a better way. */
function canBePastedUnread({ history, settings }: Run, lead: StopDetails): boolean {
  const stops = [lead, ...history.all('stop-deferred').map(({ why }) => why)];
  const halfDone = history.where(
    ({ failure, taintedIds, isUnsure }) =>
      isUnsure || (failure && (failure.operation !== 'create' || taintedIds.length)),
  );
  const hasOtherStep = stops.some(({ code }) => code !== 'refused' && code !== 'not-permitted');
  const hasFollowUp = settings.planOut && lead.needsApproval;
  return !hasOtherStep && !hasFollowUp && halfDone.length === 0 && settings.finish.length === 0;
}
