import { listWriteOnly } from '../../providers/adapters.js';
import { onlyReads } from '../../providers/retry-safety.js';
import { groupBy } from '../../support/values.js';
import { actionOf, effectiveChanges, findChange, type Plan, type ResourceChange } from '../../terraform/plan.js';
import type { Call } from '../../terraform/tracer.js';
import { isFinished } from '../ledger.js';
import type { Case, Objection, Rule } from './case.js';
import { listUnplannedArguments, mayBeUnknown } from './hidden-arguments.js';

/**
 * `uuid()`, `timestamp()` and an ephemeral resource that generates something give each apply a new value. So what is
 * left of an apply must not take such a value if a change that was already sent took the earlier one.
 */
export const oneValue: Rule = (steps, of) => {
  const { approved, candidate, history, tracer } = of;
  const taken = effectiveChanges(approved?.plan ?? {}).flatMap((change) => {
    const past = history.of(change.address);
    const mayBeSent = isFinished(past) || past.isUnsure || past.imported === 'own' || past.isUntainted;
    if (!approved || !(mayBeSent || past.failure?.operation === 'update')) return [];
    const again = findChange(candidate.plan, change.address);
    const sentAgain = again && !isFinished(past) ? listNewValues(again, candidate.plan, of) : [];
    return listNewValues(change, approved.plan, of)
      .filter((call) => !sentAgain.some(({ place }) => place === call.place))
      .map((call) => ({ ...call, holder: change.address }));
  });
  if (taken.length === 0) return [];

  const byPlace = groupBy(taken, ({ place }) => place);
  const judge = (address: string, calls: Call[]): Objection[] => {
    const rivals = calls.flatMap((call) => byPlace.get(call.place)?.filter((other) => overlap(call, other)) ?? []);
    const shared = rivals.find(({ holder }) => holder !== address);
    if (!shared) return [];
    const { name, place, holder } = shared;
    const source = name.startsWith('ephemeral.') ? place : `${name}() in ${place}`;
    return [
      {
        address,
        reason: `would get another value from ${source} than ${holder} has already got`,
        next: `A new apply would also give ${address} another value. Keep the value in a resource, such as random_password, random_uuid or time_static, and apply a plan that gives it to ${holder} too.`,
      },
    ];
  };
  const outputs = Object.entries(candidate.plan.output_changes ?? {}).filter(([, one]) => one.after_unknown);
  return [
    ...steps.flatMap(({ change }) => judge(change.address, listNewValues(change, candidate.plan, of))),
    ...outputs.flatMap(([name]) => judge(`output.${name}`, tracer.callsBehindOutput(name).filter(givesNewValue))),
  ];
};

/** The calls whose new value this change takes. Such a value is unknown in a plan, or else write-only. */
function listNewValues(change: ResourceChange, plan: Plan, { tracer }: Case): Call[] {
  const { address } = change;
  const action = actionOf(change);
  if (change.deposed || !['create', 'update', 'replace'].includes(action)) return [];
  const unplanned = listUnplannedArguments(change, tracer);
  // An update sends a write-only value only when it has a new version.
  const sendsWriteOnly = action !== 'update' || plan.isOutline || listWriteOnly(change, plan).length > 0;
  const isSent = (argument: string, { name }: Call) => {
    if (name === 'timestamp' && argument === 'tags') return false;
    if (unplanned.includes(argument)) return sendsWriteOnly;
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
    : /^(?:uuid|bcrypt|timestamp)$/.test(name);

/** A call in one instance of a module has nothing to do with the same call in another instance. */
const overlap = (a: Call, b: Call): boolean =>
  [a.within, b.within].includes('') || `${a.within}.`.startsWith(`${b.within}.`) || b.within.startsWith(`${a.within}.`);
