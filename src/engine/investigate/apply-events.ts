import { type Diagnostic, subjectOf, toDiagnostic } from '../../errors/diagnostic.js';
import { groupBy } from '../../support/values.js';
import type { Dependencies } from '../../terraform/dependencies.js';
import {
  actionOf,
  effectiveChanges,
  findAction,
  findChange,
  type Plan,
  type ResourceChange,
} from '../../terraform/plan.js';
import type { State } from '../../terraform/state.js';
import type { ResourceOperation, Progress, Transcript } from '../../terraform/transcript.js';
import type { HistoryEvent, Taint } from '../run/events.js';
import type { History } from '../run/history.js';

/** All that is known of one apply that failed. */
export interface FailedApply {
  /** What the apply set out to do. Undefined if it never got to the end of its plan. */
  plan: Plan | undefined;
  transcript: Transcript;
  /** False under `-concise`, and for output too long to keep. */
  showsAllProgress: boolean;
  errors: readonly Diagnostic[];
  stateAfter: State;
}

/** What a failed apply did: by its progress lines, by the state that it left, and by the addresses of its errors. */
export function eventsOfFailure(apply: FailedApply): HistoryEvent[] {
  const { plan, transcript, errors } = apply;
  const progress = groupBy(transcript.progress, ({ address }) => address);
  const failing = new Set(errors.map(subjectOf));
  const changes = groupBy(plan ? effectiveChanges(plan) : [], ({ address }) => address);
  const byState = [...changes.values()].flat().flatMap((change) => {
    const isShown = progress.get(change.address)?.some(({ stage }) => stage === 'finished');
    return isShown && apply.showsAllProgress ? [] : inferFromState(change, apply, failing.has(change.address));
  });
  const failures = errors.flatMap((error): HistoryEvent[] => {
    const address = subjectOf(error);
    if (!address) return [];
    const operation = apply.showsAllProgress
      ? findFailedOperation(progress.get(address) ?? [])
      : inferFailedOperation(changes.get(address)?.[0], apply.stateAfter);
    const current = apply.stateAfter.get(address);
    const taint = findWhoseTaint(changes.get(address) ?? [], progress.get(address) ?? [], apply);
    const taintedId = operation === 'create' && current?.isTainted && taint !== 'older' ? current.id : undefined;
    const sent = plan && findChange(plan, address);
    return operation ? [{ kind: 'failed', address, operation, error, sent, taint, taintedId }] : [];
  });
  // The delete of an object that is no longer in the configuration fails with no address.
  // OpenTofu's -consolidate-errors leaves out all but one of the errors that begin alike.
  const hidden = toDiagnostic({
    summary: `An error that was not printed, perhaps as: ${errors.map(({ summary }) => summary).join(' ')}`,
  });
  const nameless = errors.find((error) => !subjectOf(error)) ?? (apply.showsAllProgress ? hidden : undefined);
  const suspects = apply.showsAllProgress
    ? [...progress].flatMap(([address, steps]) =>
        steps.at(-1)?.stage === 'finished' ? [] : { address, operation: findFailedOperation(steps) },
      )
    : [...changes.values()]
        .flat()
        .flatMap((change) =>
          isDeleteLeft(change, apply.stateAfter) ? { address: change.address, operation: 'delete' as const } : [],
        );
  const unnamed = suspects.flatMap(({ address, operation }): HistoryEvent[] =>
    nameless && operation && !failing.has(address) ? [{ kind: 'failed', address, operation, error: nameless }] : [],
  );
  return [
    ...transcript.progress.flatMap(eventsOfProgress),
    ...byState,
    ...unnamed,
    ...failures,
    { kind: 'invoked', count: transcript.actionsInvoked },
  ];
}

/** An apply that succeeded did all of its plan, whatever it printed. */
export function eventsOfSuccess(plan: Plan | undefined, transcript: Transcript): HistoryEvent[] {
  const planned = (plan ? effectiveChanges(plan) : []).flatMap(({ address, deposed, change }) =>
    change.actions.flatMap((action): HistoryEvent[] => {
      if (action === 'delete' || action === 'forget') {
        const isDeposed = Boolean(deposed) || change.actions[0] === 'create';
        return [{ kind: 'destroyed', address, isDeposed }];
      }
      return action === 'no-op' ? [] : [{ kind: action === 'create' ? 'created' : 'updated', address }];
    }),
  );
  const count = plan?.action_invocations?.length ?? transcript.actionsInvoked;
  return [...transcript.progress.flatMap(eventsOfProgress), ...planned, { kind: 'invoked', count }];
}

/**
 * What the order of an apply shows. Terraform starts a create or an update only once all that it depends
 * on is done: so what a failed one waited for is finished, and what waits for it has not begun.
 */
