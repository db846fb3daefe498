import { z } from 'zod';
import type { ActionKind, BackendTools } from './kind.js';
import { text } from './shared.js';

export interface ReleaseLock {
  kind: 'release-lock';
  id: string;
}

export const LOCK_ID = text.regex(/^\w[\w-]*$/);

export const releaseLock: ActionKind<ReleaseLock> = {
  name: 'release-lock',
  schema: z.object({ kind: z.literal('release-lock'), id: LOCK_ID }),
  risk: 'state',
  phase: 'backend',
  isAllowedUnderPlan: true,
  describe: ({ id }) => `Release the state lock ${id}`,
  commands: ({ id }) => [['terraform', 'force-unlock', id]],
  inBackend: { perform: ({ id }, { backend }) => releaseIfHeld(id, backend) },
};

/** Some backends release whichever lock they have, whatever the id. */
export async function releaseIfHeld(id: string, backend: BackendTools['backend']): Promise<'done' | 'superseded'> {
  const sight = await backend.look();
  if (sight.status === 'unknown') throw new Error(sight.reason);
  if (sight.value.lock?.id !== id) return 'superseded';
  await backend.unlock(id);
  return 'done';
}
