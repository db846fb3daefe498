import { z } from 'zod';
import { unique } from '../support/values.js';
import { effectiveChanges, findAction, isDestructive, type Plan } from '../terraform/plan.js';
import type { SavedPlan } from '../terraform/saved-plan.js';
import type { ActionKind } from './kind.js';
import { text } from './shared.js';
import type { Task, PlanContext } from './plan-context.js';

/** Apply what these data sources wait for, so that terraform can see whether the assignment must be replaced. */
export interface AvoidChurn {
  kind: 'avoid-churn';
  address: string;
  reads: string[];
}

export const avoidChurn: ActionKind<AvoidChurn> = {
  name: 'avoid-churn',
  schema: z.object({ kind: z.literal('avoid-churn'), address: text, reads: z.array(text) }),
  risk: 'none',
  phase: 'in-plan',
  isOptional: true,
  describe: ({ reads }) => `First apply what ${reads.join(', ')} depends on, then plan the rest again`,
  // Where the upstream diff never goes away, the second of two plain applies would still replace the assignment.
  commands: () => [['tf', 'apply', '--heal-preflight']],
  inPlan: { planPart, conclude },
};

async function planPart(
  tasks: Task<AvoidChurn>[],
  context: PlanContext,
  whole: SavedPlan,
): Promise<SavedPlan | undefined> {
  context.finish(tasks);
  await context.check(whole, 'whole');
  const targets = unique(tasks.flatMap(({ action }) => action.reads));
  const trial = await context.tryPlan({ targets, imports: context.importBlocks() });
  const targeted = trial.result.exitCode === 0 ? await trial.open() : undefined;
  if (targeted && !effectiveChanges(targeted.plan).some(isDestructive) && !context.goesBeyond(targeted, whole))
    return targeted;
  context.note('The upstream change cannot safely be applied first, so the plan is applied as it is.');
  return undefined;
}

function conclude(tasks: Task<AvoidChurn>[], context: PlanContext, applied: Plan): void {
  const addresses = tasks.map(({ action }) => action.address);
  const kept = addresses.filter((address) => findAction(applied, address) === 'no-op');
  const replaced = addresses.filter((address) => findAction(applied, address) === 'replace');
  if (kept.length) context.note('Kept, with no gap in access:', kept);
  if (replaced.length)
    context.note('Replaced, since terraform could not show that the principal stays the same:', replaced);
}
