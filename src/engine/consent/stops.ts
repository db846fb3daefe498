// The stops for a repair that tf does not make.
import { describeError, type Diagnostic } from '../../errors/diagnostic.js';
import type { Refusal, Repair, Verdict } from '../../playbook-api/index.js';
import { nameFirst } from '../../support/address.js';
import { quoteFlag } from '../../support/shell.js';
import { type ByHand, PLAN_AGAIN, type StopDetails } from '../../support/stop.js';
import { groupBy, unique } from '../../support/values.js';
import { effectiveChanges } from '../../terraform/plan.js';
import { addressesOf } from '../investigate/merge-causes.js';
import { finishesChange, nameUnfinished, toFinishFlag } from '../investigate/unfinished.js';
import { toListFlag } from '../ports/settings.js';
import { commandsOf, placeOf } from '../run/announce.js';
import { findForeseenDependants } from '../run/blocking.js';
import type { Run } from '../run/run.js';
import { isInBackend, listPermits } from './policy.js';
import { findScopeObstacle } from './scopes.js';

export const unknownErrors = (reason: string, errors: readonly Diagnostic[]): StopDetails => ({
  code: 'unknown-error',
  reason,
  // In the record's own form, which is the one that is withheld where it may quote a secret.
  details: errors.map(describeError).map(({ address, summary }) => `${address ? `${address}: ` : ''}${summary}`),
  next: 'Fix the errors that tf has no repair for, and run the command again.',
  addresses: errors.map(({ address }) => address),
});

export function refused(refusals: readonly Refusal[]): StopDetails {
  const label = (some: Refusal[], text: string, opening = '') =>
    some.some(placeOf) ? `${opening}${nameAll(some)}: ${text}` : text;
  const reasons = [...groupBy(refusals, ({ reason }) => reason)];
  const steps = [...groupBy(refusals, ({ next }) => next)];
  const named = steps.map(([next, some]) => label(some, next, 'For '));
  const namedNext =
    steps.length > 3 ? "Follow the next step that the run's report gives for each finding." : named.join(' ');
  return {
    code: 'refused',
    reason: reasons.length > 1 ? 'tf has no safe repair for these.' : (reasons[0]?.[0] ?? ''),
    details: reasons.length > 1 ? reasons.map(([reason, some]) => label(some, reason)) : [],
    next: steps.length === 1 ? (steps[0]?.[0] ?? '') : namedNext,
    namedNext,
    byHand: [{ commands: refusals.flatMap(commandsOf) }],
    addresses: refusals.flatMap(({ finding }) => addressesOf(finding)),
  };
}

const nameAll = (verdicts: readonly Verdict[]): string =>
  nameFirst(unique(verdicts.flatMap((one) => one.finding.addresses ?? placeOf(one) ?? [])));

export function forbidden(run: Run, repairs: Repair[], reason: string): StopDetails {
  const [addresses, commands] = [repairs.map(({ finding }) => finding.address), repairs.flatMap(commandsOf)];
  const isOutside = repairs.some(({ actions }) => actions.some((action) => findScopeObstacle(action, run.settings)));
  // A printed command of tf's keeps to the same scopes, and would stop here again.
  if (isOutside && commands.some(([program]) => program === 'tf')) {
    const next = 'Have the owner of that scope make the repair. Or widen the scopes, and run the command again.';
    return { code: 'forbidden', reason, addresses, next };
  }
  const how = commands.length ? 'with the commands under "By hand"' : 'by hand';
  const next = `Make the repair ${how}. ${describeAfterHand(run, repairs)}`;
  return { code: 'forbidden', reason, addresses, next, byHand: [{ commands }] };
}

export function notPermitted(run: Run, repairs: Repair[], reason: string): StopDetails {
  const addresses = repairs.map(({ finding }) => finding.address);
  // No review of a plan could permit a change to the backend.
  const needsApproval = !repairs.some(isInBackend);
  const [next, byHand] = [describePermit(run, repairs), offerByHand(run, repairs)];
  return { code: 'not-permitted', reason, addresses, next, byHand, needsApproval, lacksPermit: true };
}

