import { withoutKeys } from '../../support/address.js';
import { groupBy } from '../../support/values.js';
import type { Dependencies } from '../../terraform/dependencies.js';
import { effectiveChanges, isDestructive, type Plan } from '../../terraform/plan.js';
import type { State } from '../../terraform/state.js';

export interface Dependant {
  address: string;
  /** The blocked address that it has to wait for. */
  behind: string;
}

export interface Estate {
  plan: Plan;
  state: State;
  dependencies: Pick<Dependencies, 'blocksBehind'>;
  /** The deletes that terraform had not begun. They all wait, since state may not show what a blocked resource uses. */
  newDeletes: ReadonlySet<string>;
}

/**
 * The candidates that cannot be changed while these addresses are blocked. It goes by `resource` blocks, as `-target`
 * does. If `subnet["a"]` is blocked, that means whatever depends on any `subnet`.
 */
export function findDependants(blocked: readonly string[], candidates: readonly string[], estate: Estate): Dependant[] {
  const { plan, state, dependencies, newDeletes } = estate;
  const deleting = new Set(
    effectiveChanges(plan)
      .filter(isDestructive)
      .map(({ address }) => address),
  );
  const objects = groupBy([...state.instances, ...state.deposed], ({ address }) => address);
  const describe = (address: string) => ({
    address,
    block: withoutKeys(address),
    deletes: deleting.has(address),
    isNewDelete: newDeletes.has(address),
    needs: dependencies.blocksBehind(address),
    // State knows what the object depended on when it was made. The configuration may no longer say so.
    usesNow: new Set(objects.get(address)?.flatMap(({ dependsOn }) => dependsOn)),
  });
  type Node = ReturnType<typeof describe>;
  const mustWait = (change: Node, stuck: Node) =>
    change.isNewDelete ||
    change.needs.has(stuck.block) ||
    (change.deletes && (stuck.needs.has(change.block) || stuck.usesNow.has(change.block))) ||
    // Terraform orders a delete against both sides, and a target of either would pull that delete in.
    (stuck.deletes && (stuck.usesNow.has(change.block) || change.usesNow.has(stuck.block)));

  const open = new Set(candidates.filter((address) => !blocked.includes(address)).map(describe));
  const queue = blocked.map((address) => ({ node: describe(address), behind: address }));
  for (const { node: stuck, behind } of queue) {
    for (const change of open) if (mustWait(change, stuck) && open.delete(change)) queue.push({ node: change, behind });
  }
  return queue.slice(blocked.length).map(({ node: { address }, behind }) => ({ address, behind }));
}
