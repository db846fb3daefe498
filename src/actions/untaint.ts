import { z } from 'zod';
import type { ActionKind } from './kind.js';
import { firstIdOf, text } from './shared.js';

/** Keep a half-made object, so that terraform updates it and does not replace it. */
export interface Untaint {
  kind: 'untaint';
  address: string;
  id: string;
}

/** tf never undoes it, and only prints the command. Tainting the object again would have the next apply delete it. */
export const untaint: ActionKind<Untaint> = {
  name: 'untaint',
  schema: z.object({ kind: z.literal('untaint'), address: text, id: text }),
  risk: 'state',
  phase: 'before-plan',
  describe: ({ address }) => `Untaint ${address}, refresh it, and update what its create left undone`,
  commands: ({ address }) => [['terraform', 'untaint', address]],
  undoCommands: ({ address }) => [['terraform', 'taint', address]],
  target: firstIdOf,
  inState: {
    // An edit that forces the object's update must stay too. Without that edit, the next plan would show no change.
    staysOnStop: true,
    edit({ address, id }, draft) {
      if (draft.get(address)?.id !== id) throw new Error(`${address} is not ${id} in state`);
      draft.untaint(address);
      return [{ kind: 'untainted', address }];
    },
  },
};
