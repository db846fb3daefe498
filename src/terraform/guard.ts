import { type ChildProcess, spawn, type StdioOptions } from 'node:child_process';

// In terraform's process group, the guard gets each signal that the group gets, and so knows whether terraform has had one.
// Such a signal also ends `read`. The pipes are non-blocking, so `cat` fails while they are empty and succeeds only at their end.
const GUARD_TERRAFORM = `
trap '' HUP
trap 'told=1 woken=1' INT TERM
interrupt() { [ -n "$told" ] || kill -s INT -- "$1"; told=1; }
while woken=; read -r word || [ -n "$woken" ]; do
  case $word in told) told=1 ;; interrupt) interrupt "$1" ;; esac
done
interrupt "$1"
trap '' INT TERM
until cat <&3; do sleep 0.1; done &
until cat <&4; do sleep 0.1; done
wait`;

const GUARD_FILE = 'read -r word; rm -rf -- "$1"';

/** `timeout` and service managers signal tf first, and the rest of its group a moment later. */
const WAIT_FOR_GROUP = 200;

export interface Guard {
  /** Interrupts terraform, unless a signal to its process group has done so. */
  interrupt(): void;
  /** Terraform has had its one interrupt, or must get none. */
  sendNoInterrupt(): void;
  dismiss(): void;
}

/**
 * Outlives a SIGKILL to tf. It then interrupts terraform once and drains its output, without which
 * terraform would die of SIGPIPE with the lock held and state unsaved.
 */
export function guardTerraform(child: ChildProcess, isDetached: boolean): Guard {
  const pipes = [child.stdout, child.stderr].filter((pipe) => pipe !== null);
  const script =
    pipes.length === 2 ? GUARD_TERRAFORM : `exec 4</dev/null${pipes.length ? '' : ' 3</dev/null'}${GUARD_TERRAFORM}`;
  const stdio: StdioOptions = ['pipe', 'ignore', 'ignore', ...pipes];
  const guard = startGuard(script, `${isDetached ? '-' : ''}${child.pid}`, stdio, isDetached);
  // The terminal closed before the guard had set its traps.
  guard?.once('exit', (_, signal) => signal === 'SIGHUP' && child.kill('SIGINT'));
  return toGuard(guard);
}

/** Removes a path if tf dies before dismissing the guard. */
export const guardFile = (path: string): Guard =>
  toGuard(startGuard(GUARD_FILE, path, ['pipe', 'ignore', 'ignore'], true));

function startGuard(
  script: string,
  argument: string,
  stdio: StdioOptions,
  detached: boolean,
): ChildProcess | undefined {
  const guard =
    process.platform === 'win32'
      ? undefined
      : spawn('/bin/sh', ['-c', script, 'tf-heal-guard', argument], {
          stdio,
          detached,
          cwd: '/',
          env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
        });
  // An image without a shell loses only this protection.
  guard?.on('error', () => undefined).unref();
  guard?.stdin?.on('error', () => undefined);
  return guard;
}

function toGuard(guard: ChildProcess | undefined): Guard {
  return {
    interrupt: () => void setTimeout(() => guard?.stdin?.write('interrupt\n'), WAIT_FOR_GROUP).unref(),
    sendNoInterrupt: () => void guard?.stdin?.write('told\n'),
    dismiss: () => void guard?.kill('SIGKILL'),
  };
}
