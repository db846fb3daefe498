const TICK = 1000;

/** Time that passes only when the engine waits, and then at once. `onWait` is told of each pause. */
export class FakeClock {
  startedAt = performance.timeOrigin;
  time = 0;
  pauses = [];

  constructor(onWait) {
    this.onWait = onWait;
  }

  now() {
    return this.time;
  }

  timestamp() {
    return new Date().toISOString();
  }

  timeout() {
    return new AbortController().signal;
  }

  /** It lasts until the signal aborts, or a test calls `wake`. */
  sleep(_, signal) {
    return new Promise((wake) => signal.addEventListener('abort', (this.wake = wake)));
  }

  async poll(isReady, patience) {
    const endsAt = this.time + patience;
    while (!(await isReady())) {
      if (this.time >= endsAt) return false;
      this.time += TICK;
    }
    return true;
  }

  startBackOff(firstPause) {
    const backOff = {
      nextPause: firstPause,
      pause: async (limit) => {
        this.pauses.push(Math.min(backOff.nextPause, limit));
        this.time += this.pauses.at(-1);
        backOff.nextPause *= 2;
        this.onWait();
      },
    };
    return backOff;
  }
}
