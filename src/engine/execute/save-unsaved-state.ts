import { type Action, kindOf } from '../../actions/index.js';
import type { Diagnostic } from '../../errors/diagnostic.js';
import type { Veto } from '../../errors/vetoes.js';
import type { Aftermath, Finding, Verdict } from '../../playbook-api/index.js';
import { messageOf } from '../../support/errors.js';
import { Stop, type StopDetails } from '../../support/stop.js';
import { compareOrigins } from '../../terraform/origin.js';
import type { Result } from '../../terraform/result.js';
import { Failure } from '../run/failure.js';
import type { Uses } from '../parts.js';
import { recognise } from '../investigate/recognise.js';

/** Lets a playbook answer a veto, before anything else is read or done. Short of success, the veto stands. */
export class Rescue {
  constructor(
    private readonly uses: Uses<
      | 'invocation'
      | 'playbooks'
      | 'directory'
      | 'ledger'
      | 'agenda'
      | 'cancellation'
      | 'person'
      | 'announcer'
      | 'waits'
      | 'inquiry'
      | 'consent'
      | 'backendChanges'
    >,
  ) {}

  /** What is left of the failure once its veto is lifted. Undefined where no playbook answers one. */
  async answer(failure: Failure): Promise<Failure | undefined> {
    const { playbooks, directory, ledger, person } = this.uses;
    const { result } = failure;
    const { veto, errors } = result;
    const able = playbooks.filter(({ answersVetoes }) => veto && answersVetoes?.includes(veto.code));
    const { findings, unexplained } = recognise(errors, able);
    const [finding] = findings;
    if (!veto || !finding) return undefined;

    const own = errors.filter((error) => !unexplained.includes(error));
    const rest = unexplained.filter((error) => !isEchoOf(own, error));
    const other = result.vetoAmong(rest);
    if (other || veto.isFinal) throw standing(veto, other?.reason);
    const actions = await this.#agree(veto, { ...finding, aftermath: this.#describeAftermath(failure) });
    await this.#carryOut(veto, actions);
    ledger.append([{ kind: 'state-written' }]);
    const remaining = directory.findUnsavedState();
    if (remaining) throw new Stop(remaining);
    person.tell({ type: 'step', text: 'State is saved and unlocked', details: [] });
    return new Failure(withErrors(result, rest), failure.apply);
  }

  /** Waits for as long as the playbook asks to, and puts the repair that follows on the agenda. */
  async #agree(veto: Veto, finding: Finding): Promise<Action[]> {
    const { ledger, cancellation, person, announcer, inquiry, consent, waits } = this.uses;
    // The other errors have their turn afterwards, and none is a reason to leave state unsaved.
    ledger.append([{ kind: 'diagnosed', unexplained: [] }]);
    let verdict: Verdict | undefined;
    try {
      await cancellation.requireWanted();
      // A backend that hangs can outlast the job, whose log must say where the state is.
      if (veto.details) person.note(veto.reason, veto.details);
      for (;;) {
        [verdict] = await inquiry.investigate([finding]);
        announcer.announce(verdict ? [verdict] : []);
        if (verdict?.kind !== 'repair') break;
        await consent.seek([verdict]);
        if (!verdict.actions.some(({ kind }) => kind === 'wait')) return verdict.actions;
        await waits.waitOut();
      }
    } catch (error) {
      const isUnpermitted = error instanceof Stop && error.why.code === 'not-permitted';
      const permit = isUnpermitted ? ` For the future, --heal-allow=${finding.playbook} permits it.` : '';
      throw standing(veto, messageOf(error) + permit, byHand(verdict?.kind === 'repair' ? verdict.actions : []));
    }
    const refusal = verdict?.kind === 'refusal' ? verdict : undefined;
    throw standing(veto, verdict?.reason, refusal?.commands && { next: refusal.next, commands: refusal.commands });
  }

  async #carryOut(veto: Veto, actions: Action[]): Promise<void> {
    const { backendChanges, agenda } = this.uses;
    try {
      await backendChanges.make();
    } catch (error) {
      const left = actions.filter((action) => agenda.tasks.some((task) => task.action === action));
      const why = error instanceof Stop && error.why.commands ? error.why : undefined;
      throw standing(veto, messageOf(error), why ? { next: why.next, commands: why.commands } : byHand(left));
    }
  }

  #describeAftermath({ result, apply }: Failure): Aftermath {
    const { invocation, directory, ledger } = this.uses;
    // A plan that was made against a copy names the real state only once it has been opened.
    const archive = ledger.approved?.archive ?? directory.readPlanArchive();
    const isForAnother = invocation.planFile && (!archive || compareOrigins(archive.origin, directory.origin));
    return {
      errors: result.errors,
      times: result.times,
      isElsewhere: Boolean(isForAnother) || invocation.pick('state', 'state-out').length > 0,
      plannedFrom: archive?.state,
      plan: apply?.plan ?? result.transcript.printedPlan,
      progress: result.transcript.progress,
    };
  }
}

type Advice = Pick<StopDetails, 'next' | 'commands'>;

const standing = (veto: Veto, why: string | undefined, advice?: Advice): Stop =>
  new Stop({ ...veto, details: [...(why ? [why] : []), ...(veto.details ?? [])], ...advice });

function byHand(actions: readonly Action[]): Advice | undefined {
  const commands = actions.flatMap((action) => kindOf(action).commands(action));
  return commands.length ? { next: 'Stop any queued run, and then make the repair by hand.', commands } : undefined;
}

/** Each snapshot that terraform fails to save during an apply is an error too, with the backend's words alone. */
function isEchoOf(errors: readonly Diagnostic[], { address, file, text }: Diagnostic): boolean {
  const withoutIds = (words: string) => words.replace(/[\da-f]*\d[\da-f]*|\b[a-f]{4}\b|\s/gi, '');
  return address === null && file === null && errors.some((error) => withoutIds(error.text).endsWith(withoutIds(text)));
}

const withErrors = (result: Result, errors: Diagnostic[]): Result => ({
  exitCode: result.exitCode,
  hasSucceeded: false,
  errors,
  transcript: result.transcript,
  times: result.times,
  veto: undefined,
  vetoAmong: (some) => result.vetoAmong(some),
  isLockFailure: false,
  showErrors: () => result.showErrors(),
});
