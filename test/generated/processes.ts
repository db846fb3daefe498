import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync, readlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const TIMEOUT = 60_000;

/** Runs a program to its end or its time-out. Output goes to a file, so no orphan can hold a pipe open. */
export async function run(program, args, { cwd, env, outputFile, onStart = undefined }) {
  const output = openSync(outputFile, 'w');
  const stdio = ['ignore', output, output];
  const child = spawn(program, args, { cwd, env, stdio, timeout: TIMEOUT, killSignal: 'SIGKILL' });
  closeSync(output);
  onStart?.(child.pid);
  const [code, signal] = await once(child, 'exit');
  return { code, signal, timedOut: child.killed, output: readFileSync(outputFile, 'utf8') };
}

/** Waits for a process that its parent may have left behind, and kills it at the time-out. Says if it ended itself. */
export async function waitForEnd(pid, root) {
  for (const deadline = Date.now() + TIMEOUT; isRunning(pid, root); await sleep(10)) {
    if (Date.now() < deadline) continue;
    process.kill(pid, 'SIGKILL');
    return false;
  }
  return true;
}

function isRunning(pid, root) {
  try {
    process.kill(pid, 0);
    // A busy machine soon gives the id to another process. An orphan that nobody reaps has no directory.
    return process.platform !== 'linux' || readlinkSync(`/proc/${pid}/cwd`).startsWith(root);
  } catch {
    return false;
  }
}
