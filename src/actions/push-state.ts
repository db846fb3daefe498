import { z } from 'zod';
import { messageOf } from '../support/errors.js';
import type { Command } from '../support/shell.js';
import { Stop } from '../support/stop.js';
import type { State } from '../terraform/state.js';
import { nameVersion, saveByHand } from '../terraform/unsaved-state.js';
import type { ActionKind, BackendTools } from './kind.js';
import { LOCK_ID, releaseIfHeld } from './release-lock.js';
import { text } from './shared.js';

/** Save the working directory's `errored.tfstate`, and move it to the backups. */
export interface PushState {
  kind: 'push-state';
  path: string;
  /** The only version of state that it may replace. Absent when the backend already holds what the file does. */
  over?: { lineage: string; serial: number };
  /** The lock of the run that left the file. It keeps queued runs out, so it is released only once state is saved. */
  lock?: string;
}

export const MERGE_BY_HAND = {
  next: "Stop any queued run first, since state lacks some of what errored.tfstate holds. Do not push the file. Compare it with the backend's state, import the resources that only the file has, and then move the file away.",
  commands: [['terraform', 'state', 'pull']] as Command[],
};

/** It has no undo: the state that it replaces lacks what the apply made. */
export const pushState: ActionKind<PushState> = {
  name: 'push-state',
  schema: z.object({
    kind: z.literal('push-state'),
    path: text,
    over: z.object({ lineage: text, serial: z.number() }).optional(),
    lock: LOCK_ID.optional(),
  }),
  risk: 'state',
  phase: 'backend',
  describe({ path, over, lock }) {
    if (!over) return `${lock ? `Release the state lock ${lock}, and move` : 'Move'} ${path} to the backups`;
    return `Push ${path}, ${lock ? `then release the state lock ${lock}, ` : ''}and move the file to the backups`;
  },
  // Any other backend may be empty too.
  commands: ({ lock, over }) => saveByHand({ lock, over: over?.serial ? over : undefined }),
  inBackend: {
    writesState: true,
    async perform(action, tools) {
      const { path, lock } = action;
      const { backend, keepTrying, backupPath } = tools;
      const unsaved = (await backend.readUnsavedState())?.state;
      if (!unsaved) throw new Error(`${path} is gone`);
      await keepTrying(() => push(unsaved, action, tools));
      if (lock) {
        await keepTrying(() => releaseIfHeld(lock, backend)).catch((error: unknown) => {
          throw new Error(`state is saved, but the lock is still held: ${messageOf(error)}`);
        });
      }
      backend.moveUnsavedState(backupPath(`errored-${unsaved.serial}.tfstate`));
      return 'done';
    },
  },
};

async function push(unsaved: State, { over, lock }: PushState, { backend, states }: BackendTools): Promise<void> {
  const current = await states.pullState();
  // A push that seemed to fail may have landed.
  if (current.holdsSameAs(unsaved)) return;
  if (!over || nameVersion(current) !== nameVersion(over)) {
    throw new Stop({ code: 'state-changed', reason: 'Somebody else has just written state.', ...MERGE_BY_HAND });
  }
  const draft = unsaved.toDraft();
  // The file's own serial can be several ahead, and terraform would then let it overwrite a newer write.
  if (current.lineage === unsaved.lineage) draft.follow(current);
  await backend.pushHoldingLock(draft, lock);
}
