import { type Action, addressOf, kindOf } from '../../../actions/index.js';
import type { UndoResult } from '../../../actions/kind.js';
import { describeAzureError } from '../../../azure/lookup.js';
import { digestOf } from '../../../journal/new-record.js';
import type { Change, RunRecord } from '../../../journal/record.js';
import { messageOf } from '../../../support/errors.js';
import { writeDurably } from '../../../support/files.js';
import type { Command } from '../../../support/shell.js';
import { remember } from '../../../support/values.js';
import { State, type StateDraft } from '../../../terraform/state.js';
import { findAfterLaterWrites, findById, type Whereabouts } from './find-object.js';
import type { Uses } from '../../parts.js';

/** What became of one change. `left`: it may no longer be the run's to undo, so tf does not touch it. */
export interface UndoOutcome {
  change: Change;
  result: UndoResult | 'left' | 'failed';
  why?: string;
  /** Where its object is now, if tf has found it in state. */
  address?: string;
}

/** A command from a log is often run where nobody can be asked. */
export const undoCommand = (run: string, isAtTerminal: boolean): Command => [
  ...['tf', 'heal', 'undo', run],
  ...(isAtTerminal ? [] : ['--yes']),
];

/** Puts back only what a change touched, into the state of today, so that later applies stand. */
export class Undo {
  /** An interrupt starts the put-back at once, and the end of the run waits for that same one. */
  readonly #underWay = new Map<Change, Promise<UndoOutcome>>();

  constructor(private readonly uses: Uses<'states' | 'directory' | 'azure' | 'journal' | 'budget' | 'views'>) {}

