import { valueOf } from '../../azure/lookup.js';
import type { Diagnostic } from '../../errors/diagnostic.js';
import { readLock } from '../../errors/lock.js';
import { SECOND } from '../../support/duration.js';
import { Stop } from '../../support/stop.js';
import { actionOf, effectiveChanges, holdsMark, type Plan } from '../../terraform/plan.js';
import type { State } from '../../terraform/state.js';
import type { Uses } from '../parts.js';

/**
 * A wait is no approval. The run that holds the lock may be applying a newer commit, and an `-auto-approve` that waits
 * it out would then revert that commit with a plan that nobody has seen.
 */
export class LockWait {
  #stateBefore: State | undefined;
  /** The holder had gone, or the backend was down, before tf could read state. A later reading may include another run's write. */
  #mayHaveMissedWrite = false;

  constructor(private readonly uses: Uses<'states' | 'backend' | 'cancellation'>) {}

  get isOpen(): boolean {
    return this.#stateBefore !== undefined || this.#mayHaveMissedWrite;
  }

  /** Call when an apply that has no plan yet, and no person to see one, could not get the lock or reach the backend. */
  async begin(lockErrors: readonly Diagnostic[]): Promise<void> {
    if (this.isOpen) return;
    const { backend, cancellation } = this.uses;
    const met = lockErrors.map(readLock).find(Boolean);
    const sight = lockErrors.length ? valueOf(await cancellation.untilCancelled(backend.look())) : undefined;
    const isStillHeld = sight?.lock !== undefined && sight.lock.id === met?.id;
    this.#stateBefore = sight?.state;
    this.#mayHaveMissedWrite = !sight || !(isStillHeld || met?.operation === 'plan');
  }

  /** Call after each wait, to stop early. */
  async afterWait(): Promise<void> {
    const { backend, states } = this.uses;
    if (this.#stateBefore || !this.#mayHaveMissedWrite || !backend.blob) return this.requireNoWrite();
    // The blob's time, which is in whole seconds, tells whether this is still the state that the run began with.
    const state = await states.pullState().catch(() => undefined);
    const blob = state && valueOf(await backend.readBlob());
    if (!blob || blob.writtenAt + SECOND > performance.timeOrigin) return;
    this.#stateBefore = state;
    this.#mayHaveMissedWrite = false;
  }

  async requireNoWrite(): Promise<void> {
    if (this.#stateBefore && !this.#stateBefore.isSameVersion(await this.uses.states.pullState()))
      throw otherRunWrote('has changed the state');
  }

  /** Call before tf writes state itself. */
  async allowOwnWrites(): Promise<void> {
    await this.requireNoWrite();
    this.#stateBefore = undefined;
  }

  /** Call with the first plan that got the lock. Terraform refuses to apply it over any later write. */
  async end(plan: Plan): Promise<void> {
    await this.allowOwnWrites();
    if (this.#mayHaveMissedWrite && !onlyCreates(plan)) throw otherRunWrote('may have changed the state');
    this.#mayHaveMissedWrite = false;
  }
}

/** An output that is not yet known follows from a create. */
const onlyCreates = (plan: Plan): boolean =>
  effectiveChanges(plan).every((change) => actionOf(change) === 'create') &&
  Object.values(plan.output_changes ?? {}).every(
    ({ actions: [action], after_unknown: unknown }) => action === 'create' || action === 'no-op' || holdsMark(unknown),
  );

const otherRunWrote = (what: string): Stop =>
  new Stop({
    code: 'state-changed',
    reason: `Another run ${what} while tf waited, perhaps from a newer commit than this one.`,
    next: 'Check that this is the newest commit, and then run the command again.',
  });
