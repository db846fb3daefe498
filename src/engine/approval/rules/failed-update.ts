import { forcedUpdateOf } from '../../../providers/adapters.js';
import { unique } from '../../../support/values.js';
import {
  actionOf,
  changedAttributes,
  findChange,
  findDeclaration,
  type Plan,
  type ResourceChange,
} from '../../../terraform/plan.js';
import type { ResourceHistory } from '../../run/resource-history.js';
import type { Rule, RuleInput, Violation } from './rule.js';
import { isAmong, listDifferences } from './differences.js';
import { afterOf, partOf } from './values.js';

/**
 * A failed update must be sent again. The provider saves it to state as if it had worked, and a refresh corrects only
 * what Azure returns.
 */
export const failedUpdatePlanned: Rule = (_, { approved, candidate, role, history }) =>
  role === 'preview'
    ? []
    : listLostUpdates(candidate.plan, approved?.plan, history).filter(({ address }) => !history.of(address).isBlocked);

/**
 * The failed updates that this plan would not finish, because it leaves out an attribute that Azure is not known to
 * have.
 */
export const listLostUpdates = (plan: Plan, approved: Plan | undefined, history: RuleInput['history']): Violation[] =>
  (plan.resource_changes ?? []).flatMap(({ address }) => {
    const resourceHistory = history.of(address);
    const update = describeFailedUpdate(address, resourceHistory, plan, approved);
    if (!update || !resourceHistory.failure) return [];
    if (actionOf(update.now) === 'no-op') return { address, reason: 'failed to update, and now plans no change' };
    if (isSentWhole(update)) return [];
    const { unsent = listDoubted(update), patched } = resourceHistory.failure;
    const lost = unsent.filter((name) => !patched.includes(name) || !changedAttributes(update.now).includes(name));
    return lost.length ? { address, reason: `failed to update, and now plans no change of ${lost.join(', ')}` } : [];
  });

/** A failed update, as it was approved and as a later plan has it. */
export interface FailedUpdate {
  /** Absent where no approved plan had this update, as when an earlier run left it. */
  approved: ResourceChange | undefined;
  now: ResourceChange;
  /** The attributes that it was to change. */
  attributes: string[];
  /** False if tf does not know which attributes those were. `attributes` is then all that the configuration sets. */
  isNamed: boolean;
}

/** Undefined unless the latest operation at this address was an update that failed, and the plan keeps the object. */
export function describeFailedUpdate(
  address: string,
  { failure }: ResourceHistory,
  plan: Plan,
  approvedPlan: Plan | undefined,
): FailedUpdate | undefined {
  const now = findChange(plan, address);
  if (failure?.operation !== 'update' || !now || !['no-op', 'update'].includes(actionOf(now))) return undefined;
  const approved = failure.named ? undefined : (failure.sent ?? (approvedPlan && findChange(approvedPlan, address)));
  const named = failure.named ?? (approved ? listChanged(approved) : []);
  const { expressions = {} } = findDeclaration(plan, address) ?? {};
  // A dynamic block shows only in the planned values, and not in the plan's configuration.
  const isSet = (name: string) => name in expressions || Array.isArray(now.change.after?.[name]);
  const isComputed = (name: string) => approved !== undefined && isUnknownAsWhole(approved, name) && !isSet(name);
  const attributes = named.length
    ? named.filter((name) => !isComputed(name))
    : Object.keys(now.change.before ?? {}).filter(isSet);
  return { approved, now, attributes: attributes.filter((name) => name !== 'timeouts'), isNamed: named.length > 0 };
}

/** Whether the later plan has the provider send the whole resource. */
export const isSentWhole = ({ now }: FailedUpdate): boolean => forcedUpdateOf(now.type)?.isSentBy(now) ?? false;

/** The attributes of the failed update that the later plan does not send again in full. */
export function listDoubted({ approved, now, attributes }: FailedUpdate): string[] {
  if (!now.change.before) return attributes.filter((name) => !now.printedLines?.[name]);
  const planned = listDifferences(now);
  const isSentInFull = (name: string) => {
    const own = planned.filter(({ path }) => path[0] === name);
    if (own.length === 0 || typeof now.change.after?.[name] !== 'object') return own.length > 0;
    if (approved?.change.before)
      return listDifferences(approved).every(({ path }) => path[0] !== name || isAmong(path, own));
    const printed = listPrintedNames(approved, name);
    return printed.length > 0 && printed.every((step) => own.some(({ path }) => path.includes(step)));
  };
  return attributes.filter((name) => !isSentInFull(name));
}

/** The names of what changes inside an attribute, as terraform printed them. */
export const listPrintedNames = (approved: ResourceChange | undefined, attribute: string): string[] =>
  (approved?.printedLines?.[attribute] ?? [])
    .slice(1)
    .flatMap((line) => /^ *[-+~] "?([^" ]+)"? =/.exec(line)?.[1] ?? []);

/** The attributes that an update changes, by its values or else by what terraform printed. */
export const listChanged = (update: ResourceChange): string[] =>
  update.change.before
    ? unique(listDifferences(update).map(({ path }) => path[0]))
    : Object.keys(update.printedLines ?? {});

const isUnknownAsWhole = ({ change, printedLines }: ResourceChange, name: string): boolean =>
  partOf(afterOf(change), name).unknown === true ||
  Boolean(printedLines?.[name]?.at(-1)?.endsWith('(known after apply)'));
