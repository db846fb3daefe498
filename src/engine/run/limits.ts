import { LONGEST_PATIENCE } from '../../azure/question.js';
import { formatDuration, SECOND } from '../../support/duration.js';
import { Stop } from '../../support/stop.js';
import { plural } from '../../support/values.js';
import type { Uses } from '../parts.js';

const SHORTEST_PATIENCE = 10 * SECOND;

/** The time and the attempts that a heal may take. */
export class Budget {
  #endsAt: number | undefined;
  #isInAHurry = false;

  constructor(private readonly uses: Uses<'settings' | 'clock' | 'ledger'>) {}

  /** It is all there until the first failure. */
  get timeLeft(): number {
    const { settings, clock } = this.uses;
    return this.#endsAt === undefined ? settings.budget : this.#endsAt - clock.now();
  }

  /** How long one question to Azure may take. */
  get azurePatience(): number {
    return Math.max(SHORTEST_PATIENCE, Math.min(LONGEST_PATIENCE, this.#isInAHurry ? 0 : this.timeLeft));
  }

  /** For when a command that has succeeded waits for Azure's word. */
  async inAHurry<T>(work: () => Promise<T>): Promise<T> {
    this.#isInAHurry = true;
    return work().finally(() => (this.#isInAHurry = false));
  }

  /** Stops when no further attempt may start. The time runs from the first call. */
  requireAnotherAttempt(): void {
    const { settings, clock, ledger } = this.uses;
    this.#endsAt ??= clock.now() + settings.budget;
    if (ledger.attempts >= (settings.attempts ?? Infinity)) {
      throw new Stop({
        code: 'attempts-spent',
        reason: `The limit of ${plural(ledger.attempts, 'attempt')} is reached.`,
        next: 'Run the command again, or raise --heal-attempts.',
      });
    }
    if (this.timeLeft <= 0) {
      throw new Stop({
        code: 'budget-spent',
        reason: `The budget of ${formatDuration(settings.budget)} is spent.`,
        next: 'Run the command again, or raise --heal-budget.',
      });
    }
  }
}
