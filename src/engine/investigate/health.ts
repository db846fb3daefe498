import { findShortfall } from '../../actions/expectations.js';
import { addressOf } from '../../actions/index.js';
import { sameId } from '../../azure/ids.js';
import type { Diagnostic } from '../../errors/diagnostic.js';
import type { Suspect, Verdict } from '../../playbook-api/index.js';
import { isUnder, parseAddress } from '../../support/address.js';
import { SECOND } from '../../support/duration.js';
import { isUserError } from '../../support/errors.js';
import { Stop } from '../../support/stop.js';
import { unique } from '../../support/values.js';
import { isTooLarge } from '../../terraform/limits.js';
import { findAction, findChange, type Plan } from '../../terraform/plan.js';
import type { Result } from '../../terraform/result.js';
import type { State } from '../../terraform/state.js';
import type { Transcript } from '../../terraform/transcript.js';
import { failedUpdateLost } from '../approval/violations.js';
import type { Survey } from './ask-playbooks.js';
import { isFinished } from '../run/history.js';
import type { Uses } from '../parts.js';
import { isListed } from '../ports/settings.js';
import { findUnsent } from './unsent.js';

const PATIENCE = 10 * SECOND;

/** Terraform's word is not enough: this asks the playbooks, and Azure, whether things really work. */
export class Health {
  readonly #answered = new WeakSet<Diagnostic>();

  constructor(
    private readonly uses: Uses<
      | 'invocation'
      | 'settings'
      | 'playbooks'
      | 'directory'
      | 'clock'
      | 'notes'
      | 'ledger'
      | 'agenda'
      | 'cancellation'
      | 'budget'
      | 'person'
      | 'announcer'
      | 'views'
      | 'blocks'
      | 'planFile'
      | 'approval'
      | 'inquiry'
      | 'consent'
    >,
  ) {}

  /** Before a retry: the failures that this plan would pass over, or answer with a delete. True when the plan no longer stands. */
  async examineFailures(plan: Plan): Promise<boolean> {
    const { inquiry, announcer, consent } = this.uses;
    await findUnsent(this.uses, plan);
    const suspects = await this.#listUnanswered(plan);
    const { verdicts } = await inquiry.examine(suspects);
    const found = verdicts.map(({ finding }) => finding.address);
    // A finding at another address answers them all, or the same question would be put for ever.
    const isElsewhere = found.some((address) => !suspects.some((one) => one.address === address));
    for (const { address, error } of suspects) {
      if (error && (isElsewhere || found.includes(address))) this.#answered.add(error);
    }
    announcer.announce(verdicts);
    const repairs = await consent.listRepairs(verdicts);
    await consent.seek(repairs);
    return verdicts.some(({ kind }) => kind !== 'warning');
  }

  /** After a retry that succeeded: all that failed must have been applied, and Azure must show what the repairs expect. */
  async requireHealed(): Promise<void> {
    const { ledger, agenda, views, clock, cancellation, blocks } = this.uses;
    const lost = ledger.where(({ failure, isBlocked }) => failure?.operation === 'update' && !isBlocked);
    if (lost.length) throw new Stop(failedUpdateLost(lost));
    const comesTrue = (check: () => Promise<boolean>) => clock.poll(check, PATIENCE, cancellation.signal);
    const checks = agenda.expectations
      .filter(({ address }) => !blocks.has(address))
      .map(
        async ({ address, expectation }) =>
          (await findShortfall(expectation, (await views.azure(address)).live, comesTrue)) ?? [],
      );
    const details = unique((await cancellation.untilCancelled(Promise.all(checks))).flat());
    if (details.length === 0) return;
    throw new Stop({
      code: 'not-healthy',
      reason: 'Terraform succeeded, but Azure does not show the heal.',
      details,
      next: 'Look at the deployment in Azure before you apply again.',
    });
  }

