import { isDeepStrictEqual } from 'node:util';
import { type Action, kindOf } from '../../actions/index.js';
import type { ListedRepair } from '../../journal/review.js';
import type { Repair } from '../../playbook-api/index.js';

/** An action as a list holds it: the kind, and all that names the object and says what it is like. */
export const toListed = (action: Action): ListedRepair['actions'][number] =>
  JSON.parse(JSON.stringify(kindOf(action).schema.parse(action))) as { kind: string };

/**
 * The entry that permits a repair. A list is permission and no script: the repair is what its playbook found just now,
 * and each thing that it changes must be in the entry, as it is now.
 */
export function findPermit(
  repair: Repair,
  listed: readonly ListedRepair[],
  playbooks: readonly string[],
): ListedRepair | undefined {
  const changes = repair.actions.filter((action) => kindOf(action).risk !== 'none').map(toListed);
  const fitting = listed.filter(
    ({ playbook, address, actions }) =>
      playbooks.includes(playbook) &&
      address === repair.finding.address &&
      changes.every((change) => actions.some((action) => isDeepStrictEqual(action, change))),
  );
  return fitting.find(({ isConditional }) => !isConditional) ?? fitting[0];
}
