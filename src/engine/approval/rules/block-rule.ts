import { withoutKeys } from '../../../support/address.js';
import { quoteFlag } from '../../../support/shell.js';
import { isDestructive, type ResourceChange } from '../../../terraform/plan.js';
import type { State } from '../../../terraform/state.js';
import type { ResourceHistory } from '../../run/resource-history.js';
import { forEachChange, isOwnTaint, type Violation, participleOf, type Rule, type PairedChange } from './rule.js';

/** No plan may change a blocked address. `-target` pulls in more than it names, so a targeted plan could. */
export const notBlocked = forEachChange(({ change, resourceHistory }) =>
  resourceHistory.isBlocked ? `would be ${participleOf(change)}, though tf is skipping it` : undefined,
);

export const noEarlyDelete: Rule = (pairs, input) =>
  input.history.isPartial
    ? forEachChange(({ change, resourceHistory }) =>
        isNewDelete(change, resourceHistory)
          ? `would be ${participleOf(change)} while other changes are skipped`
          : undefined,
      )(pairs, input)
    : listDeletesInUse(pairs, input.candidate.archive?.state);

/**
 * Terraform deletes an object only once its users have let go of it. But a failed update has already rewritten its
 * dependencies in state, so a later plan no longer knows what it still uses.
 */
export function listDeletesInUse(pairs: readonly PairedChange[], state: State | undefined): Violation[] {
  const failedUpdates = pairs.flatMap(({ change, resourceHistory }) =>
    resourceHistory.failure?.operation === 'update' && !resourceHistory.failure.isReviewed
      ? (state?.get(change.address) ?? [])
      : [],
  );
  return pairs.flatMap(({ change, resourceHistory }) => {
    const { address, deposed } = change;
    // Without create_before_destroy, the deletes that concern an update come before it.
    if (!isNewDelete(change, resourceHistory) || !(deposed || state?.get(address)?.isCreatedFirst)) return [];
    // The update cannot use an object that depends on it. And if it still lists this object, terraform keeps the order.
    const usedByOld = deposed ? [] : (state?.get(address)?.dependsOn ?? []);
    const users = failedUpdates.filter(
      (user) => !user.dependsOn.includes(withoutKeys(address)) && !usedByOld.includes(withoutKeys(user.address)),
    );
    if (!users[0]) return [];
    const targets = users.map((user) => quoteFlag(`-target=${user.address}`)).join(' ');
    return {
      address,
      reason: `would be ${participleOf(change)}, though ${users[0].address} failed to update and may still use it`,
      next: `A full apply deletes the old object even if the resource that uses it fails to update again. So first apply with ${targets} until that succeeds.`,
    };
  });
}

/**
 * Whether terraform had not yet begun this delete. The delete of what this run's own failed create left does not
 * count.
 */
export const isNewDelete = (change: ResourceChange, resourceHistory: ResourceHistory): boolean =>
  isDestructive(change) && resourceHistory.failure?.operation !== 'delete' && !isOwnTaint({ change, resourceHistory });
