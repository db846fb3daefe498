import { type Action, addressOf, kindOf } from '../../../actions/index.js';
import type { Task } from '../../../actions/plan-context.js';
import { type AzureError, describeAzureError, valueOf } from '../../../azure/lookup.js';
import type { Backup } from '../../../journal/journal.js';
import type { Change } from '../../../journal/record.js';
import { Stop } from '../../../support/stop.js';
import { groupBy } from '../../../support/values.js';
import type { Plan } from '../../../terraform/plan.js';
import type { SavedPlan } from '../../../terraform/saved-plan.js';
import type { State } from '../../../terraform/state.js';
import { stateChanged } from '../../approval/violations.js';
import type { Uses } from '../../parts.js';
import { undoCommand } from './undo.js';

/** The only part that writes to state or Azure during a heal, and never before the journal has the change. */
export class Changes {
  constructor(
    private readonly uses: Uses<
      | 'states'
      | 'directory'
      | 'azure'
      | 'journal'
      | 'ledger'
      | 'agenda'
      | 'cancellation'
      | 'budget'
      | 'person'
      | 'announcer'
      | 'views'
      | 'forReview'
    >,
  ) {}

  /** Journals the changes and prints their undo. `plan` is the one that goes with them. */
  async intend(tasks: readonly Task[], plan?: Plan): Promise<Change[]> {
    if (tasks.length === 0) return [];
    const { cancellation, journal, directory, person, forReview } = this.uses;
    const kinds = tasks.map(({ action }) => kindOf(action));
    // A lock is in the way of the plan itself. The engine of a second gate has no journal of its own to write that in.
    const onlyUnlocks = kinds.every(({ inBackend }) => inBackend && !inBackend.writesState);
    if (forReview && (forReview.after || !onlyUnlocks)) throw new Error('a plan for review changes nothing');
    const changes = await Promise.all(tasks.map((task) => this.#toChange(task, plan)));
    const state = kinds.some(({ inState, inBackend }) => inState ?? inBackend?.writesState)
      ? await this.#backUp()
      : undefined;
    await cancellation.requireWanted();
    const undo = directory.print(undoCommand(journal.record.id, person.isAtTerminal));
    journal.record.undo = undo;
    journal.intend(changes, state);
    person.tell({ type: 'changing', undo: kinds.every(({ inBackend }) => inBackend) ? undefined : undo, changes });
    try {
      await cancellation.requireWanted();
    } catch (error) {
      journal.withdraw(changes);
      throw error;
    }
    return changes;
  }

  async changeAzure(tasks: readonly Task[]): Promise<void> {
    const { agenda, azure, budget, cancellation, journal, ledger } = this.uses;
    for (const same of groupRepeats(tasks)) {
      const [task] = same;
      const { action } = task;
      agenda.finish(same);
      const { connection } = await azure.find(addressOf(action));
      const changes = await this.intend([task]);
      ledger.append([{ kind: 'azure-changed' }]);
      const timeUp = AbortSignal.timeout(Math.ceil(Math.max(budget.timeLeft, budget.azurePatience)));
      try {
        await kindOf(action).inAzure?.perform(action, connection, AbortSignal.any([cancellation.signal, timeUp]));
      } catch (error) {
        // After any other failure the change may have been made, so it stays as one to undo.
        if ([400, 401, 403].includes((error as AzureError).statusCode ?? 0)) journal.withdraw(changes);
        cancellation.throwIfCancelled();
        throw new Stop({
          code: 'repair-failed',
          reason: `Azure did not take the repair: ${describeAzureError(error)}`,
          details: changes.map(({ summary }) => summary),
          next: 'Make the repair by hand, as someone who may.',
          commands: kindOf(action).commands(action),
          addresses: same.map(({ repair }) => repair.finding.address),
        });
      }
      journal.confirm(changes);
    }
  }

  /** All in one write. Imports are copied from the state inside `preview`. */
  async editState(wanted: readonly Task[], preview?: SavedPlan): Promise<void> {
    if (wanted.length === 0) return;
    const { agenda, views, states, ledger, journal } = this.uses;
    const tasks = groupRepeats(wanted).map(([first]) => first);
    const actions = tasks.map(({ action }) => action);
    const before = await views.state();
    const draft = before.toDraft();
    const events = actions.flatMap(
      (action) => kindOf(action).inState?.edit(action, draft, preview?.archive.state) ?? [],
    );
    // The evidence is as old as the last pull, and a prompt or a wait can have taken minutes.
    if (!before.isSameVersion(await states.pullState())) throw stateChanged('Run the command again.');

    const changes = await this.intend(tasks, preview?.plan);
    agenda.finish(wanted);
    ledger.append([...events, { kind: 'state-written' }]);
    await (findOwnWrite(actions)?.write?.(actions, states) ?? states.pushState(draft));
    journal.confirm(changes);
    const after = await views.state();
    if (holdSameInstances(after, draft)) return journal.noteState(after);
    throw new Stop({
      code: 'state-changed',
      reason: 'State does not hold what tf expected after its edit.',
      next: 'Check the state, then run the command again.',
    });
  }

  async #backUp(): Promise<Backup> {
    const { views, states } = this.uses;
    const state = await views.state();
    return { bytes: await states.encrypt(state), lineage: state.serial > 0 ? state.lineage : undefined };
  }

  async #toChange(task: Task, plan: Plan | undefined): Promise<Change> {
    const { views, announcer, agenda } = this.uses;
    const { action, repair } = task;
    const kind = kindOf(action);
    const identity = kind.inAzure && valueOf(await (await views.azure(addressOf(action))).identity());
    const beside = agenda
      .where(({ describeAftermath }) => kind.inState && describeAftermath)
      .filter((other) => addressOf(other.action) === addressOf(action));
    return {
      playbook: repair.finding.playbook,
      summary: kind.describe(action),
      action: kind.schema.parse(action),
      status: 'intended',
      at: new Date().toISOString(),
      identity: identity?.description,
      undo: announcer.printUndo(action),
      stays: beside.map((other) => kindOf(other.action).describeAftermath?.(other.action, plan)).find(Boolean),
    };
  }
}

/** Many errors can call for one change, such as a registration. */
const groupRepeats = (tasks: readonly Task[]) =>
  [...groupBy(tasks, ({ action }) => kindOf(action).describe(action)).values()] as [Task, ...Task[]][];

/** A kind's own command can stand in for the push only where all the actions are of that kind. */
function findOwnWrite(actions: readonly Action[]) {
  const [kind, ...others] = new Set(actions.map(kindOf));
  return others.length ? undefined : kind?.inState;
}

const holdSameInstances = (one: State, other: State): boolean =>
  one.instances.length === other.instances.length && one.instances.every(({ address }) => other.get(address));
