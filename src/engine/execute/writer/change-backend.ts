import { kindOf } from '../../../actions/index.js';
import type { BackendTools } from '../../../actions/kind.js';
import { MINUTE } from '../../../support/duration.js';
import { messageOf } from '../../../support/errors.js';
import { Stop } from '../../../support/stop.js';
import type { Uses } from '../../parts.js';

const PATIENCE = 2 * MINUTE;

/** Makes the changes to the backend itself, each after the journal has it. No plan can be made before them. */
export class BackendChanges {
  constructor(
    private readonly uses: Uses<
      'settings' | 'states' | 'backend' | 'clock' | 'journal' | 'ledger' | 'agenda' | 'cancellation' | 'changes'
    >,
  ) {}

  /** In the order in which they were agreed. */
  async make(): Promise<void> {
    const { agenda, changes, journal, ledger } = this.uses;
    const tasks = agenda.where(({ inBackend }) => inBackend);
    for (const [index, task] of tasks.entries()) {
      const { action, repair } = task;
      ledger.append([{ kind: 'state-written' }]);
      const intended = await changes.intend([task]);
      try {
        const result = await kindOf(action).inBackend?.perform(action, this.#lendTools(repair.finding.playbook));
        if (result === 'done') journal.confirm(intended);
        else journal.withdraw(intended);
      } catch (error) {
        if (error instanceof Stop) throw error;
        throw new Stop({
          code: 'repair-failed',
          reason: `The backend did not take the repair: ${messageOf(error)}`,
          next: 'Make the repair by hand, as someone who may.',
          commands: tasks.slice(index).flatMap((left) => kindOf(left.action).commands(left.action)),
        });
      } finally {
        ledger.append([{ kind: 'state-written' }]);
      }
      agenda.finish([task]);
    }
  }

  #lendTools(playbook: string): BackendTools {
    const { backend, states, journal, settings } = this.uses;
    return {
      backend,
      states,
      keepTrying: (work) => this.#keepTrying(work, settings.tuning[playbook]?.patience ?? PATIENCE),
      backupPath: (name) => journal.store.backupPath(journal.record.id, name),
    };
  }

  async #keepTrying(work: () => Promise<unknown>, patience: number): Promise<void> {
    const { clock, cancellation } = this.uses;
    let latest: Promise<unknown> | undefined;
    const hasEnded = () =>
      (latest = work()).then(
        () => true,
        (error) => error instanceof Stop,
      );
    await clock.poll(hasEnded, patience, cancellation.signal);
    if (!latest) cancellation.throwIfCancelled();
    await latest;
  }
}
