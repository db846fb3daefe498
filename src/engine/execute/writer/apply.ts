import { kindOf } from '../../../actions/index.js';
import type { Stop } from '../../../support/stop.js';
import { actionOf, effectiveChanges, type Plan } from '../../../terraform/plan.js';
import type { State } from '../../../terraform/state.js';
import type { CheckedCommand } from '../../approval/check-command.js';
import type { CheckedPlan } from '../../approval/check-plan.js';
import { noteErrors, recordApply } from '../../investigate/record-apply.js';
import type { WritePorts } from '../../ports/ports.js';
import { Failure } from '../../run/failure.js';
import type { Run } from '../../run/run.js';
import { changeAzure } from './change-azure.js';
import { journalFirst } from './journal-first.js';

export async function applyPlan(run: Run, ports: WritePorts, { saved, isTargeted }: CheckedPlan): Promise<void> {
  const { repairQueue, cancellation, cache, history, journal } = run;
  const { plan } = saved;
  const due = repairQueue.tasks.filter(({ action }) => kindOf(action).isDueWith?.(action, plan));
  const inAzure = due.filter(({ action }) => kindOf(action).inAzure);
  // The apply itself makes these edits. An import block is one.
  const inState = due.filter(({ action }) => kindOf(action).inState);
  await changeAzure(run, ports, inAzure);
  repairQueue.finish(due.filter((task) => !inState.includes(task)));
  const intended = await journalFirst(run, inState, plan);

  announceApply(run, plan, isTargeted);
  await cancellation.requireWanted();
  const result = await ports.terraform.apply(saved, cache.basis);
  cache.invalidate('state-write');
  noteErrors(run, result);
  history.record((plan.resource_drift ?? []).map(({ address }) => ({ kind: 'drifted', address })));

  const hasFailed = result.exitCode !== 0;
  const state = hasFailed || isTargeted ? await readStateLeft(run).catch(() => undefined) : undefined;
  // Where state cannot be read, an edit is neither confirmed nor withdrawn.
  const landed = inState.map(
    ({ action }) => !hasFailed || (state && kindOf(action).inState?.hasLanded?.(action, state)),
  );
  repairQueue.finish(inState.filter((_, index) => landed[index]));
  journal.confirm(intended.filter((_, index) => landed[index]));
  journal.withdraw(intended.filter((_, index) => landed[index] === false));
  if (hasFailed) throw new Failure(result, { plan, isTargeted });
  await recordApply(run, result, { plan, isTargeted });
}

export async function rerunCommand(run: Run, ports: WritePorts, { findReasonToStop }: CheckedCommand): Promise<number> {
  const { invocation, history, ui, cancellation, cache } = run;
  const { attempts } = history;
  if (attempts > 1) ui.tell({ type: 'step', text: `Attempt ${attempts}: running ${invocation.command} again` });
  await cancellation.requireWanted();

  let refusal: Stop | undefined;
  const approve = async (printed: Plan | undefined) => {
    refusal = await findReasonToStop?.(printed);
    return !refusal && !cancellation.cause;
  };
  const result = await ports.terraform.rerun(cache.basis, findReasonToStop && approve);
  cache.invalidate('state-write');
  noteErrors(run, result);
  if (refusal) throw refusal;
  if (!result.hasSucceeded) throw new Failure(result, {});
  if (invocation.applies) await recordApply(run, result);
  // Terraform does not ask about a plan without changes, and such a plan may have lost an approved change.
  const lost = await findReasonToStop?.({ isPrinted: true });
  if (lost) throw lost;
  return result.exitCode;
}

/** If the apply could not save its state, only `errored.tfstate` shows what it did. */
const readStateLeft = async ({ backend, cache }: Run): Promise<State> =>
  (await backend.readUnsavedState())?.state ?? cache.state();

function announceApply({ history: { attempts, isPartial }, ui }: Run, plan: Plan, isTargeted: boolean): void {
  const part = isPartial ? 'what is not skipped' : 'a first step';
  ui.tell({
    type: 'step',
    text: `${attempts > 1 ? `Attempt ${attempts}: applying` : 'Applying'} ${isTargeted ? part : 'the checked plan'}`,
    details: effectiveChanges(plan).map((one) => `${one.change.importing ? 'import' : actionOf(one)} ${one.address}`),
  });
}
