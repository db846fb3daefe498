import type { Placeholder, StateEvent } from '../../actions/plan-context.js';
import type { Diagnostic } from '../../errors/diagnostic.js';
import type { Repair } from '../../playbook-api/index.js';
import type { StopDetails } from '../../support/stop.js';
import { remember } from '../../support/values.js';
import type { ResourceChange } from '../../terraform/plan.js';
import type { SavedPlan } from '../../terraform/saved-plan.js';
import type { StateDraft } from '../../terraform/state.js';
import type { ResourceOperation } from '../../terraform/transcript.js';

/** Who made the tainted object, if a failed create left one: that create, or something before it. */
export type Taint = 'own' | 'older' | 'unknown';

type ApplyEffect = { address: string } & (
  | { kind: 'began'; elapsed: number }
  | { kind: 'created' | 'updated' }
  | { kind: 'destroyed'; id?: string; isDeposed: boolean }
  | ({ kind: 'failed'; taint?: Taint; taintedId?: string } & Pick<
      FailedOperation,
      'operation' | 'error' | 'sent' | 'named'
    >)
  /** Of its failed update, the attributes that Azure does not show and that a new plan would not send again. */
  | { kind: 'unsent'; attributes: string[]; isPlannedAgain: boolean; mayBeUnchanged?: boolean }
  /** A playbook knew its latest error. */
  | { kind: 'recognised' }
  /** Neither output nor state shows whether its change was made; `not-begun` later shows that it was not. */
  | { kind: 'unsure' | 'not-begun' }
  /** A refresh brought somebody else's change into state. */
  | { kind: 'drifted' }
  /** What its failure left has been refreshed into state. */
  | { kind: 'refreshed' }
  | { kind: 'replacement-requested' }
  /** A newly approved plan has a change for it, which nothing earlier has spent. */
  | { kind: 'approved' }
  /** No plan of this run may change it any more. `behind` is the blocked address that it is held back for. */
  | { kind: 'blocked'; behind?: string }
);

type AddressEffect = ApplyEffect | StateEvent;

type RunEffect =
  /** An apply of a whole plan began, which put that plan's refresh into state. */
  | { kind: 'refreshed-all' }
  | { kind: 'plan-approved'; saved: SavedPlan }
  /** Terraform actions ran. */
  | { kind: 'invoked'; count: number }
  /** Terraform, tf, or the holder of the lock may have written state. */
  | { kind: 'state-written' }
  /** The errors of an attempt that no playbook knew. */
  | { kind: 'diagnosed'; unexplained: Diagnostic[] }
  /** With all its errors, or with none. */
  | { kind: 'attempt-ended'; errors: Diagnostic[] }
  /** A stop that blocks only its own addresses, and ends the run once the rest is done. */
  | { kind: 'confined'; why: StopDetails }
  | { kind: 'proposed'; repair: Repair }
  /** From here on, plans are made against this copy of state. After a stand-in they must not refresh it. */
  | { kind: 'rehearsed'; copy: StateDraft; standIns: Placeholder[] }
  | { kind: 'azure-changed' }
  | { kind: 'waited' }
  /** No playbook matched these errors. */
  | { kind: 'unmatched'; errors: Diagnostic[] }
  /** Parallelism was halved. */
  | { kind: 'slowed-down' }
  /** Another attempt began. */
  | { kind: 'retried' };

export type HistoryEvent = AddressEffect | RunEffect;

export interface FailedOperation {
  operation: ResourceOperation;
  error: Diagnostic;
  /** The change as the plan that failed had it. */
  sent?: ResourceChange;
  /** Set where an earlier run left it, and `--heal-finish` names it: the attributes that the flag gives, if any. */
  named?: string[];
  /** Of an update, once tf has looked: the attributes that Azure does not show and that a new plan would not send again. */
  unsent?: string[];
  /** Nothing shows that the update was to change those. Sending one could undo a change made in Azure, such as a new password. */
  mayBeUnchanged?: boolean;
  /** A new plan has all that is left of the update, so any later apply would finish it. */
  isPlannedAgain?: boolean;
  /** The provider finished it, and what failed came after, such as a postcondition. */
  hasCompleted: boolean;
  /** The attributes that tf has set in state since. */
  patched: string[];
  taint: Taint;
  isRecognised: boolean;
  isRefreshed: boolean;
  /** What it left was untainted, and only a refresh shows what that lacks. A later approval does not change this. */
  isKept?: boolean;
  /** The approved plan was made after it, and so shows what it left. */
  isReviewed: boolean;
}

/** What this run has done to one address since its change was approved. */
export interface ResourceHistory {
  isCreated: boolean;
  isUpdated: boolean;
  /** Its current object, not a deposed one. */
  isDestroyed: boolean;
  isUnsure: boolean;
  isDrifted: boolean;
  isForgotten: boolean;
  isUntainted: boolean;
  isReplacementDue: boolean;
  isBlocked: boolean;
  imported?: 'own' | 'foreign';
  patched: string[];
  /** The objects that its failed creates left. */
  taintedIds: string[];
  /** Its latest operation, if that failed. */
  failure?: FailedOperation;
}

/** The part of the history that the gate reads. */
export interface History {
  of(address: string): ResourceHistory;
  /** Terraform actions that have run since the approval. */
  readonly actionsInvoked: number;
  /** Something is blocked, so the run can no longer end in success. */
  readonly isPartial: boolean;
}

const NO_PAST: ResourceHistory = Object.freeze({
  ...{ isCreated: false, isUpdated: false, isDestroyed: false, isUnsure: false, isBlocked: false },
  ...{ isDrifted: false, isForgotten: false, isUntainted: false, isReplacementDue: false, patched: [], taintedIds: [] },
});

