import { PLAN_AGAIN, Stop, type StopDetails } from '../../support/stop.js';
import { unique } from '../../support/values.js';
import type { Violation } from './rules/rule.js';
import type { RuleViolation, RuleName } from './rules/index.js';

export const describeViolations = (violations: readonly Violation[]): string[] =>
  violations.flatMap(({ address, reason, diff = [] }) => [`${address} ${reason}`, ...diff.map((line) => `  ${line}`)]);

export const listAdvice = (violations: readonly Violation[]): string[] =>
  unique(violations.flatMap(({ next }) => next ?? []));

export const failedUpdateLost = (addresses: string[]): StopDetails => ({
  code: 'failed-update-lost',
  reason: 'State may show an update that Azure never got, and terraform would not send all of it again.',
  details: addresses,
  next: 'Compare these with Azure before you apply again.',
});

/** The stop for these violations. The gravest of them decides its code. */
export function explainViolations(violations: readonly RuleViolation[]): StopDetails {
  const of = (rule: RuleName) => violations.filter((one) => one.rule === rule);
  if (of('same-state').length) {
    const reason = 'The new plan is for a different state than the approved plan.';
    return { code: 'other-state', reason, details: describeViolations(of('same-state')), next: PLAN_AGAIN };
  }
  if (of('failed-update-planned').length)
    return failedUpdateLost(of('failed-update-planned').map((one) => one.address));
  const stop = { next: PLAN_AGAIN, needsApproval: true };
  if (of('same-configuration').length) {
    const reason = 'The configuration is no longer the one that was approved.';
    return { ...stop, code: 'configuration-changed', reason, details: describeViolations(of('same-configuration')) };
  }
  const reason = 'What remains goes beyond the approved plan.';
  const beyond = { code: 'beyond-approval', reason, details: describeViolations(violations) } as const;
  const advice = listAdvice(violations);
  return advice.length ? { ...beyond, next: advice.join(' '), hasHiddenHarm: true } : { ...stop, ...beyond };
}

export const stateChanged = (next: string): Stop =>
  new Stop({ code: 'state-changed', reason: 'Somebody else wrote the state during this run.', next });
