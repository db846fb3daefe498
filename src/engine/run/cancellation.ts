import { INTERRUPT } from '../../errors/vetoes.js';
import { Stop, type StopDetails } from '../../support/stop.js';
import type { InterruptCause } from '../../terraform/interrupts.js';
import type { Ports } from '../ports/ports.js';

const STOPS: Record<InterruptCause, StopDetails> = {
  signal: INTERRUPT,
  deadline: {
    code: 'deadline',
    reason: 'The deadline was reached.',
    next: 'Run the command again to go on from here.',
  },
  closed: {
    code: 'output-closed',
    reason: "The program that was reading tf's output has closed it, so tf treats the job as cancelled.",
    next: INTERRUPT.next,
  },
};

/** Whether the run is still wanted. A signal, the deadline or a closed output cancels it. */
export class Cancellation {
  readonly signal: AbortSignal;
  readonly #cancelled: Promise<void>;

  constructor(private readonly interrupts: Ports['interrupts']) {
    this.signal = interrupts.toAbortSignal();
    this.#cancelled = new Promise((done) => this.signal.addEventListener('abort', () => done()));
  }

  get cause(): InterruptCause | undefined {
    return this.interrupts.cause;
  }

  /** Call this before starting anything. It also tests whether the output still has a reader. */
  async requireWanted(): Promise<void> {
    await this.interrupts.probeOutput();
    this.throwIfCancelled();
  }

  throwIfCancelled(): void {
    if (this.cause) throw new Stop(STOPS[this.cause]);
  }

  /** Stops waiting for `work` when the run is cancelled. The work goes on, so it must only read. */
  async untilCancelled<T>(work: Promise<T>): Promise<T> {
    work.catch(() => undefined);
    this.throwIfCancelled();
    await Promise.race([work, this.#cancelled]);
    this.throwIfCancelled();
    return work;
  }
}