/** Everything that this run has brought about, in order. Nothing is ever taken out; all else is derived. */
export class Ledger implements History {
  readonly #events: HistoryEvent[] = [];
  readonly #byKind = new Map<HistoryEvent['kind'], HistoryEvent[]>();
  readonly #byAddress = new Map<string, AddressEffect[]>();

  append(events: readonly HistoryEvent[]): void {
    for (const event of events) {
      this.#events.push(event);
      remember(this.#byKind, event.kind, () => []).push(event);
      if ('address' in event) remember(this.#byAddress, event.address, () => []).push(event);
    }
  }

  of(address: string): ResourceHistory {
    return this.#byAddress.get(address)?.reduce(advance, NO_PAST) ?? NO_PAST;
  }

  /** The addresses whose past passes the test. */
  where(test: (resourceHistory: ResourceHistory) => unknown): string[] {
    return [...this.#byAddress.keys()].filter((address) => test(this.of(address)));
  }

  all<Kind extends HistoryEvent['kind']>(...kinds: Kind[]): (HistoryEvent & { kind: Kind })[] {
    return this.#events.filter((event): event is HistoryEvent & { kind: Kind } => kinds.includes(event.kind as Kind));
  }

  count(...kinds: HistoryEvent['kind'][]): number {
    return kinds.reduce((sum, kind) => sum + (this.#byKind.get(kind)?.length ?? 0), 0);
  }

  /** The saved plan that bounds all later ones. */
  get approved(): SavedPlan | undefined {
    const latest = this.#byKind.get('plan-approved')?.at(-1);
    return latest?.kind === 'plan-approved' ? latest.saved : undefined;
  }

  /** The user's own command is the first. */
  get attempts(): number {
    return 1 + this.count('retried');
  }

  get hasBegunApplying(): boolean {
    return this.count('began', 'failed', 'refreshed-all') > 0;
  }

  get isPartial(): boolean {
    return this.count('blocked') > 0;
  }

  get actionsInvoked(): number {
    return this.all('invoked', 'plan-approved').reduce(
      (sum, event) => (event.kind === 'invoked' ? sum + event.count : 0),
      0,
    );
  }
}

export const isFinished = ({ isCreated, isUpdated }: ResourceHistory): boolean => isCreated || isUpdated;

function advance(resourceHistory: ResourceHistory, event: AddressEffect): ResourceHistory {
  const { failure } = resourceHistory;
  const done = { ...resourceHistory, isUnsure: false, isDrifted: false, failure: undefined };
  switch (event.kind) {
    case 'began':
      return resourceHistory;
    case 'created':
      return { ...done, isCreated: true, isForgotten: false, isReplacementDue: false };
    case 'updated':
      return { ...done, isUpdated: true, patched: [] };
    case 'destroyed': {
      const remaining = failure?.operation === 'delete' ? undefined : failure;
      if (event.isDeposed) return { ...resourceHistory, failure: remaining };
      return { ...resourceHistory, isDestroyed: true, isUnsure: false, isReplacementDue: false, failure: remaining };
    }
    case 'failed': {
      const { operation, error, sent, named, taintedId } = event;
      const taintedIds = taintedId ? [...resourceHistory.taintedIds, taintedId] : resourceHistory.taintedIds;
      // What is older than this try may be an earlier one's.
      const earlier = failure?.operation === 'create' && !failure.isReviewed ? failure.taint : undefined;
      const taint = event.taint !== 'own' && earlier && earlier !== 'older' ? earlier : (event.taint ?? 'own');
      const latest = {
        ...{ operation, error, sent, named, taint, patched: [], hasCompleted: resourceHistory.isUpdated },
        ...{ isRecognised: false, isRefreshed: false, isReviewed: false },
      };
      // A provider can report a create as complete, and terraform then reject its result.
      const isCreated = resourceHistory.isCreated && operation !== 'create';
      return {
        ...resourceHistory,
        taintedIds,
        isCreated,
        isUpdated: resourceHistory.isUpdated && operation !== 'update',
        failure: latest,
      };
    }
    case 'recognised':
      return { ...resourceHistory, failure: failure && { ...failure, isRecognised: true } };
    case 'unsent': {
      const { attributes: unsent, isPlannedAgain, mayBeUnchanged } = event;
      return { ...resourceHistory, failure: failure && { ...failure, unsent, isPlannedAgain, mayBeUnchanged } };
    }
    case 'refreshed':
      return { ...resourceHistory, failure: failure && { ...failure, isRefreshed: true } };
    case 'unsure':
    case 'not-begun':
      return { ...resourceHistory, isUnsure: event.kind === 'unsure' };
    case 'drifted':
      return { ...resourceHistory, isDrifted: true };
    case 'replacement-requested':
      return { ...resourceHistory, isReplacementDue: true };
    case 'blocked':
      return { ...resourceHistory, isBlocked: true };
    case 'approved': {
      const { isReplacementDue, isBlocked } = resourceHistory;
      return { ...NO_PAST, isReplacementDue, isBlocked, failure: failure && { ...failure, isReviewed: true } };
    }
    case 'forgot':
      return { ...done, isForgotten: true };
    case 'untainted':
      return {
        ...resourceHistory,
        isUntainted: true,
        isReplacementDue: false,
        failure: failure && { ...failure, isKept: true },
      };
    case 'imported':
      return { ...done, isDestroyed: false, isReplacementDue: false, imported: event.isOwn ? 'own' : 'foreign' };
    case 'patched': {
      const latest = failure && { ...failure, patched: [...failure.patched, event.attribute] };
      return { ...resourceHistory, patched: [...resourceHistory.patched, event.attribute], failure: latest };
    }
  }
}
