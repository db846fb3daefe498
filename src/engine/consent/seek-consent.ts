import { listCommands, riskOf } from '../../actions/index.js';
import { valueOf } from '../../azure/lookup.js';
import type { Diagnostic } from '../../errors/diagnostic.js';
import type { ListedRepair } from '../../journal/review.js';
import type { Refusal, Repair, Verdict } from '../../playbook-api/index.js';
import { quoteFlag } from '../../support/shell.js';
import { PLAN_AGAIN, Stop, type StopDetails } from '../../support/stop.js';
import { unique } from '../../support/values.js';
import type { Uses } from '../parts.js';
import { type Decision, decide, isInBackend, listPermitNames, listPermits } from './policy.js';
import { findPermit } from './listed-repairs.js';
import { finishesChange, nameUnfinished, toFinishFlag } from '../investigate/unfinished.js';

/** The only way onto the agenda. */
export class Consent {
  constructor(
    private readonly uses: Uses<
      | 'invocation'
      | 'settings'
      | 'azure'
      | 'ledger'
      | 'agenda'
      | 'person'
      | 'announcer'
      | 'views'
      | 'blocks'
      | 'planFile'
      | 'approval'
      | 'forReview'
    >,
  ) {}

  /** The repairs among the verdicts. A refusal blocks its address, unless the person at the terminal picks one of its choices. */
  async listRepairs(given: readonly Verdict[]): Promise<Repair[]> {
    const { person, settings, blocks, announcer } = this.uses;
    const reviewed = ({ kind, reviewable }: Verdict) =>
      kind === 'refusal' && reviewable && this.#isReviewed(reviewable) ? reviewable : undefined;
    announcer.announce(given.flatMap((verdict) => reviewed(verdict) ?? []));
    const verdicts = given.map((verdict) => reviewed(verdict) ?? verdict);
    const repairs = verdicts.filter((verdict) => verdict.kind === 'repair');
    const refusals = verdicts.filter((verdict) => verdict.kind === 'refusal');
    const mayChoose = person.canBeAsked && ['ask', 'auto'].includes(settings.mode);
    const final = refusals.filter(({ choices }) => !mayChoose || !choices?.length);
    if (final.length) await blocks.confine(toStop(final));
    for (const refusal of refusals.filter(({ finding }) => !blocks.has(finding.address))) {
      const { choices = [] } = refusal;
      const labels = choices.map(({ label }) => label);
      const chosen = choices[await person.choose('Which one is it?', labels)];
      if (chosen) repairs.push(chosen.repair);
      else await blocks.confine(toStop([refusal]));
    }
    return this.#withoutBlocked(repairs);
  }

  /** Beside an error that no playbook knows, tf may wait. It changes something only once that error's address is blocked. */
  async requireExplained(repairs: readonly Repair[]): Promise<void> {
    const { ledger, blocks } = this.uses;
    const { unexplained: all = [] } = ledger.all('diagnosed').at(-1) ?? {};
    const unexplained = all.filter(({ address }) => !blocks.has(address));
    if (unexplained.length === 0 || repairs.every(({ actions }) => riskOf(actions) === 'none')) return;
    const own = unknownErrors('tf has no repair for these errors.', unexplained);
    const reason = 'tf changes state or Azure only when it can explain every error, and it does not know these.';
    await blocks.confine((await blocks.canConfine(own)) ? own : { ...own, reason });
  }

  /**
   * Puts on the agenda the repairs that the mode, or a yes, permits, and blocks the addresses of the others.
   * With `question`, one answer covers the repairs and the plan that was just shown.
   */
  async seek(proposed: readonly Repair[], question?: string): Promise<void> {
    const { settings, person, agenda, blocks, ledger } = this.uses;
    if (settings.mode === 'dry-run' && proposed.length) {
      const reason = 'This is a dry run, so tf did none of it.';
      const next = settings.origins.mode === '--heal' ? 'without --heal=dry-run' : 'with --heal=ask';
      throw new Stop({ code: 'dry-run', reason, next: `Run again ${next}.` });
    }
    ledger.append(proposed.filter((repair) => !isInBackend(repair)).map((repair) => ({ kind: 'proposed', repair })));
    await this.requireExplained(proposed);
    const repairs = this.#withoutBlocked(proposed);
    const decisions = await Promise.all(repairs.map((repair) => this.#decide(repair)));
    const having = (ruling: Decision['ruling']) =>
      this.#withoutBlocked(repairs.filter((_, index) => decisions[index]?.ruling === ruling));
    const about = (ruling: Decision['ruling']) => ({
      reason: unique(decisions.flatMap((one) => (one.ruling === ruling && 'reason' in one ? one.reason : []))).join(
        ' ',
      ),
      addresses: having(ruling).map(({ finding }) => finding.address),
    });
    if (having('forbidden').length) {
      await blocks.confine({
        code: 'forbidden',
        ...about('forbidden'),
        next: this.#describeByHand(having('forbidden')),
      });
    }
    if (having('unpermitted').length) {
      const next = this.#describePermit(having('unpermitted'));
      // No review of a plan could permit a change to the backend.
      const needsApproval = !having('unpermitted').some(isInBackend);
      await blocks.confine({ code: 'not-permitted', ...about('unpermitted'), next, needsApproval });
    }
    const asked = having('ask');
    const agreed = asked.length ? await this.#ask(asked, question) : [];
    const isDeclined = asked.length ? agreed.length === 0 : question && !(await person.confirm(question));
    if (isDeclined) {
      throw new Stop({
        code: 'declined',
        reason: question ? 'You declined the plan.' : 'You declined the repair.',
        next: 'Run the command again when you are ready, or once you have made the repair by hand.',
      });
    }
    agenda.agree([...having('go'), ...agreed]);
    person.tell({ type: 'decided' });
  }

  /** The entry of the reviewed plan that lists this repair. */
  findPermit(repair: Repair): ListedRepair | undefined {
    const { planFile, settings } = this.uses;
    return findPermit(repair, planFile.review?.repairs ?? [], listPermitNames(repair, settings));
  }

  #isReviewed(repair: Repair): boolean {
    const { address, diagnostic } = repair.finding;
    const permit = this.findPermit(repair);
    return (
      permit !== undefined &&
      (!permit.isConditional || Boolean(diagnostic ?? this.uses.ledger.of(address ?? '').failure))
    );
  }

  #withoutBlocked(repairs: readonly Repair[]): Repair[] {
    return repairs.filter(({ finding }) => !this.uses.blocks.has(finding.address));
  }

