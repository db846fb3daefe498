import { isDeepStrictEqual } from 'node:util';
import { type Action, kindOf } from '../../actions/index.js';
import type { ListedRepair } from '../../journal/review.js';
import type { Repair } from '../../playbook-api/index.js';
import type { Run } from '../run/run.js';
import { listPermitNames } from './policy.js';

/**
 * Whether the reviewed plan permits this repair now. A conditional entry permits it only after its resource has
 * failed.
 */
export function isReviewed(run: Run, repair: Repair): boolean {
  const { address, diagnostic } = repair.finding;
  const entry = findListed(run, repair);
  return entry !== undefined && (!entry.isConditional || Boolean(diagnostic ?? run.history.of(address ?? '').failure));
}

/**
 * The reviewed plan's entry for a repair. The list is permission, and not a script: the repair is the one that its
 * playbook has just found, and the entry must have each of its changes, for the object as it is now.
 */
export function findListed({ approval, settings }: Run, repair: Repair): ListedRepair | undefined {
  const playbooks = listPermitNames(repair, settings);
  const changes = repair.actions.filter((action) => kindOf(action).risk !== 'none').map(toListed);
  const fitting = (approval.review?.repairs ?? []).filter(
    ({ playbook, address, actions }) =>
      playbooks.includes(playbook) &&
      address === repair.finding.address &&
      changes.every((change) => actions.some((action) => isDeepStrictEqual(action, change))),
  );
  return fitting.find(({ isConditional }) => !isConditional) ?? fitting[0];
}

/** An action as the list holds it: its kind, and the fields that name and describe the object. */
export const toListed = (action: Action): ListedRepair['actions'][number] =>
  JSON.parse(JSON.stringify(kindOf(action).schema.parse(action))) as { kind: string };
