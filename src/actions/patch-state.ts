import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { ActionKind } from './kind.js';
import { NO_BACKUP, text } from './shared.js';

/** Set one attribute in state. The value is journalled, so it must be no secret. */
export interface PatchState {
  kind: 'patch-state';
  address: string;
  id: string;
  attribute: string;
  /** State wraps a value of no fixed type with its type. */
  value: z.core.util.JSONType;
}

export const patchState: ActionKind<PatchState> = {
  name: 'patch-state',
  schema: z.object({
    kind: z.literal('patch-state'),
    address: text,
    id: text,
    attribute: text,
    value: z.json(),
  }),
  risk: 'state',
  phase: 'before-plan',
  describe: ({ address, attribute, value }) => `Set ${attribute} of ${address} to ${JSON.stringify(value)} in state`,
  describeUndo: ({ address, attribute }) => `Restore the earlier value of ${attribute} of ${address} in state`,
  commands: () => [],
  target: ({ id }) => id,
  inState: {
    edit({ address, attribute, value }, draft) {
      draft.setAttribute(address, attribute, value);
      return [{ kind: 'patched', address, attribute }];
    },
    objectId: async ({ address, id }, readBackup) => (await readBackup())?.get(address)?.id ?? id,
    async undo({ address: original, attribute, value }, { draft, address, readBackup }) {
      if (!isDeepStrictEqual(draft.get(address)?.attributes[attribute], value)) return 'superseded';
      const backup = await readBackup();
      if (!backup) throw new Error(NO_BACKUP);
      // An instance that the backup lacks came with an import, whose own undo removes it.
      const before = backup.get(original);
      if (!before) return 'superseded';
      draft.setAttribute(address, attribute, before.attributes[attribute]);
      return 'undone';
    },
  },
};
