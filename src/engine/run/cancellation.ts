import { INTERRUPT } from '../../errors/vetoes.js';
import { Stop, type StopDetails } from '../../support/stop.js';
import type { InterruptCause } from '../../terraform/interrupts.js';
import type { Uses } from '../parts.js';

const STOPS: Record<InterruptCause, StopDetails> = {
  signal: INTERRUPT,
  deadline: {
    code: 'deadline',
    reason: 'The deadline was reached.',
    next: 'Run the command again to go on from here.',
  },
  closed: {
    code: 'output-closed',
    reason: 'Nobody reads the output any more, so the job is taken as cancelled.',
    next: INTERRUPT.next,
  },
};

/** Whether the run is still wanted. */
export class Cancellation {
  readonly signal: AbortSignal;
  readonly #cancelled: Promise<void>;

  constructor(private readonly uses: Uses<'interrupts'>) {
    this.signal = uses.interrupts.toAbortSignal();
    this.#cancelled = new Promise((done) => this.signal.addEventListener('abort', () => done()));
  }

  get cause(): InterruptCause | undefined {
    return this.uses.interrupts.cause;
  }

  /** Call before anything is started. */
  async requireWanted(): Promise<void> {
    await this.uses.interrupts.probeOutput();
    this.throwIfCancelled();
  }

  throwIfCancelled(): void {
    if (this.cause) throw new Stop(STOPS[this.cause]);
  }

  /** For work that only reads, and so may be left behind. */
  async untilCancelled<T>(work: Promise<T>): Promise<T> {
    work.catch(() => undefined);
    this.throwIfCancelled();
    await Promise.race([work, this.#cancelled]);
    this.throwIfCancelled();
    return work;
  }
}