  /**
   * What Azure shows as broken after a command that terraform called a success. With `first`, that was the user's own
   * command, which stays as terraform left it when nothing can be learned.
   */
  async findBroken(first?: Result): Promise<Verdict[]> {
    const { directory, cancellation, views, budget } = this.uses;
    if (!this.#isChecked) return [];
    try {
      if (!first) return await this.#examineState(await cancellation.untilCancelled(views.state()));
      // A saved plan names its own state, which need not be the one that the directory is set up for.
      const state = directory.readPlanArchive()?.state ?? (await cancellation.untilCancelled(views.state()));
      return await budget.inAHurry(() => this.#examineState(state, first.transcript));
    } catch (error) {
      if (isTooLarge(error)) this.uses.person.note(`${error.message} So it did not ask Azure whether all of it works.`);
      else if (!first || !(error instanceof Stop || isUserError(error))) throw error;
      return [];
    }
  }

  async #listUnanswered(plan: Plan): Promise<Suspect[]> {
    const { ledger, agenda, views, approval } = this.uses;
    const state = await views.state();
    const inHand = new Set(
      agenda.where(({ phase, risk }) => phase === 'in-plan' && risk === 'state').map(({ action }) => addressOf(action)),
    );
    const rules = new Map((await approval.judge({ plan }, 'targeted')).map(({ address, rule }) => [address, rule]));
    return ledger
      .where(({ failure }) => failure && failure.operation !== 'delete' && !this.#answered.has(failure.error))
      .flatMap((address) => {
        const { failure } = ledger.of(address);
        const isPassedOver = rules.get(address) === 'failed-update-planned' || findAction(plan, address) === 'create';
        const isHalfMade =
          rules.get(address) === 'only-disposable-taint' && failure?.taint === 'own' && failure.isRecognised;
        if (inHand.has(address) || this.uses.blocks.has(address) || !(isPassedOver || isHalfMade)) return [];
        const { type } = parseAddress(address);
        const id = state.get(address)?.id;
        const { error, unsent, mayBeUnchanged, named } = failure ?? {};
        return {
          address,
          type,
          id,
          error,
          unsent: mayBeUnchanged ? [] : unsent,
          isNamed: Boolean(named),
          isHalfMade,
          isTouched: true,
          isTargeted: true,
        };
      });
  }

  async #examineState(state: State, transcript?: Transcript): Promise<Verdict[]> {
    const { invocation, ledger, notes, inquiry, person } = this.uses;
    const isHeld = ({ id, address }: { id: string; address: string }) => sameId(state.get(address)?.id, id);
    if (invocation.applies) {
      const shown = [...(transcript?.progress ?? []), ...(transcript?.printedPlan?.resource_changes ?? [])];
      const applied = new Set(shown.map(({ address }) => address));
      notes.drop((note) => isHeld(note) && (applied.has(note.address) || isFinished(ledger.of(note.address))));
    }

    const suspects = this.#listSuspects(state, transcript?.printedPlan);
    const { verdicts, unchecked } = await inquiry.examine(suspects);
    const open = new Set([...verdicts.map(({ finding }) => finding.address), ...unchecked.map((one) => one.address)]);
    // A playbook that failed names no address, and has checked none.
    const cleared = unchecked.some(({ address }) => address === null)
      ? []
      : suspects.filter(({ address }) => !open.has(address) && !this.#isDenied(address));
    notes.drop((note) => isHeld(note) && cleared.some(({ address }) => address === note.address));
    const unconfirmed = unchecked
      .filter(({ address }) => suspects.some((one) => one.isTouched && (address === null || one.address === address)))
      .map(({ playbook, address, reason }) => `${address ?? playbook}: ${reason}`);
    if (unconfirmed.length) person.note('Terraform applied these, and Azure could not confirm it:', unconfirmed);
    if (verdicts.every(({ kind }) => kind === 'warning')) this.#requireNoneOwed(unchecked);
    return verdicts;
  }

  /** The plan stage saw these broken, so a look-up that fails now does not clear them. */
  #requireNoneOwed(unchecked: Survey['unchecked']): void {
    const { planFile, ledger } = this.uses;
    const details = (planFile.review?.repairs ?? []).flatMap(({ playbook, address, isConditional }) => {
      const gap = unchecked.find((one) => one.playbook === playbook && (one.address ?? address) === address);
      return gap && address && !isConditional && !isFinished(ledger.of(address)) ? `${address}: ${gap.reason}` : [];
    });
    if (details.length === 0) return;
    throw new Stop({
      code: 'not-healthy',
      reason: 'The plan lists repairs that tf did not make, since it could not check them again.',
      details: unique(details),
      next: 'Once Azure can be asked, plan again and apply.',
    });
  }

  #isDenied(address: string): boolean {
    const { playbooks, settings } = this.uses;
    return playbooks.some((playbook) => 'note' in playbook && isListed(settings.deny, playbook.id, address));
  }

  /** What the command vouches for by ending in success, without what `changing` has a change for. */
  #listSuspects(state: State, changing: Plan | undefined): Suspect[] {
    const { ledger, invocation } = this.uses;
    const reviewed = this.uses.approval.saved?.request.stateCopy && this.uses.approval.plan?.resource_changes;
    const imported = reviewed?.filter(({ change }) => change.importing) ?? [];
    const touched = new Set([...ledger.all('failed', 'imported'), ...imported].map(({ address }) => address));
    const isTargeted = invocation.applies ? this.#readTargets() : () => false;
    return state.instances
      .filter(({ mode, address }) => mode === 'managed' && !(changing && findChange(changing, address)))
      .filter(({ address }) => !this.uses.blocks.has(address))
      .map(({ address, type, id }) => ({
        ...{ address, type, id },
        isTouched: invocation.applies && touched.has(address),
        isTargeted: isTargeted(address),
      }));
  }

  #readTargets(): (address: string) => boolean {
    const { invocation, directory } = this.uses;
    const archive = directory.readPlanArchive();
    const targets = archive?.targets ?? invocation.values('target');
    const exclusions = archive?.exclusions ?? invocation.values('exclude');
    if (!archive && invocation.pick('target-file', 'exclude-file', 'invoke').length) return () => false;
    return (address) =>
      (targets.length === 0 || targets.some((target) => isUnder(address, target))) &&
      !exclusions.some((excluded) => isUnder(address, excluded));
  }

  get #isChecked(): boolean {
    const { invocation, directory } = this.uses;
    if (invocation.command !== 'apply' && invocation.command !== 'plan') return false;
    const archive = directory.readPlanArchive();
    return archive ? archive.mode === 'normal' : !invocation.isOn('destroy') && !invocation.isOn('refresh-only');
  }
}
