import { valueOf } from '../../azure/lookup.js';
import type { Diagnostic } from '../../errors/diagnostic.js';
import { readLock } from '../../errors/lock.js';
import { SECOND } from '../../support/duration.js';
import { Stop } from '../../support/stop.js';
import { actionOf, effectiveChanges, holdsMark, type Plan } from '../../terraform/plan.js';
import type { State } from '../../terraform/state.js';
import type { Ports } from '../ports/ports.js';
import type { Cancellation } from './cancellation.js';

/**
 * Notices another run's write while tf waits for the lock. That run may be applying a newer commit. An `-auto-approve`
 * that went on afterwards would revert the newer commit, with a plan that nobody has seen.
 */
export class LockWait {
  #stateBefore: State | undefined;
  /** tf could not read state while the lock was still held, so it cannot tell whether the holder wrote. */
  #mayHaveMissedWrite = false;

  constructor(
    private readonly ports: Pick<Ports, 'states' | 'backend' | 'clock'>,
    private readonly cancellation: Cancellation,
  ) {}

  get isOpen(): boolean {
    return this.#stateBefore !== undefined || this.#mayHaveMissedWrite;
  }

  /** Call when an unattended apply, which has no plan yet, could not get the lock or reach the backend. */
  async begin(lockErrors: readonly Diagnostic[]): Promise<void> {
    if (this.isOpen) return;
    const met = lockErrors.map(readLock).find(Boolean);
    const look = () => this.cancellation.untilCancelled(this.ports.backend.look());
    const sight = lockErrors.length ? valueOf(await look()) : undefined;
    const isStillHeld = sight?.lock !== undefined && sight.lock.id === met?.id;
    this.#stateBefore = sight?.state;
    this.#mayHaveMissedWrite = !sight || !(isStillHeld || met?.operation === 'plan');
  }

  /** Call after each wait, so that the heal stops as soon as the other run has written. */
  async requireNoWriteDuringWait(): Promise<void> {
    const { backend, states, clock } = this.ports;
    if (this.#stateBefore || !this.#mayHaveMissedWrite || !backend.blob) return this.requireNoWrite();
    // If the blob was last written before this run began, no write was missed. Its time is in whole seconds.
    const state = await states.pullState().catch(() => undefined);
    const blob = state && valueOf(await backend.readBlob());
    if (!blob || blob.writtenAt + SECOND > clock.startedAt) return;
    this.#stateBefore = state;
    this.#mayHaveMissedWrite = false;
  }

  async requireNoWrite(): Promise<void> {
    if (this.#stateBefore && !this.#stateBefore.isSameVersion(await this.ports.states.pullState()))
      throw otherRunWrote('has changed the state');
  }

  /** Call before tf writes state itself. */
  async allowOwnWrites(): Promise<void> {
    await this.requireNoWrite();
    this.#stateBefore = undefined;
  }

  /** Call with the first plan that got the lock. Terraform itself refuses to apply that plan over any later write. */
  async end(plan: Plan): Promise<void> {
    await this.allowOwnWrites();
    if (this.#mayHaveMissedWrite && !onlyCreates(plan)) throw otherRunWrote('may have changed the state');
    this.#mayHaveMissedWrite = false;
  }
}

/** An output whose new value is not yet known follows from a create, so it counts as one. */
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
