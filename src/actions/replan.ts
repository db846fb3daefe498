import { z } from 'zod';
import type { ActionKind } from './kind.js';

/** Make a new plan, even where terraform would still take the approved file. */
export interface Replan {
  kind: 'replan';
}

export const replan: ActionKind<Replan> = {
  name: 'replan',
  schema: z.object({ kind: z.literal('replan') }),
  risk: 'none',
  phase: 'in-plan',
  describe: () => 'Plan again, and apply the new plan if it does not go beyond the approved plan',
  // The stop says how to plan again.
  commands: () => [],
  isDueWith: () => true,
  inPlan: { needsNewPlan: true },
};
