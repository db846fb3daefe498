import { rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isProcessAlive, listDirectory } from '../support/files.js';

const ADDED_FILE = /^~?tf-heal-\d+-(?:imports|(?:hold|state)_override)\.tf$/;
const SCRATCH = /^tf-heal-(\d+)-scratch-\w{6}$/;

/** The name of a temporary file or folder, with the process that owns it. */
export const temporaryName = (kind: 'imports.tf' | 'hold_override.tf' | 'state_override.tf' | 'scratch-'): string =>
  `tf-heal-${process.pid}-${kind}`;

/** Whether tf added this file to a temporary copy of the configuration. */
export const isTemporary = (name: string): boolean => ADDED_FILE.test(name);

/** Removes the scratch folders of runs that crashed, since they hold state and plans. */
export function removeAbandonedScratch(): void {
  for (const name of listDirectory(tmpdir())) {
    const [pid, path] = [Number(SCRATCH.exec(name)?.[1]), join(tmpdir(), name)];
    if (!pid) continue;
    try {
      // Containers hand out the same few process ids, so an older folder with ours is from an earlier run.
      const isInUse = pid === process.pid ? statSync(path).mtimeMs >= performance.timeOrigin : isProcessAlive(pid);
      if (!isInUse) rmSync(path, { recursive: true });
    } catch {
      // It is another user's, or another run has just removed it.
    }
  }
}
