import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { Stop } from '../support/stop.js';
import { unique } from '../support/values.js';
import { effectiveChanges, findAction } from '../terraform/plan.js';
import type { SavedPlan } from '../terraform/saved-plan.js';
import type { StateDraft } from '../terraform/state.js';
import type { ActionKind } from './kind.js';
import { text } from './shared.js';
import type { Placeholder, Task, PlanContext } from './plan-context.js';

/** Apply these resources, and what they depend on, before the rest. */
export interface ApplyFirst {
  kind: 'apply-first';
  targets: string[];
}

export const applyFirst: ActionKind<ApplyFirst> = {
  name: 'apply-first',
  schema: z.object({ kind: z.literal('apply-first'), targets: z.array(text) }),
  risk: 'none',
  phase: 'in-plan',
  describe: ({ targets }) => `Apply ${targets.join(', ')} first, then the rest`,
  commands: ({ targets }) => [
    ['terraform', 'apply', ...targets.map((target) => `-target=${target}`)],
    ['terraform', 'apply'],
  ],
  inPlan: { planFirstStep, addPlaceholders },
};

/** The provider keeps the ids of an identity that state has, even when it plans to change that identity's type. */
function addPlaceholders({ targets }: ApplyFirst, copy: StateDraft): Placeholder[] {
  return targets.flatMap((address) => {
    const before = copy.get(address)?.attributes.identity;
    if (!Array.isArray(before)) return [];
    const [identity = { type: '' }] = before as Record<string, unknown>[];
    if (identity.principal_id) return [];
    const fields = { principal_id: makePlaceholder(), tenant_id: makePlaceholder() };
    copy.setAttribute(address, 'identity', [{ ...identity, ...fields }]);
    return { address, attribute: 'identity', before, fields };
  });
}

/** A valid GUID, and plainly none that Azure gave. */
const makePlaceholder = () => `aaaaaaaa-0000-4000-8000-${randomBytes(6).toString('hex')}`;

async function planFirstStep(tasks: Task<ApplyFirst>[], context: PlanContext): Promise<SavedPlan | undefined> {
  // After a first step that failed half way, only the rest of it is due.
  const targets = unique(tasks.flatMap(({ action }) => action.targets)).filter((target) => !context.isFinished(target));
  if (targets.length === 0) return undefined;
  const whole = await context.currentPlan();
  if (whole) context.keepReplacements(whole);
  const { result } = await context.tryPlan({ targets, refresh: true });
  if (result.exitCode !== 0) {
    result.showErrors();
    throw new Stop({
      code: 'two-applies',
      reason: `Even ${targets.join(', ')} alone cannot be planned. A root output that reads the new value can cause this.`,
      next: 'Wrap that expression in try(…, null), and run the command again.',
    });
  }
  const targeted = await context.plan({ targets, refresh: true });
  // A target pulls in what it depends on, which can reach past the user's own targets.
  const details = [
    ...targets
      .filter((target) => findAction(targeted.plan, target) !== 'update')
      .map((target) => `${target} would not be updated in place`),
    ...effectiveChanges(targeted.plan)
      .filter((change) => !whole || !findAction(whole, change.address))
      .map(({ address }) => `${address} is not part of what the command was asked to do`),
  ];
  if (details.length === 0) return targeted;
  throw new Stop({
    code: 'two-applies',
    reason: 'The first of the two applies would change more than it needs to.',
    details,
    next: 'Apply the two steps yourself, and read each plan first:',
    commands: applyFirst.commands({ kind: 'apply-first', targets }),
  });
}
