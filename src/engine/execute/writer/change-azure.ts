import { addressOf, kindOf } from '../../../actions/index.js';
import type { Task } from '../../../actions/plan-context.js';
import { type AzureError, describeAzureError } from '../../../azure/lookup.js';
import { Stop } from '../../../support/stop.js';
import type { WritePorts } from '../../ports/ports.js';
import type { Run } from '../../run/run.js';
import { groupRepeats, journalFirst } from './journal-first.js';

export async function changeAzure(run: Run, ports: WritePorts, tasks: readonly Task[]): Promise<void> {
  const { repairQueue, limits, cancellation, journal, cache, clock } = run;
  for (const same of groupRepeats(tasks)) {
    const [task] = same;
    const { action } = task;
    repairQueue.finish(same);
    const { connection } = await ports.azure.find(addressOf(action));
    const changes = await journalFirst(run, [task]);
    cache.invalidate('azure-change');
    const timeUp = clock.timeout(Math.max(limits.timeLeft, limits.azurePatience));
    try {
      await kindOf(action).inAzure?.perform(action, connection, AbortSignal.any([cancellation.signal, timeUp]));
    } catch (error) {
      // Only these answers show that nothing was changed. After any other, the entry stays, so that it is undone.
      if ([400, 401, 403].includes((error as AzureError).statusCode ?? 0)) journal.withdraw(changes);
      cancellation.throwIfCancelled();
      throw new Stop({
        code: 'repair-failed',
        reason: `The repair failed in Azure: ${describeAzureError(error)}`,
        details: changes.map(({ summary }) => summary),
        next: 'Make the repair by hand, with an identity that has the permission.',
        commands: kindOf(action).commands(action),
        addresses: same.map(({ repair }) => repair.finding.address),
      });
    }
    journal.confirm(changes);
  }
}
