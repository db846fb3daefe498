import { LONGEST_PATIENCE } from '../../azure/question.js';
import type { Wait } from '../../playbook-api/index.js';
import type { BackOff, Clock } from '../../support/clock.js';
import { formatDuration, SECOND } from '../../support/duration.js';
import { Stop } from '../../support/stop.js';
import { plural, remember } from '../../support/values.js';
import { type Settings, tuneWait } from '../ports/settings.js';
import type { History } from './history.js';

const SHORTEST_PATIENCE = 10 * SECOND;

/** How often one playbook has waited, and since when. */
interface WaitsSoFar {
  count: number;
  since: number;
  backOff: BackOff;
}

/** The time, the attempts and the waits that a heal may use. */
export class Limits {
  #endsAt: number | undefined;
  #isInAHurry = false;
  readonly #waits = new Map<string, WaitsSoFar>();

  constructor(
    private readonly settings: Settings,
    private readonly clock: Clock,
    private readonly history: History,
  ) {}

  /** What is left of the budget, which starts to run at the first failure. */
  get timeLeft(): number {
    return this.#endsAt === undefined ? this.settings.budget : this.#endsAt - this.clock.now();
  }

  /** How long one question to Azure may take. */
  get azurePatience(): number {
    return Math.max(SHORTEST_PATIENCE, Math.min(LONGEST_PATIENCE, this.#isInAHurry ? 0 : this.timeLeft));
  }

  /** Gives Azure the shortest time to answer. The user's command has succeeded, and must not be held up for long. */
  async inAHurry<T>(work: () => Promise<T>): Promise<T> {
    this.#isInAHurry = true;
    return work().finally(() => (this.#isInAHurry = false));
  }

  /** Stops if no further attempt may start. The first call starts the budget. */
  requireAnotherAttempt(): void {
    const { settings, clock, history } = this;
    this.#endsAt ??= clock.now() + settings.budget;
    if (history.attempts >= (settings.attempts ?? Infinity)) {
      const reason = `The limit of ${plural(history.attempts, 'attempt')} is reached.`;
      throw new Stop({ code: 'attempts-spent', reason, next: 'Run the command again, or raise --heal-attempts.' });
    }
    if (this.timeLeft <= 0) {
      const reason = `The time budget of ${formatDuration(settings.budget)} ran out.`;
      throw new Stop({ code: 'budget-spent', reason, next: 'Run the command again, or raise --heal-budget.' });
    }
  }

  waitsOf(playbook: string): Readonly<Omit<WaitsSoFar, 'backOff'>> {
    return this.#waits.get(playbook) ?? { count: 0, since: this.clock.now() };
  }

  /** Counts one more wait of this playbook. */
  beginWait(playbook: string, firstPause: number): Readonly<WaitsSoFar> {
    const start = () => ({ count: 0, since: this.clock.now(), backOff: this.clock.startBackOff(firstPause) });
    const soFar = remember(this.#waits, playbook, start);
    soFar.count++;
    return soFar;
  }

  /** Whether the playbook has waited as often, or as long, as these waits allow. */
  hasWaitedOut(playbook: string, given: readonly Wait[]): boolean {
    const waits = given.map((wait) => tuneWait(wait, this.settings.tuning[playbook]));
    const { count, since } = this.waitsOf(playbook);
    const isOutOfTries = waits.some(({ retries = Infinity }) => count >= retries);
    return isOutOfTries || (count > 0 && waits.every(({ patience }) => this.clock.now() - since >= patience));
  }
}
