import { z } from 'zod';
import { Stop } from '../support/stop.js';
import type { ActionKind } from './kind.js';
import { firstIdOf, NO_BACKUP, text } from './shared.js';

/** `terraform state rm` of one instance. */
export interface Forget {
  kind: 'forget';
  address: string;
  id: string;
}

export const forget: ActionKind<Forget> = {
  name: 'forget',
  schema: z.object({ kind: z.literal('forget'), address: text, id: text }),
  risk: 'state',
  phase: 'before-plan',
  isAllowedUnderPlan: true,
  describe: ({ address }) => `Remove ${address} from state`,
  describeUndo: ({ address }) => `Put ${address} back into state`,
  commands: ({ address }) => [['terraform', 'state', 'rm', address]],
  target: firstIdOf,
  inState: {
    edit({ address }, draft) {
      // An address without a key would remove every instance.
      if (!draft.get(address)) {
        const reason = `${address} is not an instance in state.`;
        throw new Stop({ code: 'repair-failed', reason, next: 'Run the command again.' });
      }
      draft.remove(address);
      return [{ kind: 'forgot', address }];
    },
    write: (actions, terraform) => terraform.removeFromState(actions.map(({ address }) => address)),
    async undo({ address, id }, { draft, readBackup }) {
      if (draft.get(address) || draft.findOwners(id).length) return 'superseded';
      const backup = await readBackup();
      if (!backup || !draft.copyFrom(backup, address)) throw new Error(NO_BACKUP);
      return 'undone';
    },
  },
};
