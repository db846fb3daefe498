import { setTimeout as sleepOrThrow } from 'node:timers/promises';
import pRetry from 'p-retry';
import { SECOND } from './duration.js';

const LONGEST_INTERVAL = 1.5 * SECOND;
/** A pause doubles three times. */
const MOST_GROWTH = 8;

/** A row of pauses, each twice the one before. */
export interface BackOff {
  readonly nextPause: number;
  /** Waits out the next pause, or `limit` if that is shorter. */
  pause(limit: number, signal: AbortSignal): Promise<void>;
}

/** Times are in milliseconds. */
export interface Clock {
  /** When tf was started, since the epoch. */
  readonly startedAt: number;
  now(): number;
  /** The time, as the journal writes it. */
  timestamp(): string;
  timeout(time: number): AbortSignal;
  sleep: typeof sleep;
  poll: typeof poll;
  startBackOff(firstPause: number): BackOff;
}

export const systemClock: Clock = {
  startedAt: performance.timeOrigin,
  now: () => Date.now(),
  timestamp: () => new Date().toISOString(),
  timeout: (time) => AbortSignal.timeout(Math.ceil(time)),
  ...{ sleep, poll, startBackOff },
};

/** Ends early, and without an error, when the signal aborts. */
function sleep(time: number, signal: AbortSignal): Promise<void> {
  return sleepOrThrow(time, undefined, { signal }).catch(() => undefined);
}

/** Asks until the answer is yes, the time is up or the run is interrupted. */
export function poll(isReady: () => Promise<boolean>, patience: number, signal?: AbortSignal): Promise<boolean> {
  const ask = async () => {
    if (!(await isReady())) throw new Error('not ready');
    return true;
  };
  const pace = {
    retries: Infinity,
    minTimeout: SECOND / 4,
    maxTimeout: LONGEST_INTERVAL,
    maxRetryTime: Math.max(patience, 0),
  };
  return pRetry(ask, { ...pace, signal }).catch(() => false);
}

function startBackOff(firstPause: number): BackOff {
  // Runs that failed together must not come back together.
  const shortest = firstPause * (1 + Math.random() / 4);
  const backOff = {
    nextPause: shortest,
    pause(limit: number, signal: AbortSignal) {
      const time = Math.min(backOff.nextPause, limit);
      backOff.nextPause = Math.min(backOff.nextPause * 2, shortest * MOST_GROWTH);
      return sleep(time, signal);
    },
  };
  return backOff;
}
