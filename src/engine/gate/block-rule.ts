import { withoutKeys } from '../../support/address.js';
import { quoteFlag } from '../../support/shell.js';
import { isDestructive, type ResourceChange } from '../../terraform/plan.js';
import type { State } from '../../terraform/state.js';
import type { Past } from '../ledger.js';
import { forEachStep, isOwnTaint, type Objection, participleOf, type Rule, type Step } from './case.js';

/** `-target` pulls in more than it names, such as the last working copy of a dependant whose replacement failed. */
export const notBlocked = forEachStep(({ change, past }) =>
  past.isBlocked ? `would be ${participleOf(change)}, though it is held back` : undefined,
);

export const noEarlyDelete: Rule = (steps, of) =>
  of.history.isPartial
    ? forEachStep(({ change, past }) =>
        isNewDelete(change, past) ? `would be ${participleOf(change)} while other changes are held back` : undefined,
      )(steps, of)
    : listDeletesInUse(steps, of.candidate.archive?.state);

/**
 * Terraform deletes an object only once its users have let go of it. But a failed update has already rewritten its
 * dependencies in state, so a later plan no longer knows what it still uses.
 */
export function listDeletesInUse(steps: readonly Step[], state: State | undefined): Objection[] {
  const failedUpdates = steps.flatMap(({ change, past }) =>
    past.failure?.operation === 'update' && !past.failure.isReviewed ? (state?.get(change.address) ?? []) : [],
  );
  return steps.flatMap(({ change, past }) => {
    const { address, deposed } = change;
    // Without create_before_destroy, the deletes that concern an update come before it.
    if (!isNewDelete(change, past) || !(deposed || state?.get(address)?.isCreatedFirst)) return [];
    // What depends on the update cannot be in its use, and terraform still orders what the update depends on.
    const usedByOld = deposed ? [] : (state?.get(address)?.dependsOn ?? []);
    const users = failedUpdates.filter(
      (user) => !user.dependsOn.includes(withoutKeys(address)) && !usedByOld.includes(withoutKeys(user.address)),
    );
    if (!users[0]) return [];
    const targets = users.map((user) => quoteFlag(`-target=${user.address}`)).join(' ');
    return {
      address,
      reason: `would be ${participleOf(change)}, though ${users[0].address} failed to update and may still use it`,
      next: `A whole apply deletes an old object even if the update of its user fails again. So first apply with ${targets} until that succeeds.`,
    };
  });
}

/** A delete that terraform had not begun, of anything but what this run's own failed create left. */
export const isNewDelete = (change: ResourceChange, past: Past): boolean =>
  isDestructive(change) && past.failure?.operation !== 'delete' && !isOwnTaint({ change, past });
