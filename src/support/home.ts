import { devNull, homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** Where the journal and state backups live. */
export function findHome(env: NodeJS.ProcessEnv): string {
  if (env.TF_HEAL_DIR) return resolve(env.TF_HEAL_DIR);
  if (env.XDG_STATE_HOME) return join(env.XDG_STATE_HOME, 'tf-heal');
  if (process.platform === 'win32')
    return join(env.LOCALAPPDATA ?? join(findUserHome(), 'AppData', 'Local'), 'tf-heal');
  if (process.platform === 'darwin') return join(findUserHome(), 'Library', 'Application Support', 'tf-heal');
  return join(findUserHome(), '.local', 'state', 'tf-heal');
}

/**
 * A container's user may have neither HOME nor an entry in passwd. Backups of state belong in no shared folder, so this
 * then names one that cannot be made: waits go ahead, and a repair that must be journalled stops.
 */
function findUserHome(): string {
  const nowhere = join(devNull, 'HOME-is-not-set');
  try {
    return homedir() || nowhere;
  } catch {
    return nowhere;
  }
}
