import { kindOf } from '../../actions/index.js';
import type { Repair } from '../../playbook-api/index.js';
import { Stop } from '../../support/stop.js';
import { groupBy } from '../../support/values.js';
import { actionOf, effectiveChanges } from '../../terraform/plan.js';
import { openPlanContext } from '../execute/plan-context.js';
import type { Writer } from '../execute/writer/writer.js';
import { commandsOf } from '../run/announce.js';
import { toTasks } from '../run/repair-queue.js';
import type { Run } from '../run/run.js';

/** For `plan`, which never applies. If a repair needs a first apply, this keeps the plan of that apply, and stops. */
export async function stopAtFirstStep(run: Run, writer: Writer, repairs: readonly Repair[]): Promise<void> {
  const { settings, journal, invocation, planning, directory } = run;
  const { planOut } = settings;
  for (const [{ inPlan }, tasks] of groupBy(toTasks(repairs), ({ action }) => kindOf(action))) {
    const firstStep = await inPlan?.planFirstStep?.(tasks, openPlanContext(run, writer));
    if (!firstStep) continue;
    // A plan file holds decrypted state. So if state is encrypted, the file is kept only on request.
    const inJournal = journal.store.backupPath(journal.record.id, 'first-step.tfplan');
    const path = planOut ?? (directory.mayEncryptState() ? undefined : inJournal);
    if (path) planning.keepPlan(firstStep, path);
    const targets = (firstStep.request.targets ?? []).map((target) => `-target=${target}`);
    journal.save();
    throw new Stop({
      code: 'two-applies',
      reason: 'This change takes two applies, and tf applies nothing during a plan.',
      details: [
        ...effectiveChanges(firstStep.plan).map((change) => `first step: ${actionOf(change)} ${change.address}`),
        ...(path && !planOut ? [`Its plan is kept on this machine, as ${path}.`] : []),
      ],
      next: 'Review and apply the first step, then plan the rest.',
      commands: [
        // The journal may be thrown away with the agent, so the commands name only a file that was asked for.
        ...(planOut ? [['terraform', 'show', planOut]] : []),
        ['terraform', 'apply', ...(planOut ? [planOut] : targets)],
        ['tf', 'plan', ...invocation.pick('out')],
      ],
      byHand: [{ commands: repairs.flatMap(commandsOf) }],
      needsApproval: true,
    });
  }
}
