// The three ways in which tf learns what was approved: from a plan file, from a printed plan, or from a plan of its own.
import type { Plan } from '../../terraform/plan.js';
import type { Run } from '../run/run.js';
import { openPlanFile } from './plan-file.js';

/** Notes the configuration as it is now. If the user gave a plan file, that becomes the approved plan. */
export async function openApproval(run: Run): Promise<void> {
  const { invocation, directory, approval } = run;
  directory.watchFiles();
  if (!invocation.planFile || approval.saved) return;
  const { saved, review } = await openPlanFile(run);
  approval.review = review;
  approval.accept(saved);
}

/**
 * Takes the plan that the user's apply printed as approved. If it printed none, as before 0.14, no delete is approved.
 */
export async function acceptPrintedPlan({ approval, cache }: Run, printed: Plan | undefined): Promise<void> {
  if (approval.plan || approval.kind === 'saved') return;
  approval.printed = printed && { plan: printed, stateAfter: await cache.state() };
  if (printed) approval.keepReplacements(printed);
  else approval.baseline = () => Promise.resolve({ isPrinted: true });
}

/** Call before an edit of state. Without an approved plan, only the deletes that were due before the edit are allowed. */
export async function takeBaseline({ approval, cache, directory, lockWait }: Run): Promise<void> {
  if (approval.hasBounds) return;
  await lockWait.allowOwnWrites();
  // No refresh, since it may fail on the very resource that tf is about to edit.
  const trial = directory.isTemporaryCopyFaithful() ? undefined : await cache.tryPlan({ refresh: false });
  const getPlan = trial ? async () => (await trial.open())?.plan : await cache.planLater();
  approval.baseline = async () => (await getPlan()) ?? {};
}