  async #decide(repair: Repair): Promise<Decision> {
    const { settings, invocation, azure, person, views, ledger } = this.uses;
    const isWaiting = repair.actions.every(({ kind }) => kind === 'wait');
    return decide(repair, {
      settings,
      command: invocation.command,
      hasPlanFile: Boolean(invocation.planFile),
      canAsk: person.canBeAsked,
      canPlan: isWaiting || (await views.canPlan()),
      isListing: this.uses.forReview !== undefined,
      isReviewed: this.#isReviewed(repair),
      isNamed:
        !repair.finding.diagnostic &&
        finishesChange(repair, ledger) &&
        ledger.all('failed').some(({ address, named }) => named && address === repair.finding.address),
      locksState: invocation.isOn('lock') ?? true,
      isIdentityCertain: riskOf(repair.actions) !== 'azure' || (await azure.find(repair.finding.address)).isCertain,
    });
  }

  #describePermit(repairs: Repair[]): string {
    const { settings, invocation, ledger } = this.uses;
    const finishing = repairs.filter((repair) => finishesChange(repair, ledger));
    // An error of its own will come again, and its repair then needs the permit too.
    const permits = listPermits(repairs.filter((repair) => repair.finding.diagnostic ?? !finishing.includes(repair)));
    const unfinished = finishing.flatMap(({ finding }) => nameUnfinished(this.uses, finding.address ?? ''));
    const flags = [
      ...(permits.length ? [quoteFlag(`--heal-allow=${unique([...settings.allow, ...permits]).join(',')}`)] : []),
      ...(unfinished.length ? [toFinishFlag(unfinished)] : []),
    ].join(' ');
    const again = invocation.planFile && ledger.hasBegunApplying ? 'Plan again and apply' : 'Run again';
    return repairs.every(({ actions }) => listCommands(actions).length)
      ? `${this.#describeByHand(repairs)} Or ${again.toLowerCase()} with ${flags}.`
      : `${again} with ${flags}.`;
  }

  /** No gate sees the plan that follows a repair by hand. It may replace what was imported, so a person must read it. */
  #describeByHand(repairs: Repair[]): string {
    const needsReview = this.uses.invocation.applies && !repairs.every(isInBackend);
    return `Make the repair by hand, as shown above, and then ${needsReview ? PLAN_AGAIN.toLowerCase() : 'run again.'}`;
  }

  async #ask(repairs: Repair[], question: string | undefined): Promise<Repair[]> {
    const { views, azure, person, announcer } = this.uses;
    const actors = await Promise.all(
      repairs
        .filter(({ actions }) => riskOf(actions) === 'azure')
        .map(async ({ finding: { address } }) => {
          const description = valueOf(await (await views.azure(address)).identity())?.description ?? 'nobody';
          return { description, isCertain: (await azure.find(address)).isCertain };
        }),
    );
    const shown = repairs.map((repair) => announcer.propose(repair));
    const chosen = new Set(await person.approveRepairs(shown, actors, question));
    return repairs.filter((_, index) => chosen.has(index));
  }
}

export const unknownErrors = (reason: string, errors: readonly Diagnostic[]): StopDetails => ({
  code: 'unknown-error',
  reason,
  details: errors.map(({ address, summary }) => `${address ? `${address}: ` : ''}${summary}`),
  next: 'Fix them, and run the command again.',
  addresses: errors.map(({ address }) => address),
});

function toStop(refusals: readonly Refusal[]): StopDetails {
  const [reasons, next] = [unique(refusals.map(({ reason }) => reason)), unique(refusals.map(({ next }) => next))];
  const isAlone = reasons.length === 1;
  return {
    code: 'refused',
    reason: isAlone ? reasons.join() : 'tf will not repair these.',
    details: isAlone ? [] : reasons,
    next: next.length > 3 ? 'See each finding above.' : next.join(' '),
    addresses: refusals.map(({ finding }) => finding.address),
  };
}