  /** Undoes each change, newest first, and notes in it how that went. */
  async putBack(record: RunRecord, changes: readonly Change[]): Promise<UndoOutcome[]> {
    const newestFirst = changes.toReversed();
    // Access comes back first: it is what somebody may be missing right now.
    const inAzure = await Promise.all(
      newestFirst
        .filter(({ action }) => kindOf(action).inAzure)
        .map((change) => remember(this.#underWay, change, () => this.#inAzure(change).then(note))),
    );
    return [...inAzure, ...(await this.#inState(record, newestFirst)).map(note)];
  }

  /** What `putBack` would come to. It writes nothing. */
  async preview(record: RunRecord, changes: readonly Change[]): Promise<UndoOutcome[]> {
    const newestFirst = changes.toReversed();
    const inAzure = newestFirst.filter(({ action }) => kindOf(action).inAzure);
    return [
      ...(await Promise.all(inAzure.map((change) => this.#inAzure(change, true)))),
      ...(await this.#inState(record, newestFirst, true)),
    ];
  }

  async #inAzure(change: Change, isPreview = false): Promise<UndoOutcome> {
    const { azure, budget } = this.uses;
    const { action, at, status } = change;
    try {
      // Without the run's signal: an interrupt is the commonest reason to put something back.
      const connection = (await azure.find(addressOf(action))).connection.within({ patience: budget.azurePatience });
      const [hooks, made] = [kindOf(action).inAzure, { at, isConfirmed: status === 'done' }];
      const foresee = async () => ((await hooks?.isBack?.(action, connection, made)) ? 'superseded' : 'undone');
      const result = await (isPreview ? foresee() : hooks?.undo?.(action, connection, made));
      return { change, result: result ?? 'left' };
    } catch (error) {
      return { change, result: 'failed', why: describeAzureError(error) };
    }
  }

  async #inState(record: RunRecord, all: readonly Change[], isPreview = false): Promise<UndoOutcome[]> {
    const { states, directory } = this.uses;
    const changes = all.filter(({ action }) => kindOf(action).inState);
    if (changes.length === 0) return [];
    const fail = (change: Change, error: unknown): UndoOutcome => ({ change, result: 'failed', why: messageOf(error) });
    try {
      if (directory.findUnsavedState()) throw new Error('state lacks what errored.tfstate holds, so save that first');
      const state = await states.pullState();
      const isOtherBackend = record.backend !== undefined && record.backend !== digestOf(directory.origin);
      // A state that had never been written gets its lineage with the first write.
      const isOtherLineage = record.lineage && state.lineage !== record.lineage;
      if (isOtherBackend || isOtherLineage) throw new Error('this is not the state that the run edited');

      const draft = state.toDraft();
      const backups = new Map<string | undefined, Promise<StateDraft | undefined>>();
      const outcomes: UndoOutcome[] = [];
      for (const change of changes) {
        const readBackup = () => remember(backups, change.backup, () => this.#readBackup(record, change.backup));
        try {
          const id = await kindOf(change.action).inState?.objectId?.(change.action, readBackup);
          const found =
            id === undefined
              ? this.#findPlace(change, record, state)
              : await this.#findObject(id, change, record, state);
          outcomes.push(await revert(change, found, draft, readBackup));
        } catch (error) {
          outcomes.push(fail(change, error));
        }
      }
      if (draft.isChanged && !isPreview) {
        await this.#keepBackup(record, state);
        await states.pushState(draft);
      }
      return outcomes;
    } catch (error) {
      return changes.map((change) => fail(change, error));
    }
  }

  /** For what was taken out of state, and so cannot be followed through a `moved` block. */
  #findPlace({ action }: Change, record: RunRecord, state: State): Whereabouts {
    const address = addressOf(action) ?? '';
    return this.#isAsLeft(record, state) || this.uses.directory.isDeclared(address)
      ? { address }
      : { address, doubt: 'the configuration no longer has that address, so the next apply would destroy it' };
  }

  #isAsLeft(record: RunRecord, state: State): boolean {
    return record === this.uses.journal.record || record.serial === state.serial;
  }

  async #findObject(id: string, { action, at, status }: Change, record: RunRecord, state: State): Promise<Whereabouts> {
    const { views } = this.uses;
    const address = addressOf(action) ?? '';
    // State need not spell an id as the import did.
    if (record.serial === state.serial && status === 'done' && state.get(address)) return { address };
    const object = { address, id, at };
    return this.#isAsLeft(record, state)
      ? findById(object, state)
      : findAfterLaterWrites(object, state, (found) => views.azure(found));
  }

  async #readBackup({ id }: RunRecord, name: string | undefined): Promise<StateDraft | undefined> {
    const { journal, states } = this.uses;
    const text = journal.store.readBackup(id, name);
    return text === undefined ? undefined : (await states.decrypt(new State(text))).toDraft();
  }

  async #keepBackup({ id }: RunRecord, state: State): Promise<void> {
    const { journal, states } = this.uses;
    try {
      writeDurably(journal.store.backupPath(id, 'before-undo.tfstate'), await states.encrypt(state));
    } catch {
      // A full disk must not stop tf from putting things back.
    }
  }
}

/** The same action, for the address that its object has now. */
export const relocate = ({ change: { action }, address }: UndoOutcome): Action =>
  address && 'address' in action ? { ...action, address } : action;

async function revert(
  change: Change,
  found: Whereabouts,
  draft: StateDraft,
  readBackup: () => Promise<StateDraft | undefined>,
): Promise<UndoOutcome> {
  if ('gone' in found) return { change, result: 'superseded', why: found.gone };
  const { address, doubt: why } = found;
  if (why && !address) return { change, result: 'left', why };
  const { action } = change;
  // In doubt, a copy shows whether there would be anything to undo.
  const tools = { draft: why ? draft.toDraft() : draft, address: address ?? addressOf(action) ?? '', readBackup };
  const result = (await kindOf(action).inState?.undo?.(action, tools)) ?? 'left';
  return why && result === 'undone' ? { change, result: 'left', why, address } : { change, result, address };
}

function note(outcome: UndoOutcome): UndoOutcome {
  const { change, result, why } = outcome;
  if (result === 'failed') change.problem = why;
  else if (result !== 'left') {
    change.status = result;
    delete change.problem;
  }
  return outcome;
}
