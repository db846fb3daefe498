import { kindOf } from '../../../actions/index.js';
import type { BackendTools } from '../../../actions/kind.js';
import type { Task } from '../../../actions/plan-context.js';
import { MINUTE } from '../../../support/duration.js';
import { messageOf } from '../../../support/errors.js';
import { Stop } from '../../../support/stop.js';
import type { WritePorts } from '../../ports/ports.js';
import type { Run } from '../../run/run.js';
import { journalFirst } from './journal-first.js';

const PATIENCE = 2 * MINUTE;

/** Makes the changes in the order in which they were agreed. */
export async function changeBackend(run: Run, ports: WritePorts, tasks: readonly Task[]): Promise<void> {
  const { repairQueue, journal, cache, states, settings, history, ui } = run;
  for (const [index, task] of tasks.entries()) {
    const { action, repair } = task;
    const tools: BackendTools = {
      ...{ backend: ports.backend, states },
      keepTrying: (work) => keepTrying(run, work, settings.tuning[repair.finding.playbook]?.patience ?? PATIENCE),
      backupPath: (name) => journal.store.backupPath(journal.record.id, name),
    };
    // The lock's holder may have written since the last pull, and the backup must have that write.
    cache.invalidate('state-write');
    const intended = await journalFirst(run, [task]);
    try {
      const isDone = (await kindOf(action).inBackend?.perform(action, tools)) === 'done';
      if (isDone) journal.confirm(intended);
      else journal.withdraw(intended);
      const { stoppedRun } = repair;
      if (stoppedRun && isDone) history.record([{ kind: 'lock-released', stoppedRun }]);
      else if (stoppedRun)
        ui.note('That lock is no longer held, so tf released nothing. It leaves any newer lock alone.');
    } catch (error) {
      if (error instanceof Stop) throw error;
      throw new Stop({
        code: 'repair-failed',
        reason: `The repair failed in the backend: ${messageOf(error)}`,
        next: 'Make the repair by hand, with an identity that has the permission.',
        commands: tasks.slice(index).flatMap((left) => kindOf(left.action).commands(left.action)),
      });
    } finally {
      cache.invalidate('state-write');
    }
    repairQueue.finish([task]);
  }
}

/** Repeats the work until it succeeds, throws a `Stop` or runs out of time. It ends as the last try did. */
async function keepTrying({ clock, cancellation }: Run, work: () => Promise<unknown>, patience: number) {
  let latest: Promise<unknown> | undefined;
  const hasEnded = () => (latest = work()).then(() => true).catch((error) => error instanceof Stop);
  await clock.poll(hasEnded, patience, cancellation.signal);
  if (!latest) cancellation.throwIfCancelled();
  await latest;
}
