/** A time limit that runs only while a request to Azure is open. Signing in, and tf's own work, do not use it up. */
export class AnswerTime {
  readonly #controller = new AbortController();
  #openRequests = 0;
  #runningSince = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(private timeLeft: number) {}

  /** Aborts once the time is used up. */
  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  async spendOn<T>(request: () => Promise<T>): Promise<T> {
    if (this.#openRequests++ === 0) {
      this.#runningSince = performance.now();
      this.#timer = setTimeout(() => this.#controller.abort(), this.timeLeft);
    }
    try {
      return await request();
    } finally {
      if (--this.#openRequests === 0) {
        clearTimeout(this.#timer);
        this.timeLeft = Math.max(0, this.timeLeft - (performance.now() - this.#runningSince));
      }
    }
  }
}
