import { withoutKeys } from '../../support/address.js';
import { isDestructive, type ResourceChange } from '../../terraform/plan.js';
import type { Past } from '../ledger.js';
import { forEachStep, isOwnTaint, participleOf, type Rule } from './case.js';

/** `-target` pulls in more than it names, such as the last working copy of a dependant whose replacement failed. */
export const notBlocked = forEachStep(({ change, past }) =>
  past.isBlocked ? `would be ${participleOf(change)}, though it is held back` : undefined,
);

/**
 * Terraform deletes an object only once its users have let go of it. But a failed update has already rewritten its
 * dependencies in state, so a later plan no longer knows what it still uses.
 */
export const noEarlyDelete: Rule = (steps, of) => {
  const { history, candidate } = of;
  const state = candidate.archive?.state;
  const failedUpdates = steps.flatMap(({ change, past }) =>
    past.failure?.operation === 'update' && !past.failure.isReviewed ? (state?.get(change.address) ?? []) : [],
  );
  return forEachStep(({ change, past }) => {
    if (!isNewDelete(change, past)) return undefined;
    if (history.isPartial) return `would be ${participleOf(change)} while other changes are held back`;
    // Without create_before_destroy, the deletes that concern an update come before it.
    if (!change.deposed && !state?.get(change.address)?.isCreatedFirst) return undefined;
    const user = failedUpdates.find(({ dependsOn }) => !dependsOn.includes(withoutKeys(change.address)));
    return user && `would be ${participleOf(change)}, though ${user.address} failed to update and may still use it`;
  })(steps, of);
};

/** A delete that terraform had not begun, of anything but what this run's own failed create left. */
export const isNewDelete = (change: ResourceChange, past: Past): boolean =>
  isDestructive(change) && past.failure?.operation !== 'delete' && !isOwnTaint({ change, past });
