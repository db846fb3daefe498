import { listWriteOnly } from '../../../providers/adapters.js';
import { onlyReads } from '../../../providers/retry-safety.js';
import { groupBy } from '../../../support/values.js';
import { actionOf, effectiveChanges, findChange, type Plan, type ResourceChange } from '../../../terraform/plan.js';
import type { Call } from '../../../terraform/tracer.js';
import { isFinished } from '../../run/resource-history.js';
import type { RuleInput, Violation, Rule } from './rule.js';
import { listChanged } from './failed-update.js';
import { listUnplannedArguments, mayBeUnknown } from './hidden-arguments.js';
import { listUncompared } from './input-rule.js';

const NEXT =
  'Each apply generates a new value. Keep the value in a resource, such as random_password, random_uuid or time_static. Then apply a plan that gives it to every resource that shares it.';

/** A function call whose value `holder` gets in another apply than the candidate's: an earlier one, or a later one. */
type Rival = Call & { holder: string; isSent: boolean };

/**
 * `uuid()`, `timestamp()` and an ephemeral resource that generates something give each apply a new value. So all that
 * share such a value must take it in one apply: neither a change that was already sent, nor one that a targeted plan
 * leaves for later, may share it with the candidate.
 */
export const oneValue: Rule = (pairs, input) => {
  const { candidate, tracer } = input;
  const byPlace = groupBy(listRivals(input), ({ place }) => place);
  if (byPlace.size === 0) return [];

  const judge = (address: string, calls: Call[]): Violation[] => {
    const rivals = calls.flatMap((call) => byPlace.get(call.place)?.filter((other) => overlap(call, other)) ?? []);
    const others = rivals.filter(
      ({ holder, isSent }) => holder !== address && (isSent || !address.startsWith('output.')),
    );
    const shared = others.find(({ isSent }) => isSent) ?? others[0];
    if (!shared) return [];
    const { name, place, holder, isSent } = shared;
    const source = name.startsWith('ephemeral.') ? place : `${name}() in ${place}`;
    const reason = `would get a different value from ${source} than ${holder} ${isSent ? 'has already got' : 'would get later'}`;
    // If no resource has got the value yet, a whole apply would still give them all the same one.
    return [{ address, reason, next: isSent ? NEXT : undefined }];
  };
  const outputs = Object.entries(candidate.plan.output_changes ?? {}).filter(([, one]) => one.after_unknown);
  return [
    ...pairs.flatMap((pair) =>
      judge(pair.change.address, listNewValues(pair.change, candidate.plan, input, listUncompared(pair, input))),
    ),
    ...outputs.flatMap(([name]) => judge(`output.${name}`, tracer.callsBehindOutput(name).filter(givesNewValue))),
  ];
};

function listRivals(input: RuleInput): Rival[] {
  const { approved, candidate, role, history, tracer } = input;
  if (!approved) return [];
  const changes = effectiveChanges(approved.plan).flatMap((change) => {
    const resourceHistory = history.of(change.address);
    const again = findChange(candidate.plan, change.address);
    const isLeft = (role === 'targeted' || history.isPartial) && (!again || actionOf(again) === 'no-op');
    const mayBeDone =
      isFinished(resourceHistory) ||
      resourceHistory.isUnsure ||
      resourceHistory.imported === 'own' ||
      resourceHistory.isUntainted;
    const isSent = mayBeDone || resourceHistory.failure?.operation === 'update';
    if (!isSent && !isLeft) return [];
    const sentAgain = again && !isFinished(resourceHistory) ? listNewValues(again, candidate.plan, input) : [];
    return listNewValues(change, approved.plan, input)
      .filter((call) => !sentAgain.some(({ place }) => place === call.place))
      .map((call) => ({ ...call, holder: change.address, isSent }));
  });
  // The whole plan that follows a targeted one works out every output again.
  const outputs = role === 'targeted' ? tracer.callsBehindOutput().filter(givesNewValue) : [];
  return [...changes, ...outputs.map((call) => ({ ...call, holder: 'an output', isSent: false }))];
}

/**
 * The function calls that give this change a new value. Such a value is unknown in a plan, or else write-only.
 * `plantimestamp()` can be known. It counts only in the `uncompared` arguments, since another rule compares the others.
 */
function listNewValues(change: ResourceChange, plan: Plan, { tracer }: RuleInput, uncompared?: string[]): Call[] {
  const { address } = change;
  const action = actionOf(change);
  if (change.deposed || !['create', 'update', 'replace'].includes(action)) return [];
  const unplanned = listUnplannedArguments(change, tracer);
  // An update sends a write-only value only when it has a new version.
  const sendsWriteOnly = action !== 'update' || plan.isPrinted || listWriteOnly(change, plan).length > 0;
  const isSent = (argument: string, { name }: Call) => {
    if (name.endsWith('timestamp') && argument === 'tags') return false;
    if (unplanned.includes(argument)) return sendsWriteOnly;
    if (name === 'plantimestamp') {
      const isSet = action !== 'update' || mayBeUnknown(change, argument) || listChanged(change).includes(argument);
      return isSet && (uncompared?.includes(argument) ?? true);
    }
    return name.startsWith('ephemeral.') ? action !== 'update' : mayBeUnknown(change, argument);
  };
  return tracer
    .argumentsOf(address)
    .flatMap((argument) =>
      tracer.callsBehind(address, argument).filter((call) => givesNewValue(call) && isSent(argument, call)),
    );
}

const givesNewValue = ({ name }: Call): boolean =>
  name.startsWith('ephemeral.')
    ? !onlyReads(name.slice('ephemeral.'.length))
    : /^(?:uuid|bcrypt|timestamp|plantimestamp)$/.test(name);

/** A call in one instance of a module has nothing to do with the same call in another instance. */
const overlap = (a: Call, b: Call): boolean =>
  [a.within, b.within].includes('') || `${a.within}.`.startsWith(`${b.within}.`) || b.within.startsWith(`${a.within}.`);
