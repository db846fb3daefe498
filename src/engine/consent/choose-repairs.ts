import { riskOf } from '../../actions/index.js';
import type { Diagnostic } from '../../errors/diagnostic.js';
import type { Finding, Repair, Verdict } from '../../playbook-api/index.js';
import { Stop } from '../../support/stop.js';
import { keyOf } from '../run/repair-queue.js';
import { unknownErrors } from './seek-consent.js';
import type { Uses } from '../parts.js';
import type { Recognised } from '../investigate/recognise.js';

const FIX_THE_REST = 'Fix the error above, and run the command again.';

/** Turns the errors of one failed attempt into an agenda for the next, or stops. */
export class Rounds {
  #hasPassedUnexplained = false;
  readonly #offered = new Set<string>();

  constructor(
    private readonly uses: Uses<
      | 'invocation'
      | 'settings'
      | 'agenda'
      | 'budget'
      | 'person'
      | 'announcer'
      | 'views'
      | 'blocks'
      | 'approval'
      | 'inquiry'
      | 'consent'
      | 'scheduler'
      | 'forReview'
    >,
  ) {}

  async answerErrors({ findings, unexplained }: Recognised, { hasNotBegun }: { hasNotBegun: boolean }): Promise<void> {
    const { inquiry, announcer, consent, settings, invocation, scheduler, budget, blocks } = this.uses;
    // No plan can be made around a blocked address that fails the plan itself.
    if ([...findings, ...unexplained].some(({ address }) => blocks.has(address))) blocks.requireNone();
    if (findings.length === 0) {
      const reason = 'The retry failed with an error that tf does not know.';
      const addresses = unexplained.map(({ address }) => address);
      await blocks.confine({ code: 'unknown-error', reason, next: FIX_THE_REST, addresses });
    }
    await this.#blockTried(findings);

    const verdicts = await inquiry.investigate(findings.filter(({ address }) => !blocks.has(address)));
    announcer.announce(verdicts);
    const repairs = await consent.listRepairs(verdicts);
    const warned = verdicts.filter(({ kind, finding }) => kind === 'warning' && !blocks.has(finding.address));
    if (warned.length) {
      const addresses = warned.map(({ finding }) => finding.address);
      await blocks.confine({ code: 'refused', reason: 'tf has no repair for this.', next: FIX_THE_REST, addresses });
    }
    await this.#requireProgress(repairs, unexplained);
    if (repairs.length === 0) blocks.requireWorkLeft();
    if (settings.mode !== 'dry-run') {
      const { forReview } = this.uses;
      if (invocation.command === 'plan' && !forReview) await scheduler.keepFirstStep(repairs);
      budget.requireAnotherAttempt();
      if (!hasNotBegun && !forReview) await this.#requireApprover(repairs);
    }
    await consent.seek(repairs);
  }

  /** For what Azure shows as broken after a success. */
  async answerBroken(verdicts: Verdict[]): Promise<void> {
    const { announcer, consent, settings, budget } = this.uses;
    announcer.announce(verdicts);
    const repairs = await consent.listRepairs(verdicts);
    if (repairs.length === 0) return;
    await this.#blockTried(repairs.map(({ finding }) => finding));
    if (settings.mode !== 'dry-run') budget.requireAnotherAttempt();
    await consent.seek(repairs);
  }

  async #blockTried(findings: readonly Finding[]): Promise<void> {
    const repeated = findings.filter((finding) => this.uses.agenda.hasTried(finding));
    if (repeated.length === 0) return;
    await this.uses.blocks.confine({
      code: 'repeated-error',
      reason: 'The same error came back after the repair.',
      details: repeated.map(({ address, cause }) => address ?? cause),
      next: 'Look into the error above; the repair is not what it needs.',
      addresses: repeated.map(({ address }) => address),
    });
  }

  async #requireProgress(repairs: Repair[], errors: Diagnostic[]): Promise<void> {
    const { blocks, consent } = this.uses;
    const changes = repairs.filter(({ actions }) => riskOf(actions) !== 'none');
    if (changes.some(({ finding }) => this.#offered.has(keyOf(finding))) && this.uses.person.canBeAsked) {
      const reason = 'An error that you chose not to repair is still there.';
      throw new Stop({ code: 'repeated-error', reason, next: FIX_THE_REST });
    }
    for (const { finding } of changes) this.#offered.add(keyOf(finding));
    await consent.requireExplained(repairs);
    const unexplained = errors.filter(({ address }) => !blocks.has(address));
    if (unexplained.length === 0) return;
    if (this.#hasPassedUnexplained) {
      const reason = 'These errors came back, so they do not follow from the ones that tf knows.';
      await blocks.confine(unknownErrors(reason, unexplained));
    }
    this.#hasPassedUnexplained = true;
  }

  /** With nobody to approve what remains, waiting or repairing first would be for nothing. */
  async #requireApprover(repairs: Repair[]): Promise<void> {
    const { approval, invocation, person, settings, views } = this.uses;
    if (!invocation.applies || approval.kind !== 'interactive' || person.isAtTerminal) return;
    const isHarmless = repairs.every(({ actions }) => riskOf(actions) === 'none');
    if (settings.planOut && isHarmless && (await views.canPlan())) return;
    throw new Stop({
      code: 'no-terminal',
      reason:
        'The first yes covered a plan that tf never saw, and there is no terminal at which to approve what remains.',
      next: 'Run it again at a terminal, with a saved plan, or with -auto-approve.',
      needsApproval: true,
    });
  }
}
