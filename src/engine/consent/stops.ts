// The stops for a repair that tf does not make.
import { listCommands } from '../../actions/index.js';
import type { Diagnostic } from '../../errors/diagnostic.js';
import type { Refusal, Repair } from '../../playbook-api/index.js';
import { quoteFlag } from '../../support/shell.js';
import { PLAN_AGAIN, type StopDetails } from '../../support/stop.js';
import { unique } from '../../support/values.js';
import { finishesChange, nameUnfinished, toFinishFlag } from '../investigate/unfinished.js';
import type { Run } from '../run/run.js';
import { isInBackend, listPermits } from './policy.js';

export const unknownErrors = (reason: string, errors: readonly Diagnostic[]): StopDetails => ({
  code: 'unknown-error',
  reason,
  details: errors.map(({ address, summary }) => `${address ? `${address}: ` : ''}${summary}`),
  next: 'Fix them, and run the command again.',
  addresses: errors.map(({ address }) => address),
});

export function refused(refusals: readonly Refusal[]): StopDetails {
  const [reasons, next] = [unique(refusals.map(({ reason }) => reason)), unique(refusals.map(({ next }) => next))];
  const isAlone = reasons.length === 1;
  return {
    code: 'refused',
    reason: isAlone ? reasons.join() : 'tf will not repair these.',
    details: isAlone ? [] : reasons,
    next: next.length > 3 ? 'See each finding above.' : next.join(' '),
    addresses: refusals.map(({ finding }) => finding.address),
  };
}

export function forbidden(run: Run, repairs: Repair[], reason: string): StopDetails {
  const addresses = repairs.map(({ finding }) => finding.address);
  return { code: 'forbidden', reason, addresses, next: describeByHand(run, repairs) };
}

export function notPermitted(run: Run, repairs: Repair[], reason: string): StopDetails {
  const addresses = repairs.map(({ finding }) => finding.address);
  // No review of a plan could permit a change to the backend.
  const needsApproval = !repairs.some(isInBackend);
  return { code: 'not-permitted', reason, addresses, next: describePermit(run, repairs), needsApproval };
}

function describePermit(run: Run, repairs: Repair[]): string {
  const { settings, invocation, history } = run;
  const finishing = repairs.filter((repair) => finishesChange(run, repair));
  // If a repair answers an error, that error will come again. So it needs --heal-allow, even beside --heal-finish.
  const permits = listPermits(repairs.filter((repair) => repair.finding.diagnostic ?? !finishing.includes(repair)));
  const unfinished = finishing.flatMap(({ finding }) => nameUnfinished(run, finding.address ?? ''));
  const flags = [
    ...(permits.length ? [quoteFlag(`--heal-allow=${unique([...settings.allow, ...permits]).join(',')}`)] : []),
    ...(unfinished.length ? [toFinishFlag(unfinished)] : []),
  ].join(' ');
  const again = invocation.planFile && history.hasBegunApplying ? 'Plan again and apply' : 'Run again';
  return repairs.every(({ actions }) => listCommands(actions).length)
    ? `${describeByHand(run, repairs)} Or ${again.toLowerCase()} with ${flags}.`
    : `${again} with ${flags}.`;
}

/**
 * tf does not check the plan that follows a repair by hand. It may replace what was imported, so a person must read
 * it.
 */
function describeByHand({ invocation }: Run, repairs: Repair[]): string {
  const needsReview = invocation.applies && !repairs.every(isInBackend);
  return `Make the repair by hand, as shown above, and then ${needsReview ? PLAN_AGAIN.toLowerCase() : 'run again.'}`;
}
