import { adapterOf, isLocal, listWriteOnly } from '../../../providers/adapters.js';
import { stringifyJson } from '../../../support/json.js';
import { unique } from '../../../support/values.js';
import {
  actionOf,
  findChange,
  findDeclaration,
  isDestructive,
  type Plan,
  type ResourceChange,
  holdsMark,
} from '../../../terraform/plan.js';
import type { Tracer } from '../../../terraform/tracer.js';
import { forEachChange, type Rule } from './rule.js';
import { type Difference, listDifferences, valueAt } from './differences.js';
import { isEmpty, known, partOf } from './values.js';

const LONGEST_VALUE = 200;

/** The approval was for a new object. If tf imports somebody else's instead, its update may only fill in empty values. */
export const noOverwrite: Rule = (pairs, { candidate }) =>
  pairs.flatMap(({ change, resourceHistory }) => {
    if (resourceHistory.imported !== 'foreign' || actionOf(change) !== 'update') return [];
    const overwritten = listOverwritten(change, candidate.plan).filter(
      ({ path }) => !resourceHistory.patched.includes(path[0]),
    );
    const unseen = listWriteOnly(change, candidate.plan);
    const names = unique([...overwritten.map(({ path }) => path[0]), ...unseen]).join(', ');
    if (!names) return [];
    return {
      address: change.address,
      reason: `exists outside this state, and importing it would overwrite its ${names}`,
      diff: [
        ...overwritten.map((difference) => describe(difference, change)),
        ...unseen.map((name) => `${name}: (write-only value)`),
      ],
    };
  });

/**
 * After an import, state has only the properties that the provider understands. An update that sends state would drop
 * the rest.
 */
export const noStaleRequest = forEachChange(({ change, resourceHistory }, { role }) => {
  const isImported = Boolean(resourceHistory.imported ?? change.change.importing);
  const isStale = actionOf(change) === 'update' && adapterOf(change.type)?.sendsStateValues?.(change);
  return role !== 'preview' && isImported && isStale
    ? 'would be sent to Azure as it was imported, which can remove properties that the configuration sets'
    : undefined;
});

/**
 * A create can take several requests, and fail between them. The update after an import would not send the rest, if
 * `ignore_changes` names it.
 */
export const nothingIgnored = forEachChange(({ change, counterpart, resourceHistory }, { tracer }) => {
  const names = resourceHistory.mayBeHalfMade && counterpart ? listIgnoredGaps(change, counterpart, tracer) : [];
  if (names.length)
    return `would be imported without its ${names.join(', ')}, which ignore_changes keeps out of an update`;
  return resourceHistory.losesValue ? 'would be imported with a value that differs between Azure and state' : undefined;
});

/** The arguments that `create` would have set, that the imported object lacks, and that no update would send. */
export function listIgnoredGaps(
  imported: ResourceChange,
  create: ResourceChange,
  tracer: Pick<Tracer, 'ignoredArgumentsOf'>,
): string[] {
  const { after: actual } = imported.change;
  const { after: wanted, after_unknown: unknown } = create.change;
  const ignored = tracer.ignoredArgumentsOf(imported.address);
  if (!actual || ignored.length === 0) return [];
  const gaps = listDifferences({ ...imported, change: { actions: [], before: actual, after: wanted } });
  return ignored.filter((name) => {
    const isShown = wanted && !holdsMark(partOf({ value: wanted, unknown }, name).unknown);
    if (!isShown) return name in actual && isEmpty(actual[name]);
    return gaps.some(({ path, after }) => path[0] === name && !isEmpty(after.value));
  });
}

/** What the plan changes on the object that it imports at this address. Undefined where it imports none. */
export function describeAdoption(plan: Plan, address: string | null): string[] | undefined {
  const change = findChange(plan, address ?? '');
  if (!change?.change.importing) return undefined;
  if (isDestructive(change)) return ['It would be destroyed and created again, so tf will not import it.'];
  return actionOf(change) === 'update' ? listDifferences(change).map((one) => describe(one, change)) : [];
}

/** Each part that an update after an import would overwrite, write-only arguments included. */
export const nameOverwritten = (change: ResourceChange, plan: Plan): string[] =>
  unique([...listOverwritten(change, plan).map(({ path }) => path.join('.')), ...listWriteOnly(change, plan)]);

const listOverwritten = (change: ResourceChange, plan: Plan): Difference[] =>
  listDifferences(change).filter((difference) => overwrites(difference, change, plan));

function overwrites(difference: Difference, change: ResourceChange, plan: Plan): boolean {
  const { path, before, after } = difference;
  if (isLocal(change.type, path[0])) return false;
  const isConfigured = path[0] in (findDeclaration(plan, change.address)?.expressions ?? {});
  // The provider computes this value. A list is different: it may be a dynamic block, which the plan's JSON leaves out.
  if (after.unknown === true && path.length === 1 && !isConfigured && !Array.isArray(before)) return false;
  // Azure never returns a password, so the object may have one even where state shows none.
  return !isEmpty(before) || isSensitive(difference, change);
}

function isSensitive({ path }: Difference, { change }: ResourceChange): boolean {
  return [change.before_sensitive, change.after_sensitive].some((marks) =>
    holdsMark(valueAt({ ...known(null), unknown: marks }, path).unknown),
  );
}

function describe(difference: Difference, change: ResourceChange): string {
  const { path, before, after } = difference;
  const show = (value: unknown) => {
    const text = stringifyJson(value ?? null);
    // A long value is left out and not cut short, since masking would not recognise half a secret.
    return text.length > LONGEST_VALUE ? '(a long value)' : text;
  };
  const goal = after.unknown === true ? '(known after apply)' : show(after.value);
  return `${path.join('.')}: ${isSensitive(difference, change) ? '(sensitive value)' : `${show(before)} -> ${goal}`}`;
}
