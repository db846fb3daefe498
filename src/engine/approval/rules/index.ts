import { groupBy } from '../../../support/values.js';
import { actionOf, effectiveChanges, findChange, type ResourceChange } from '../../../terraform/plan.js';
import type { State } from '../../../terraform/state.js';
import { isFinished } from '../../run/resource-history.js';
import { approvedAction, notSpent, onlyDisposableTaint, onlyKnownFailures } from './action-rules.js';
import { noOverwrite, noStaleRequest, nothingIgnored } from './adoption-rule.js';
import { listDeletesInUse, noEarlyDelete, notBlocked } from './block-rule.js';
import type { RuleInput, Violation, PlanInHand, Rule, PairedChange } from './rule.js';
import { failedUpdatePlanned } from './failed-update.js';
import { sameInputs } from './input-rule.js';
import { nothingLost } from './loss-rules.js';
import { oneValue } from './one-value-rule.js';
import { sameConfiguration, sameState } from './origin-rules.js';
import { samePrintedValues } from './printed-rule.js';
import { noSecondScript, nothingTwice } from './twice-rule.js';
import { sameStart, sameValues } from './value-rules.js';

/** The approval rules. If several find a violation at one address, the user is shown that of the first. */
export const RULES = {
  'same-state': sameState,
  'same-configuration': sameConfiguration,
  'not-blocked': notBlocked,
  'failed-update-planned': failedUpdatePlanned,
  'not-spent': notSpent,
  'approved-action': approvedAction,
  'same-values': sameValues,
  'same-start': sameStart,
  'same-printed-values': samePrintedValues,
  'same-inputs': sameInputs,
  'one-value': oneValue,
  'only-disposable-taint': onlyDisposableTaint,
  'only-known-failures': onlyKnownFailures,
  'nothing-twice': nothingTwice,
  'no-second-script': noSecondScript,
  'no-early-delete': noEarlyDelete,
  'no-overwrite': noOverwrite,
  'no-stale-request': noStaleRequest,
  'nothing-ignored': nothingIgnored,
  'nothing-lost': nothingLost,
} satisfies Record<string, Rule>;

export type RuleName = keyof typeof RULES;
export type RuleViolation = Violation & { rule: RuleName };

/** What the candidate would do beyond finishing the approved plan. Empty if it may be applied. It is a pure function. */
export function findViolations(input: RuleInput): RuleViolation[] {
  const pairs = pairUp(input);
  const violations = new Map<string, RuleViolation>();
  for (const [rule, judge] of Object.entries(RULES) as [RuleName, Rule][]) {
    for (const violation of judge(pairs, input)) {
      // A later rule's advice is kept too, since it warns of harm that a reviewer could not see.
      const first = violations.get(violation.address) ?? { ...violation, rule };
      violations.set(first.address, violation.next && !first.next ? { ...first, next: violation.next } : first);
    }
  }
  return [...violations.values()];
}

/** After a stop: the harm that a plain apply of all that is left would do, and that its plan would not show. */
export function findHarmsOfRest(
  input: Omit<RuleInput, 'candidate' | 'role'> & { approved: PlanInHand },
  state: State | undefined,
): Violation[] {
  const { approved, history } = input;
  const isLeft = (change: ResourceChange) => {
    const resourceHistory = history.of(change.address);
    return actionOf(change) === 'delete' ? !resourceHistory.isDestroyed : !isFinished(resourceHistory);
  };
  const plan = {
    ...approved.plan,
    resource_changes: effectiveChanges(approved.plan).filter(isLeft),
    output_changes: {},
  };
  const rest: RuleInput = { ...input, candidate: { plan }, role: 'whole' };
  const pairs = pairUp(rest);
  return [...oneValue(pairs, rest), ...listDeletesInUse(pairs, state)];
}

function pairUp({ approved, candidate, history }: RuleInput): PairedChange[] {
  const old = approved?.plan.resource_changes?.filter(({ deposed }) => deposed) ?? [];
  const deposedAt = groupBy(old, ({ address }) => address);
  return effectiveChanges(candidate.plan).map((change) => {
    const { address, deposed } = change;
    const current = approved && findChange(approved.plan, address);
    // Under -json, a printed plan does not say that a delete is of a deposed object.
    const counterpart = deposedAt.get(address)?.find((one) => one.deposed === deposed) ?? current;
    return { change, counterpart, resourceHistory: history.of(address) };
  });
}
