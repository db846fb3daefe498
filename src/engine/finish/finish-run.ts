import { addressOf, canBeUndone, kindOf } from '../../actions/index.js';
import { type Change, isKnown, type RunOutcome, type RunRecord } from '../../journal/record.js';
import { isInEffect } from '../../journal/store.js';
import type { Diagnosed } from '../../playbook-api/index.js';
import type { StopDetails } from '../../support/stop.js';
import { stringsIn } from '../../support/values.js';
import { hasSucceeded } from '../../terraform/user-command.js';
import type { Done, Stopped } from '../run/failure.js';
import { completeNextStep, noteUnfinished } from './next-step.js';
import type { Uses } from '../parts.js';
import { describeProgress } from './progress.js';

const WITHHELD = {
  cause: 'The details are left out, since the error may quote a sensitive value.',
  next: "Read them in the run's own output.",
  commands: [],
};

/** Ends the run: after a stop puts back what was taken away, then closes the record. */
export class Ending {
  constructor(
    private readonly uses: Uses<
      | 'invocation'
      | 'settings'
      | 'directory'
      | 'journal'
      | 'secrets'
      | 'cancellation'
      | 'person'
      | 'views'
      | 'ledger'
      | 'blocks'
      | 'approval'
      | 'inquiry'
      | 'undo'
      | 'diagnoser'
      | 'advisor'
    >,
  ) {}

  /** `amend` runs once things are put back, and may add to the stop. */
  async finish(end: Done | Stopped, amend: (why: StopDetails) => Promise<StopDetails>): Promise<RunRecord> {
    const { journal, directory, invocation, settings, secrets, person, diagnoser } = this.uses;
    const { record } = journal;
    if (end.kind === 'stopped') {
      await this.#putBack(end.why);
      const why = await completeNextStep(this.uses, this.uses.blocks.withOthers(end.why));
      const { code, reason, details = [], next, commands = [] } = await amend(why);
      const { done, left } = describeProgress(record, this.uses.ledger, this.uses.approval.plan);
      if (done.length) record.partial = { done, left };
      record.stop = { code, reason, details, left, next, commands: commands.map((one) => directory.print(one)) };
    }
    if (end.kind === 'done' && end.exitCode === 1) await noteUnfinished(this.uses);
    await this.#noteStateLeft(end);
    record.exitCode = end.kind === 'done' ? end.exitCode : 1;
    record.outcome = this.#toOutcome(end);
    const isJournalled =
      record.attempts > 1 ||
      record.changes.length > 0 ||
      record.outcome === 'healed' ||
      Boolean(record.review?.repairs.length);
    const diagnosed = diagnoser.match();
    const isSummarised = (record.stop ?? diagnosed[0]) && (invocation.env.GITHUB_ACTIONS || invocation.env.TF_BUILD);
    const mayHideSecret = isJournalled || isSummarised || settings.report ? !(await this.#learnSecrets()) : false;
    await this.#diagnose(diagnosed, mayHideSecret);
    if (mayHideSecret) secrets.withhold(record.errors.flatMap(({ file, summary }) => (file === null ? [] : summary)));
    secrets.addPartsQuotedIn(record.errors.map(({ summary }) => summary));
    await this.uses.advisor.conclude(isJournalled);
    record.endedAt = new Date().toISOString();
    if (isJournalled) journal.close();
    person.tell({ type: 'finished', record });
    return person.mask(record);
  }

  /** Makes again what was taken away in Azure, and leaves state for the end of the run. */
  async putBackAccess(isAt: (address: string | null) => boolean = () => true): Promise<void> {
    const { journal, undo } = this.uses;
    const made = this.#changes
      .filter(({ action }) => isAt(addressOf(action)))
      .filter(({ status, action }) => status === 'done' && !editsState({ action }) && canBeUndone(action));
    await undo.putBack(journal.record, made);
    if (made.length) journal.save();
  }

  get #changes(): Change[] {
    return this.uses.journal.record.changes.filter(isKnown);
  }

  async #putBack({ isStateUnsafe }: StopDetails): Promise<void> {
    const staying = this.#changes.filter(({ action }) => kindOf(action).inState?.staysOnStop);
    const kept = new Set(staying.map(({ action }) => addressOf(action)));
    const due = this.#changes
      .filter((change) => isInEffect(change) && canBeUndone(change.action))
      .filter((change) => !(editsState(change) && kept.has(addressOf(change.action))));
    const blocked = isStateUnsafe ? due.filter(editsState) : [];
    for (const change of blocked) change.problem = 'state is not safe to write';
    const possible = due.filter((change) => !blocked.includes(change));
    await this.uses.undo.putBack(this.uses.journal.record, possible);
  }

  /** Where this stays unknown, a later undo assumes that somebody has written state since. */
  async #noteStateLeft(end: Done | Stopped): Promise<void> {
    const { journal, views, cancellation } = this.uses;
    const isUnsure = end.kind === 'stopped' && (end.why.isStateUnsafe ?? end.why.code === 'state-changed');
    if (isUnsure || !this.#changes.some((change) => isInEffect(change) && editsState(change))) return;
    const state = await cancellation.untilCancelled(views.state()).catch(() => undefined);
    if (state) journal.noteState(state);
  }

  /** The terminal has just shown the errors themselves, so only the record goes without what may quote a secret. */
  async #diagnose(diagnosed: Diagnosed[], mayHideSecret: boolean): Promise<void> {
    const { diagnoser, secrets, person, journal } = this.uses;
    const advised = await diagnoser.investigate(diagnosed);
    secrets.addPartsQuotedIn(stringsIn(advised.map(({ cause, next, commands }) => [cause, next, commands])));
    const diagnoses = diagnoser.describe(advised);
    if (diagnoses.length) person.tell({ type: 'diagnoses', diagnoses });
    journal.record.diagnoses = diagnoses.map((one) =>
      mayHideSecret && one.file !== null ? { ...one, ...WITHHELD } : one,
    );
  }

  /** The errors are about to be written down, and may quote a value that only a plan marks as sensitive. False if that stays unknown. */
  async #learnSecrets(): Promise<boolean> {
    const { views, invocation, journal, cancellation, approval, directory } = this.uses;
    const { errors } = journal.record;
    if (errors.length === 0 || views.hasReadWholePlan || invocation.command === 'init') return true;
    const located = errors.filter(({ file }) => file !== null);
    try {
      await cancellation.untilCancelled(views.state());
      if (invocation.planFile) await approval.begin();
      else if (located.length) await views.currentPlan({ refresh: false, isOptional: true });
    } catch {
      // What could not be learned is withheld.
    }
    return views.hasReadWholePlan || !(invocation.planFile ?? directory.marksValues());
  }

  #toOutcome(end: Done | Stopped): RunOutcome {
    const { journal, invocation } = this.uses;
    if (end.kind === 'stopped') return end.why.needsApproval ? 'needs-approval' : 'failed';
    if (!hasSucceeded(end, invocation.line)) return 'failed';
    const { attempts, findings, review } = journal.record;
    // A repair that is only listed has healed nothing yet.
    if (review?.repairs.length) return 'ok';
    return attempts > 1 || findings.some(({ verdict }) => verdict === 'repair') ? 'healed' : 'ok';
  }
}

const editsState = ({ action }: Pick<Change, 'action'>) => kindOf(action).inState !== undefined;
