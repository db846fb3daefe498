import { existsSync } from 'node:fs';
import { UserError } from '../support/errors.js';
import { toWindowsWords } from '../support/windows-line.js';

/** Cmd.exe reads 8,191 characters, its own name included. */
const LONGEST_LINE = 8000;

/** What to spawn. */
export interface Start {
  program: string;
  args: readonly string[];
  argv0?: string;
  windowsVerbatimArguments?: boolean;
}

interface Machine {
  platform: NodeJS.Platform;
  env: NodeJS.ProcessEnv;
  execPath: string;
  cwd(): string;
}

/**
 * How to start terraform. On Windows, Node's own children are killed when it dies, but their children are not. So a
 * command that holds the lock is started by cmd.exe: it still gets Ctrl-C, and it outlives tf to save and unlock.
 */
export function chooseStart(
  binary: string,
  args: readonly string[],
  { holdsLock }: { holdsLock: boolean },
  machine: Machine = process,
): Start {
  if (machine.platform !== 'win32') return { program: binary, args };
  const isBatch = /\.(?:cmd|bat)$/i.test(binary);
  // The only other thing that tf wraps is setup-terraform's script.
  if (!isBatch && !/\.(?:exe|com)$/i.test(binary)) return { program: machine.execPath, args: [binary, ...args] };
  if (!isBatch && !holdsLock) return { program: binary, args };

  const line = [`"${binary}"`, ...toWindowsWords(args)].join(' ');
  // A batch file that uses CALL expands its arguments a second time.
  const hasPercent = isBatch && args.some((word) => word.includes('%'));
  const obstacle = hasPercent ? 'may change an argument that has a %' : findObstacle(line, machine.cwd());
  if (obstacle && !isBatch) return { program: binary, args };
  if (obstacle)
    throw new UserError(`cannot run ${binary}: cmd.exe ${obstacle}. Set TF_HEAL_BINARY to the real .exe.`, 126);
  return {
    program: `${machine.env.SystemRoot ?? 'C:\\Windows'}\\System32\\cmd.exe`,
    args: ['/d', '/v:off', '/s', '/c', `"${line}"`],
    windowsVerbatimArguments: true,
  };
}

/**
 * A terminal that closes sends SIGHUP to the whole process group, and that kills terraform and its providers with the
 * lock held. Node cannot start a program with a signal ignored, but a shell can. Called `sh`, it reads no start-up file.
 */
export function ignoreHangUp({ program, args }: Start, shell: string): Start {
  return { program: shell, argv0: 'sh', args: ['-c', 'trap "" HUP; exec "$@"', 'tf', program, ...args] };
}

/** A shell that passes every variable on. Debian's `sh` drops one with a name such as `TF_VAR_my-name`. */
export function findShell(env: NodeJS.ProcessEnv): string | undefined {
  const shell = Object.keys(env).every((name) => /^[a-z_]\w*$/i.test(name)) ? '/bin/sh' : '/bin/bash';
  return existsSync(shell) ? shell : undefined;
}

function findObstacle(line: string, directory: string): string | undefined {
  if (directory.startsWith('\\\\')) return 'cannot work in a network folder that has no drive letter';
  if (/[\x00-\x08\x0a-\x1f]/.test(line)) return 'cannot pass a line break';
  return line.length > LONGEST_LINE ? 'cannot pass so long a line' : undefined;
}
