import { type Action, kindOf } from '../../../actions/index.js';
import type { ActionKind } from '../../../actions/kind.js';
import type { Task } from '../../../actions/plan-context.js';
import type { Change, RunRecord } from '../../../journal/record.js';
import { groupBy } from '../../../support/values.js';
import type { SavedPlan } from '../../../terraform/saved-plan.js';
import type { CheckedCommand } from '../../approval/check-command.js';
import type { CheckedPlan } from '../../approval/check-plan.js';
import type { WritePorts } from '../../ports/ports.js';
import type { Run } from '../../run/run.js';
import { applyPlan, rerunCommand } from './apply.js';
import { changeAzure } from './change-azure.js';
import { changeBackend } from './change-backend.js';
import { editState } from './edit-state.js';
import { Undo, type UndoOutcome } from './undo.js';

type KindTest = (kind: ActionKind<Action>) => unknown;

/**
 * Makes every change to state, the backend and Azure: nothing else has the ports for it. It journals each repair before
 * it makes it, and invalidates the cache itself.
 */
export class Writer {
  readonly #run: Run;
  readonly #ports: WritePorts;
  readonly #undo: Undo;
  /** If set, it applies nothing, and makes only the kinds of change that pass this test. */
  readonly #only: KindTest | undefined;

  constructor(run: Run, ports: WritePorts, only?: KindTest) {
    [this.#run, this.#ports, this.#only] = [run, ports, only];
    this.#undo = new Undo(run, ports);
  }

  /** A writer for a run that must change nothing, except for the kinds of change that pass the test. */
  restrict(run: Run, only: KindTest): Writer {
    return new Writer(run, this.#ports, only);
  }

  /** Installs what the queued repairs need in the working directory. That is no change to state or Azure. */
  async install(): Promise<void> {
    const { repairQueue, directory, cancellation, cache } = this.#run;
    const tasks = repairQueue.where(({ inDirectory }) => inDirectory);
    repairQueue.finish(tasks);
    for (const [{ inDirectory }, [task]] of groupBy(tasks, ({ action }) => kindOf(action))) {
      if (task) await inDirectory?.(task.action, this.#ports.terraform).finally(() => cancellation.throwIfCancelled());
      directory.noteInstalled();
      cache.invalidate('wait');
    }
  }

  /** Makes the queued changes to the lock, and to state as a whole. */
  async changeBackend(): Promise<void> {
    const tasks = this.#run.repairQueue.where(({ inBackend }) => inBackend);
    await changeBackend(this.#run, this.#portsFor(tasks), tasks);
  }

  async changeAzure(tasks: readonly Task[]): Promise<void> {
    await changeAzure(this.#run, this.#portsFor(tasks), tasks);
  }

  /** Makes all the edits in one write. Imported objects are copied from the state inside `preview`. */
  async editState(tasks: readonly Task[], preview?: SavedPlan): Promise<void> {
    await editState(this.#run, this.#portsFor(tasks), tasks, preview);
  }

  /** Makes the repairs that waited for this plan, and applies it. It throws a `Failure` if terraform fails. */
  async apply(checked: CheckedPlan): Promise<void> {
    await applyPlan(this.#run, this.#portsFor('terraform'), checked);
  }

  /** Runs the user's own command again, and gives its exit code. It throws a `Failure` if terraform fails. */
  async rerun(checked: CheckedCommand): Promise<number> {
    return rerunCommand(this.#run, this.#portsFor('terraform'), checked);
  }

  /** Undoes journalled changes, newest first, and notes in each how that went. A preview writes nothing. */
  undo(record: RunRecord, changes: readonly Change[], { isPreview = false } = {}): Promise<UndoOutcome[]> {
    return this.#undo.putBack(record, changes, isPreview);
  }

  #portsFor(work: readonly Task[] | 'terraform'): WritePorts {
    const only = this.#only;
    if (!only || (work !== 'terraform' && work.every(({ action }) => only(kindOf(action))))) return this.#ports;
    throw new Error('a plan for review changes nothing');
  }
}
