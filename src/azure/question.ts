import { setMaxListeners } from 'node:events';
import { formatDuration, MINUTE } from '../support/duration.js';
import type { AnswerTime } from './answer-time.js';

export const LONGEST_PATIENCE = 2 * MINUTE;
const MOST_REQUESTS = 2000;

export interface QuestionLimits {
  signal?: AbortSignal;
  /** How long one question may take, in milliseconds. */
  patience: number;
  /** Shared by several questions, and used up by their requests. */
  answerTime?: AnswerTime;
}

/** The limits of one question to Azure, which its sign-in, its retries and its pages all draw on. */
export class Question {
  readonly #controller = new AbortController();
  readonly #requested = new Set<string>();
  /** One for each request in the queue: it moves the deadline by the time that is not held against it. */
  readonly #excuses = new Set<() => void>();
  #endsAt: number;
  #excusedUntil = 0;

  constructor(readonly limits: QuestionLimits) {
    this.#endsAt = performance.now() + limits.patience;
    // Thousands of questions may listen to one signal.
    setMaxListeners(0, this.signal, ...(limits.signal ? [limits.signal] : []));
  }

  /** Aborts, with the error to show, when the question must end. */
  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  get timeLeft(): number {
    return Math.max(0, this.#endsAt - performance.now());
  }

  /** Watches the limits while `step` runs. The step itself must heed `signal`. */
  async run<T>(what: string, step: () => Promise<T>): Promise<T> {
    const { signal: interrupt, patience } = this.limits;
    const onInterrupt = () => this.#controller.abort(new Error(`${what} was interrupted`));
    let timer: NodeJS.Timeout | undefined;
    const checkTime = () => {
      for (const excuse of this.#excuses) excuse();
      if (this.timeLeft > 0) timer = setTimeout(checkTime, Math.ceil(this.timeLeft));
      else this.#controller.abort(new Error(`${what} did not end within ${formatDuration(patience)}`));
    };
    if (interrupt?.aborted) onInterrupt();
    interrupt?.addEventListener('abort', onInterrupt);
    checkTime();
    try {
      this.signal.throwIfAborted();
      return await step();
    } catch (error) {
      throw this.signal.aborted && (error as Error).name === 'AbortError' ? this.signal.reason : error;
    } finally {
      clearTimeout(timer);
      interrupt?.removeEventListener('abort', onInterrupt);
    }
  }

  /**
   * Waits for a turn in tf's own queue. That is free for as long as Azure went on answering others,
   * so a big check never runs out of time there, and one behind a hanging server does.
   */
  async queue(turn: Promise<void>, lastAnswerAt: () => number): Promise<void> {
    const queuedAt = performance.now();
    const excuse = () => {
      const [from, until] = [Math.max(queuedAt, this.#excusedUntil), lastAnswerAt()];
      if (until <= from) return;
      this.#endsAt += until - from;
      this.#excusedUntil = until;
    };
    this.#excuses.add(excuse);
    try {
      await untilAborted(turn, this.signal);
      excuse();
    } finally {
      this.#excuses.delete(excuse);
    }
  }

  /** No question reads one URL twice, unless a `nextLink` leads in a circle. */
  noteRead(url: string): void {
    if (this.#requested.has(url)) throw new Error("Azure's list leads back to a page that it already gave");
    if (this.#requested.size >= MOST_REQUESTS)
      throw new Error(`Azure's list did not end within ${MOST_REQUESTS} pages`);
    this.#requested.add(url);
  }
}

/** Leaves `work` behind when the signal aborts, and fails with the signal's reason. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const onAbort = () => reject(signal.reason as Error);
    if (signal.aborted) onAbort();
    signal.addEventListener('abort', onAbort);
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', onAbort));
  });
}
