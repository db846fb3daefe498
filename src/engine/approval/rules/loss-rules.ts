import { isFailedPurge } from '../../../providers/retry-safety.js';
import { actionOf, effectiveChanges, findChange, isDestructive, type ResourceChange } from '../../../terraform/plan.js';
import { isFinished, type ResourceHistory } from '../../run/resource-history.js';
import { type RuleInput, type Violation, participleOf, type Rule } from './rule.js';
import { listDifferences, valueAt } from './differences.js';
import { afterOf, fits } from './values.js';

/** Every unfinished approved change must be in the plan. Otherwise the run would end green with the work not done. */
export const nothingLost: Rule = (_, input) => {
  const { approved, candidate, role, history } = input;
  const lostReplacements = (candidate.plan.resource_changes ?? [])
    .filter((change) => ['no-op', 'update'].includes(actionOf(change)) && history.of(change.address).isReplacementDue)
    .filter(({ address }) => !history.of(address).isBlocked)
    .map(({ address }) => describeLostReplacement(address, history.of(address)));
  if (!approved || role === 'targeted' || history.isPartial) return lostReplacements;

  const lost = effectiveChanges(approved.plan).flatMap((change): Violation[] =>
    isLost(change, history.of(change.address), input)
      ? [{ address: change.address, reason: `was to be ${participleOf(change)}, and no longer would be` }]
      : [],
  );
  const [wanted, planned] = [approved, candidate].map(({ plan }) => plan.action_invocations?.length ?? 0);
  const isActionLost = (wanted ?? 0) > (planned ?? 0) + history.actionsInvoked;
  const actions = isActionLost ? [{ address: 'An action', reason: 'was to be invoked, and no longer would be' }] : [];
  const unpurged = effectiveChanges(approved.plan).flatMap(({ address }): Violation[] => {
    const { failure } = history.of(address);
    const now = findChange(candidate.plan, address);
    const isLeft = failure?.operation === 'delete' && isFailedPurge(failure.error) && !(now && isDestructive(now));
    return isLeft ? [{ address, reason: 'was deleted and not purged, and terraform would not purge it again' }] : [];
  });
  return [...lostReplacements, ...lost, ...unpurged, ...actions];
};

function describeLostReplacement(address: string, { isUnsure }: ResourceHistory): Violation {
  const why = isUnsure ? 'the output does not show whether it was' : 'no longer would be';
  return { address, reason: `was to be replaced, and ${why}` };
}

function isLost(approved: ResourceChange, resourceHistory: ResourceHistory, { candidate }: RuleInput): boolean {
  const now = findChange(candidate.plan, approved.address);
  const was = actionOf(approved);
  if (approved.deposed || isFinished(resourceHistory) || (now && actionOf(now) !== 'no-op')) return false;
  if (was === 'delete' || was === 'forget') return now !== undefined;
  // A printed plan lists only changes. An update that is missing there may have turned out to change nothing.
  if (!now)
    return (
      !candidate.plan.isPrinted || was === 'create' || resourceHistory.isDestroyed || resourceHistory.isReplacementDue
    );
  if (was === 'create' || was === 'no-op' || resourceHistory.imported || !approved.change.before) return false;
  // Nothing is lost if the values are there already, as when an unknown value turned out to be the old one.
  return listDifferences(approved).some(({ path, after }) => !fits(after, valueAt(afterOf(now.change), path), 'unset'));
}