export function eventsOfOrder(history: History, applied: Plan, dependencies: Dependencies): HistoryEvent[] {
  const failed = history
    .where(({ failure }) => failure && failure.operation !== 'delete')
    // If an object was tainted both before and after, nothing shows whether its delete or its create failed.
    .filter((address) => findChange(applied, address)?.action_reason !== 'replace_because_tainted');
  const awaited = new Set(failed.flatMap((address) => [...dependencies.upstreamOf(address)]));
  return history
    .where(({ isUnsure }) => isUnsure)
    .flatMap((address): HistoryEvent[] => {
      if (awaited.has(address))
        return [{ kind: findAction(applied, address) === 'update' ? 'updated' : 'created', address }];
      const upstream = dependencies.upstreamOf(address);
      return failed.some((blocker) => upstream.has(blocker)) ? [{ kind: 'not-begun', address }] : [];
    });
}

function eventsOfProgress(step: Progress, index: number, all: readonly Progress[]): HistoryEvent[] {
  const { address, operation, stage, elapsed } = step;
  const began: HistoryEvent = { kind: 'began', address, elapsed };
  if (stage !== 'finished') return [began];
  if (operation !== 'delete') return [began, { kind: operation === 'create' ? 'created' : 'updated', address }];
  // Only the line that starts a delete has the id, and says whether the object is a deposed one.
  let start = index;
  while (start >= 0 && !(all[start]?.address === address && all[start]?.stage === 'started')) start--;
  return [began, { kind: 'destroyed', address, id: all[start]?.id, isDeposed: all[start]?.isDeposed ?? false }];
}

/** An error at an address where nothing had started, such as a failed precondition, changed nothing. */
const findFailedOperation = (steps: readonly Progress[]): ResourceOperation | undefined => steps.at(-1)?.operation;

/** A replacement that creates first can fail before it makes anything, which leaves the tainted object that was there. */
function findWhoseTaint(changes: readonly ResourceChange[], steps: readonly Progress[], apply: FailedApply): Taint {
  const replaced = changes.find(
    ({ action_reason: reason, deposed }) => !deposed && reason === 'replace_because_tainted',
  );
  if (!replaced) return 'own';
  const deposed = apply.stateAfter.deposed.filter(({ address }) => address === replaced.address);
  const isDeposed = deposed.length > changes.filter((change) => change.deposed).length;
  const isDeleted = steps.some(
    ({ operation, stage, isDeposed }) => operation === 'delete' && stage === 'started' && !isDeposed,
  );
  if (isDeposed || (isDeleted && apply.showsAllProgress)) return 'own';
  return apply.showsAllProgress && deposed.length === 0 ? 'older' : 'unknown';
}

function isDeleteLeft(change: ResourceChange, state: State): boolean {
  const hasDeposed = state.deposed.some(({ address }) => address === change.address);
  return hasDeposed || (actionOf(change) === 'delete' && state.get(change.address) !== undefined);
}

function inferFailedOperation(change: ResourceChange | undefined, state: State): ResourceOperation | undefined {
  const action = change && actionOf(change);
  if (action === 'create' || action === 'update' || action === 'delete') return action;
  if (!change || action !== 'replace') return undefined;
  const current = state.get(change.address);
  const hasDeposed = state.deposed.some(({ address }) => address === change.address);
  // Under create_before_destroy, a create that fails leaves the old object as the current one.
  const isCreateFirst = change.change.actions[0] === 'create' && !hasDeposed;
  return !current || current.isTainted || isCreateFirst ? 'create' : 'delete';
}

function inferFromState(change: ResourceChange, apply: FailedApply, hasFailed: boolean): HistoryEvent[] {
  const { address } = change;
  const { stateAfter, showsAllProgress } = apply;
  const current = stateAfter.get(address);
  const hasDeposed = stateAfter.deposed.some((old) => old.address === address);
  const action = actionOf(change);
  const id = typeof change.change.before?.id === 'string' ? change.change.before.id : undefined;
  if (change.deposed) return hasDeposed ? [] : [{ kind: 'destroyed', address, id, isDeposed: true }];
  if (action === 'no-op') return [];
  if (action === 'create') return current && !current.isTainted ? [{ kind: 'created', address }] : [];
  if (!current) return [{ kind: 'destroyed', address, id, isDeposed: false }];
  if (action === 'delete' || action === 'forget' || showsAllProgress) return [];

  if (current.isTainted) {
    const isNew = hasFailed && !hasDeposed && change.action_reason !== 'replace_because_tainted';
    return isNew ? [{ kind: 'destroyed', address, id, isDeposed: false }] : [];
  }
  const finished: HistoryEvent = { kind: action === 'update' ? 'updated' : 'created', address };
  if (action === 'replace' && (hasDeposed || change.action_reason === 'replace_because_tainted')) return [finished];
  if (hasFailed) return [];
  const { before } = change.change;
  // Azure's ids follow from names, so a replaced object can look just like the old one.
  return before && looksApplied(change, current.attributes) ? [finished] : [{ kind: 'unsure', address }];
}

/** State wraps a value of no fixed type, so only strings, numbers and booleans compare with a plan's. */
function looksApplied({ change: { before } }: ResourceChange, attributes: Readonly<Record<string, unknown>>): boolean {
  return Object.entries(attributes).some(([name, value]) => typeof value !== 'object' && value !== before?.[name]);
}
