// A new plan can have changes that the failed apply would never have made. It repeats a finished change whose trigger is
// `timestamp()`, and it reverts what somebody else has changed since. tf leaves those out with `ignore_changes`.
import { actionOf, effectiveChanges, findAction, type ResourceChange } from '../../terraform/plan.js';
import type { SavedPlan } from '../../terraform/saved-plan.js';
import { goesBeyond } from '../approval/judge-plan.js';
import { isFinished } from '../run/resource-history.js';
import type { Run } from '../run/run.js';

/** Plans again without the unwanted changes. If that fails, it gives back the same plan, for the approval to refuse. */
export async function leaveOutUnwanted(run: Run, saved: SavedPlan): Promise<SavedPlan> {
  const { directory, cache, ui } = run;
  const stillChanging = new Set(listWantedSiblings(run, saved).map((address) => directory.blockOf(address)));
  const ignoreChanges = listUnwanted(run, saved).filter((address) => !stillChanging.has(directory.blockOf(address)));
  if (ignoreChanges.length === 0) return saved;

  const trial = await cache.tryPlan({ ...saved.request, ignoreChanges });
  const narrower = trial.result.exitCode === 0 ? await trial.open() : undefined;
  // The override needs a temporary copy of the directory, where `abspath()` can change the plan.
  if (!narrower || goesBeyond(run, narrower, saved)) return saved;
  const text = 'Terraform would change these again, or in a way that was not approved, so this apply skips them:';
  ui.note(text, ignoreChanges);
  return narrower;
}

/**
 * `ignore_changes` covers every instance of a block. These changes share a block with an unwanted one, so they go
 * first.
 */
export function listWantedSiblings(run: Run, saved: SavedPlan): string[] {
  const unwanted = new Set(listUnwanted(run, saved));
  const blocks = new Set([...unwanted].map((address) => run.directory.blockOf(address)));
  return effectiveChanges(saved.plan)
    .filter((change) => ['update', 'replace'].includes(actionOf(change)) && !unwanted.has(change.address))
    .map(({ address }) => address)
    .filter((address) => blocks.has(run.directory.blockOf(address)));
}

function listUnwanted({ approval, history }: Run, saved: SavedPlan): string[] {
  if (saved === approval.saved) return [];
  const drifted = new Set(saved.plan.resource_drift?.map(({ address }) => address));
  const isUnwanted = (change: ResourceChange) => {
    const { address } = change;
    const done = history.of(address);
    if (done.patched.length || done.isBlocked) return false;
    if (actionOf(change) !== 'update') return actionOf(change) === 'replace' && isFinished(done);
    const isUnapproved = approval.plan && (findAction(approval.plan, address) ?? 'no-op') === 'no-op' && !done.imported;
    return isFinished(done) || (isUnapproved && (done.isDrifted || drifted.has(address)));
  };
  return effectiveChanges(saved.plan).flatMap((change) =>
    !change.deposed && isUnwanted(change) ? change.address : [],
  );
}
