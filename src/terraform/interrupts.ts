import type { ChildProcess } from 'node:child_process';
import { closeSync, constants, fstatSync, openSync } from 'node:fs';
import type { Writable } from 'node:stream';
import { isatty } from 'node:tty';
import type { Guard } from './guard.js';
import { findShell } from './start.js';

/** `closed`: nobody reads tf's output any more, which is all that some CI tasks tell of a cancelled job. */
export type InterruptCause = 'signal' | 'deadline' | 'closed';

const IS_WINDOWS = process.platform === 'win32';
const PROBE_INTERVAL = 250;
const LONGEST_TIMER = 2 ** 31 - 1;

export const isAtTerminal = (): boolean => isatty(0) && isatty(2);

/**
 * Makes sure terraform is interrupted once, whatever tf is sent. A second interrupt makes it drop the
 * resource in flight from state, and SIGHUP kills it with the lock held.
 */
export class Interrupts {
  /**
   * Set at a terminal, where terraform stays in tf's process group so that git and ssh can prompt on /dev/tty.
   * This shell starts it there.
   */
  readonly shell = !IS_WINDOWS && hasControllingTerminal() ? findShell(process.env) : undefined;
  /** Elsewhere terraform gets a process group of its own, so tf is its only source of signals. */
  readonly detaches = !IS_WINDOWS && !this.shell;
  cause: InterruptCause | undefined;
  readonly #listeners = new Set<() => void>();
  readonly #closed = new Set<Writable>();
  /** Terraform has had its one interrupt. */
  #isSpent = false;
  readonly #children = new Map<ChildProcess, Guard | undefined>();

  constructor(deadline?: number) {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', ...(IS_WINDOWS ? ['SIGBREAK'] : [])])
      process.on(signal, () => this.#interrupt('signal'));
    if (deadline !== undefined) {
      const left = Math.min(deadline - process.uptime() * 1000, LONGEST_TIMER);
      setTimeout(() => this.#interrupt('deadline'), left).unref();
    }
    if (this.detaches) this.#followJobControl();
  }

  /** Forwards the first interrupt to this child until it exits. One with no guard holds no lock, so a second does it no harm. */
  watch(child: ChildProcess, guard: Guard | undefined): void {
    this.#children.set(child, guard);
    child.once('exit', () => this.#children.delete(child));
  }

  isClosed(stream: Writable): boolean {
    return this.#closed.has(stream);
  }

  /** Terraform is left to finish. While somebody still reads stderr, as under `tf apply | head`, nothing is cancelled. */
  noteClosed(stream: Writable): void {
    this.#closed.add(stream);
    const stderr = fstatSync(2);
    const isStderrRead = !this.isClosed(process.stderr) && (stderr.isFIFO() || stderr.isSocket() || isatty(2));
    if (!isStderrRead) this.#cancel('closed');
  }

  /** From here on, a reader that goes away is noticed within a moment, and does not end tf in the middle of a repair. */
  watchOutput(): void {
    process.stderr.on('error', () => this.noteClosed(process.stderr));
    process.stdout.on('error', () => this.noteClosed(process.stdout));
    // A pipe, unlike a socket, tells only a write of some bytes.
    process.stdout.once('error', () => process.stderr.write('\n'));
    setInterval(() => void this.probeOutput(), PROBE_INTERVAL).unref();
  }

  /** Resolves once a reader that has gone away has been noticed. Only a write can tell. */
  async probeOutput(): Promise<void> {
    const probe = (stream: Writable) =>
      new Promise<void>((done) => stream.write('', (error) => done(error ? this.noteClosed(stream) : undefined)));
    await Promise.all([process.stdout, process.stderr].map(probe));
  }

  /** A signal that ends waits, prompts and Azure reads. */
  toAbortSignal(): AbortSignal {
    const controller = new AbortController();
    if (this.cause) controller.abort();
    this.#listeners.add(() => controller.abort());
    return controller.signal;
  }

  #interrupt(cause: InterruptCause): void {
    if (this.#isSpent) return;
    this.#isSpent = true;
    // On Windows any signal kills outright, which would leave the lock; there the deadline only ends healing.
    for (const [child, guard] of IS_WINDOWS ? [] : this.#children) {
      if (guard && !this.detaches) guard.interrupt();
      else {
        guard?.sendNoInterrupt();
        this.#send(child, 'SIGINT');
      }
    }
    this.#cancel(cause);
  }

  #cancel(cause: InterruptCause): void {
    this.cause ??= cause;
    for (const listener of this.#listeners) listener();
  }

  #followJobControl(): void {
    const sendAll = (signal: NodeJS.Signals) => this.#children.forEach((_, child) => this.#send(child, signal));
    process.on('SIGCONT', () => sendAll('SIGCONT'));
    process.on('SIGTSTP', () => {
      sendAll('SIGSTOP');
      process.kill(process.pid, 'SIGSTOP');
    });
  }

  #send({ pid }: ChildProcess, signal: NodeJS.Signals): void {
    try {
      if (pid) process.kill(this.detaches ? -pid : pid, signal);
    } catch {
      // It exited in the meantime.
    }
  }
}

/** It has one at a terminal wherever its streams go, as behind `| tee` or under Terragrunt. */
function hasControllingTerminal(): boolean {
  try {
    closeSync(openSync('/dev/tty', constants.O_RDONLY | constants.O_NONBLOCK));
    return true;
  } catch {
    return false;
  }
}
