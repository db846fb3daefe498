// Sometimes tf runs the user's own command again, and not a plan of its own: for a command that applies nothing, for an
// apply that never began, and where tf cannot save a plan. These are the checks for that path.
import { parseAddress } from '../../support/address.js';
import { Stop } from '../../support/stop.js';
import type { Plan } from '../../terraform/plan.js';
import type { Run } from '../run/run.js';
import { requireUneditedFiles } from './check-plan.js';
import { judgePlan } from './judge-plan.js';
import { requireUnchangedPlanFile } from './plan-file.js';
import { explainViolations } from './violations.js';

const CHECKED = Symbol('checked');

/** Leave to run the user's command again. Only `checkCommand` can give it. */
export interface CheckedCommand {
  readonly [CHECKED]: true;
  /** If set, terraform must ask before it applies. It gets a yes only if this finds nothing in its plan. */
  readonly findReasonToStop?: (printed: Plan | undefined) => Promise<Stop | undefined>;
}

/** Call before any repair is made. It stops if the command would not mean the same a second time. */
export function requireRepeatable(run: Run): void {
  const { invocation, history, planning, approval } = run;
  const details = invocation.values('replace').filter((address) => history.of(address).isCreated);
  if (details.length) {
    const reason = 'Running the command again could replace these a second time, and tf cannot save a plan here.';
    const next = 'Run it again yourself, without the replacements that are done.';
    throw new Stop({ code: 'cannot-repeat', reason, details, next, needsApproval: true });
  }
  if (invocation.values('state-out').length && history.hasBegunApplying) {
    const reason = 'What this run did is in the -state-out file, which the same command would not read.';
    throw new Stop({ code: 'cannot-repeat', reason, next: 'Run it again yourself, with that file as -state.' });
  }
  if (mustCheckPrintedPlan(run) && invocation.isOn('json')) {
    const reason = 'tf cannot save a plan here, and under -json it cannot check one before it is applied.';
    throw new Stop({ code: 'cannot-repeat', reason, next: 'Run it again yourself.', needsApproval: true });
  }
  if (history.attempts === 1) return;
  planning.requireRepeatable();
  if (invocation.applies && approval.kind === 'saved') requireUnchangedPlanFile(run);
  if (invocation.applies && approval.kind === 'automatic') requireUneditedFiles(run);
}

/** Call just before the command is run again. */
export async function checkCommand(run: Run): Promise<CheckedCommand> {
  if (mustCheckPrintedPlan(run)) return { [CHECKED]: true, findReasonToStop: (printed) => judgePrinted(run, printed) };
  await requireNothingTwice(run);
  return { [CHECKED]: true };
}

/** `-auto-approve` covers the first plan only. After that plan, or after a wait for the lock, the next is checked. */
const mustCheckPrintedPlan = ({ invocation, approval, lockWait }: Run): boolean =>
  invocation.applies && approval.kind === 'automatic' && (approval.hasBounds || lockWait.isOpen);

/** tf will see no plan of this rerun, so it checks the failed changes themselves: none may make a second object. */
async function requireNothingTwice(run: Run): Promise<void> {
  const failed = run.history
    .where(({ failure }) => failure)
    .map((address) => {
      const { sent, operation = '' } = run.history.of(address).failure ?? {};
      return sent ?? { address, ...parseAddress(address), change: { actions: [operation] } };
    });
  const violations = await judgePlan(run, { plan: { isPrinted: true, resource_changes: failed } }, 'targeted');
  const twice = violations.filter(({ rule }) => rule === 'nothing-twice');
  if (twice.length) throw new Stop(explainViolations(twice));
}

async function judgePrinted(run: Run, plan: Plan | undefined): Promise<Stop | undefined> {
  if (!plan) {
    const reason = 'tf cannot read the plan that terraform printed.';
    return new Stop({ code: 'cannot-repeat', reason, next: 'Run it again yourself.' });
  }
  try {
    await run.lockWait.end(plan);
  } catch (error) {
    if (error instanceof Stop) return error;
    throw error;
  }
  const violations = await judgePlan(run, { plan }, 'whole');
  return violations.length ? new Stop(explainViolations(violations)) : undefined;
}
