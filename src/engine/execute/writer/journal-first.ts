import { addressOf, kindOf } from '../../../actions/index.js';
import type { Task } from '../../../actions/plan-context.js';
import { valueOf } from '../../../azure/lookup.js';
import type { Backup } from '../../../journal/journal.js';
import type { Change } from '../../../journal/record.js';
import type { Command } from '../../../support/shell.js';
import { groupBy } from '../../../support/values.js';
import type { Plan } from '../../../terraform/plan.js';
import { printUndo } from '../../run/announce.js';
import type { Run } from '../../run/run.js';

/**
 * Writes the changes into the journal as intended, with a backup of state if they edit it, and prints how to undo them.
 * The caller then makes them, and confirms or withdraws the entries. `plan` is the plan that goes with the changes.
 */
export async function journalFirst(run: Run, tasks: readonly Task[], plan?: Plan): Promise<Change[]> {
  if (tasks.length === 0) return [];
  const { cancellation, journal, directory, ui } = run;
  const kinds = tasks.map(({ action }) => kindOf(action));
  const changes = await Promise.all(tasks.map((task) => toChange(run, task, plan)));
  const writesState = kinds.some(({ inState, inBackend }) => inState ?? inBackend?.writesState);
  const backup = writesState ? await backUpState(run) : undefined;
  await cancellation.requireWanted();
  const undo = directory.print(undoCommand(journal.record.id, ui.isAtTerminal));
  journal.record.undo = undo;
  journal.intend(changes, backup);
  ui.tell({ type: 'changing', undo: kinds.every(({ inBackend }) => inBackend) ? undefined : undo, changes });
  try {
    await cancellation.requireWanted();
  } catch (error) {
    journal.withdraw(changes);
    throw error;
  }
  return changes;
}

/** A command from a pipeline's log is often run where nobody can be asked, so it has `--yes`. */
export const undoCommand = (runId: string, isAtTerminal: boolean): Command =>
  ['tf', 'heal', 'undo', runId].concat(isAtTerminal ? [] : '--yes');

/** Groups the tasks that ask for the same change. Many errors can call for one registration, for example. */
export const groupRepeats = (tasks: readonly Task[]) =>
  [...groupBy(tasks, ({ action }) => kindOf(action).describe(action)).values()] as [Task, ...Task[]][];

async function backUpState({ cache, states }: Run): Promise<Backup> {
  const state = await cache.state();
  return { bytes: await states.encrypt(state), lineage: state.serial > 0 ? state.lineage : undefined };
}

async function toChange(run: Run, { action, repair }: Task, plan: Plan | undefined): Promise<Change> {
  const kind = kindOf(action);
  const identity = kind.inAzure && valueOf(await (await run.cache.azure(addressOf(action))).identity());
  const beside = run.repairQueue
    .where(({ describeAftermath }) => kind.inState && describeAftermath)
    .filter((other) => addressOf(other.action) === addressOf(action));
  return {
    playbook: repair.finding.playbook,
    summary: kind.describe(action),
    action: kind.schema.parse(action),
    status: 'intended',
    at: run.clock.timestamp(),
    identity: identity?.description,
    undo: printUndo(run, action),
    stays: beside.map((other) => kindOf(other.action).describeAftermath?.(other.action, plan)).find(Boolean),
  };
}