/** For repairs that would adopt what somebody else made. Its flag also covers those of `all` that depend on them. */
export function madeByOthers(run: Run, repairs: Repair[], all: Repair[]): StopDetails {
  const addresses = repairs.flatMap(({ finding }) => finding.address ?? []);
  const dependants = findForeseenDependants(run, all, addresses).map(({ repair }) => repair);
  const flag = quoteFlag(toListFlag('allow', listAllowances(run, [...repairs, ...dependants]), run.settings));
  const [these, them] = repairs.length > 1 ? ['these', 'them'] : ['this', 'it'];
  const isNamed = repairs.every(({ ownership }) => ownership?.maker);
  const whose = isNamed ? `Another identity created ${these}` : `Somebody else may own ${these}`;
  return {
    code: 'not-permitted',
    reason: `${whose}, so tf needs your permission to import ${them}.`,
    details: repairs.map(({ finding, ownership }) => `${finding.address}: ${ownership?.summary}`),
    next: `Give ${nameAll(repairs)} another name, or take ${them} out of the configuration. Only if you own what is in Azure, import ${them} with ${flag}.`,
    addresses,
    needsApproval: true,
  };
}

/** `asked` is how many repairs the question had. */
export function declined(run: Run, repairs: Repair[], asked: number): StopDetails {
  const some = repairs.length < asked ? `${repairs.length} of the ${asked}` : 'the';
  const adopts = repairs.some((repair) => repair.adopts);
  const rename = 'If an existing resource is not yours, give the new one another name. Otherwise run';
  return {
    code: 'declined',
    reason: `You declined ${some} repair${asked > 1 ? 's' : ''}.`,
    next: `${adopts ? rename : 'Run'} the command again when you are ready.`,
    byHand: adopts ? [] : offerByHand(run, repairs),
    addresses: repairs.map(({ finding }) => finding.address),
  };
}

/** The entries of `--heal-allow` for these repairs. None covers another planned change, whose object nobody has looked at. */
export function listAllowances({ cache }: Run, repairs: readonly Repair[]): string[] {
  const named = new Set(repairs.map(({ finding }) => finding.address));
  const changes = repairs.some(({ adopts }) => adopts) ? effectiveChanges(cache.firstPlan?.plan ?? {}) : [];
  const others = changes.filter(({ address }) => !named.has(address));
  return listPermits(
    repairs,
    others.map(({ address }) => address),
  );
}

function describePermit(run: Run, repairs: Repair[]): string {
  const { settings, invocation, history } = run;
  const finishing = repairs.filter((repair) => finishesChange(run, repair));
  // If a repair answers an error, that error will come again. So it needs --heal-allow, even beside --heal-finish.
  const permits = listAllowances(
    run,
    repairs.filter((repair) => repair.finding.diagnostic ?? !finishing.includes(repair)),
  );
  const unfinished = finishing.flatMap(({ finding }) => nameUnfinished(run, finding.address ?? ''));
  const flags = [
    ...(permits.length ? [quoteFlag(toListFlag('allow', [...settings.allow, ...permits], settings))] : []),
    ...(unfinished.length ? [toFinishFlag(run, unfinished)] : []),
  ].join(' ');
  const again = invocation.planFile && history.hasBegunApplying ? 'Plan again and apply' : 'Run again';
  return `${again} with ${flags}.`;
}

export const hasCommands = (repair: Repair): boolean => commandsOf(repair).length > 0;

/** Another way to go on, if each of the repairs has commands. */
export const offerByHand = (run: Run, repairs: readonly Repair[]): ByHand[] =>
  repairs.every(hasCommands) ? [{ commands: repairs.flatMap(commandsOf), next: describeAfterHand(run, repairs) }] : [];

/**
 * tf does not check the plan that follows a repair by hand. It may replace what was imported, so a person must read
 * it.
 */
const describeAfterHand = ({ invocation }: Run, repairs: readonly Repair[]): string =>
  invocation.applies && !repairs.every(isInBackend) ? PLAN_AGAIN : 'Run the command again.';
