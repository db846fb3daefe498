import { WATCHED_TYPES } from '../../playbooks/shared/launcher-hints.js';
import type { Capture } from '../terraform/capture.js';
import type { Execution } from '../terraform/run.js';
import { runUserCommand } from '../terraform/user-command.js';
import type { Launch } from './launch.js';
import type { OpenedWatcher } from './slow-create-watcher.js';

const STILL_CREATING = ': Still creating... [';
// From 30 s on: `[30s elapsed]`, `[00m30s elapsed]`, `[1m0s elapsed]`.
const SLOW = /^(?:(?:00m)?[3-5]\ds|0*[1-9]\d*[mh]\w*) elapsed/;

/** Runs the user's command. Nothing more is loaded unless a create that the playbooks watch has taken 30 s. */
export async function runWatched(launch: Launch): Promise<Execution> {
  if (launch.line.subcommand !== 'apply') return runUserCommand(launch);
  const ended = new AbortController();
  let watcher: Promise<OpenedWatcher> | undefined;
  const onOutput = whenCreateIsSlow((stdout) => {
    watcher ??= import('./slow-create-watcher.js').then(({ openSlowCreateWatcher }) =>
      openSlowCreateWatcher(launch, ended.signal),
    );
    // It is only a hint, so no fault in it may reach the apply.
    watcher.then((opened) => opened.look(stdout)).catch(() => undefined);
  });
  const run = await runUserCommand({ ...launch, onOutput });
  if (watcher) ended.abort();
  return run;
}

/** Calls back once for each such create. A line that is cut between two chunks comes again in ten seconds. */
export function whenCreateIsSlow(notify: (stdout: Capture) => void): (chunk: Buffer, stdout: Capture) => void {
  const seen = new Set<string>();
  return (chunk, stdout) => {
    if (!chunk.includes(STILL_CREATING)) return;
    const before = seen.size;
    for (const line of chunk.toString().split('\n')) {
      const [head = '', tail = ''] = line.split(STILL_CREATING);
      if (SLOW.test(tail) && WATCHED_TYPES.some((type) => head.includes(`${type}.`))) seen.add(head);
    }
    if (seen.size > before) notify(stdout);
  };
}
