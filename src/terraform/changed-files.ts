import { statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { listDirectory, readText } from '../support/files.js';
import type { Call } from './tracer.js';

/** What terraform, git and a pipeline write beside the configuration during any run. */
export const WRITTEN_ANYWAY = /^\.(?:terraform|git$)|\.tfstate|\.log$/;
/** A line of terraform's progress or of its error, as in a file into which the run's own output goes. */
const OWN_OUTPUT =
  /^(?:\p{Cc}\[\d+m)*\w+\.\S+: (?:Creating|Modifying|Destroying)\.\.\.|^\S* +(?:\S* +)?with \w+\.\S+,$|^\{"@level":/mu;

/**
 * A file that this call may read, and that was written since the run began. Where the source shows only the beginning
 * of the path, that is any file in or below its folder.
 */
export function findChangedFile({ path }: Call): string | undefined {
  if (!path) return undefined;
  return findWritten(path.isWhole ? path.text : dirname(path.text), new Set());
}

function findWritten(path: string, visited: Set<number>): string | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats || visited.has(stats.ino)) return undefined;
  visited.add(stats.ino);
  const names = stats.isDirectory() ? listDirectory(path) : [];
  // A file that was moved here keeps its modification time, but not its change time. A folder's shows a deleted file.
  const isWritten = stats.ctimeMs > performance.timeOrigin && stats.ctimeMs <= Date.now() + 1;
  const isInFolder = visited.size > 1;
  if (isWritten && !names.some((name) => WRITTEN_ANYWAY.test(name)) && !(isInFolder && OWN_OUTPUT.test(readText(path))))
    return path;
  for (const name of names.filter((entry) => !WRITTEN_ANYWAY.test(entry))) {
    const written = findWritten(join(path, name), visited);
    if (written) return written;
  }
  return undefined;
}
