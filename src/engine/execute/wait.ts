import type { Task } from '../../actions/plan-context.js';
import type { Wait } from '../../playbook-api/index.js';
import type { BackOff } from '../../support/clock.js';
import { formatDuration, SECOND } from '../../support/duration.js';
import type { StopDetails } from '../../support/stop.js';
import { groupBy, plural, remember, unique } from '../../support/values.js';
import type { Uses } from '../parts.js';
import { tuneWait } from '../ports/settings.js';

/** One playbook's waits so far. */
interface History {
  count: number;
  since: number;
  backOff: BackOff;
}

/** One playbook's wait in this round: a pause, and then its probes until they all say yes. */
interface Turn {
  backOff: BackOff | undefined;
  longestPause: number;
  probes: (() => Promise<boolean>)[];
  endsAt: number;
}

/** Keeps each playbook's waiting within its patience, and all of it within the budget. */
export class Waits {
  readonly #histories = new Map<string, History>();

  constructor(
    private readonly uses: Uses<
      'settings' | 'clock' | 'ledger' | 'agenda' | 'cancellation' | 'budget' | 'person' | 'blocks'
    >,
  ) {}

  /** All the waits of a round run at once. */
  async waitOut(): Promise<void> {
    const { agenda, clock, person, cancellation, ledger, budget, blocks } = this.uses;
    const listWaits = () => agenda.tasks.filter((task): task is Task<Wait> => task.action.kind === 'wait');
    const byPlaybook = (tasks: Task<Wait>[]) => [...groupBy(tasks, ({ repair }) => repair.finding.playbook)];
    for (const spent of byPlaybook(listWaits()).flatMap((group) => this.#findSpent(...group) ?? [])) {
      await blocks.confine(spent);
    }
    const tasks = listWaits();
    if (tasks.length === 0) return;
    // Dropped and not finished, since an error may well come back after a wait.
    agenda.drop(tasks);
    const turns = byPlaybook(tasks).map((group) => this.#planTurn(...group));
    const endOf = ({ probes, endsAt, backOff, longestPause }: Turn) =>
      backOff && probes.length === 0 ? clock.now() + Math.min(backOff.nextPause, longestPause) : endsAt;
    person.tell({
      type: 'waiting',
      reasons: unique(tasks.map(({ action }) => action.reason)),
      until: Math.max(...turns.map(endOf)),
      isPolling: turns.some(({ probes }) => probes.length),
    });
    try {
      await cancellation.untilCancelled(Promise.all(turns.map((turn) => this.#wait(turn))));
    } finally {
      person.tell({ type: 'waited' });
    }
    ledger.append([{ kind: 'waited' }]);
    if (tasks.some(({ action }) => action.lowersParallelism)) ledger.append([{ kind: 'slowed-down' }]);
    // A wait that ran into the budget ends it; one that found Azure ready in time has its attempt.
    if (budget.timeLeft <= 0) budget.requireAnotherAttempt();
  }

  /** Whether the playbook has waited as often, or as long, as these allow it. */
  isSpent(playbook: string, given: readonly Wait[]): boolean {
    const { settings, clock } = this.uses;
    const waits = given.map((wait) => tuneWait(wait, settings.tuning[playbook]));
    const { count = 0, since = 0 } = this.#histories.get(playbook) ?? {};
    const isOutOfTries = waits.some(({ retries = Infinity }) => count >= retries);
    return isOutOfTries || (count > 0 && waits.every(({ patience }) => clock.now() - since >= patience));
  }

  #findSpent(playbook: string, tasks: Task<Wait>[]): StopDetails | undefined {
    const now = this.uses.clock.now();
    const { count = 0, since = now } = this.#histories.get(playbook) ?? {};
    const waits = tasks.map(({ action }) => action);
    return this.isSpent(playbook, waits) ? gaveUp(tasks, count, now - since) : undefined;
  }

  #planTurn(playbook: string, tasks: Task<Wait>[]): Turn {
    const { settings, clock, budget } = this.uses;
    const waits = tasks.map(({ action }) => tuneWait(action, settings.tuning[playbook]));
    const history = remember(this.#histories, playbook, () => ({
      count: 0,
      since: clock.now(),
      backOff: clock.startBackOff(Math.max(...waits.map(({ pause }) => pause))),
    }));
    const patienceLeft = Math.max(...waits.map(({ patience }) => patience)) - (clock.now() - history.since);

    // A probe that said "ready" before a failed attempt is no longer enough alone.
    const pauses = history.count++ > 0 || waits.some(({ until }) => !until);
    // The last second of the budget is kept for one more attempt.
    const budgetLeft = budget.timeLeft > SECOND ? budget.timeLeft - SECOND : budget.timeLeft + 1;
    return {
      backOff: pauses ? history.backOff : undefined,
      longestPause: Math.max(0, Math.min(patienceLeft, budgetLeft)),
      probes: waits.flatMap(({ until }) => until ?? []),
      endsAt: clock.now() + Math.min(patienceLeft, budget.timeLeft),
    };
  }

  async #wait({ backOff, longestPause, probes, endsAt }: Turn): Promise<void> {
    const { clock, cancellation } = this.uses;
    await backOff?.pause(longestPause, cancellation.signal);
    // One at a time, so that five hundred probes cost one request a tick.
    for (const probe of probes) if (!(await clock.poll(probe, endsAt - clock.now(), cancellation.signal))) return;
  }
}

function gaveUp(tasks: Task<Wait>[], retries: number, waited: number): StopDetails {
  const offered = tasks.flatMap(({ repair }) => repair.finding.commands ?? []);
  const commands = [...new Map(offered.map((command) => [command.join(' '), command])).values()];
  return {
    code: 'patience-spent',
    reason: `tf gave up waiting for ${tasks[0]?.action.reason}, after ${plural(retries + 1, 'attempt')} in ${formatDuration(waited)}.`,
    next: commands.length ? 'Run the command again later, or look into it:' : 'Run the command again later.',
    commands,
    addresses: tasks.map(({ repair }) => repair.finding.address),
  };
}
