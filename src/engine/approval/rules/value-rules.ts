import { isLocal } from '../../../providers/adapters.js';
import { unique } from '../../../support/values.js';
import { actionOf, changedAttributes, isDestructive } from '../../../terraform/plan.js';
import { type RuleInput, forEachChange, isOwnTaint, type Violation, type Rule, type PairedChange } from './rule.js';
import { listDifferences, valueAt } from './differences.js';
import { isStampedTags } from './hidden-arguments.js';
import { afterOf, fits, known, misfits, partOf } from './values.js';

export const sameValues: Rule = (pairs, input) => {
  if (input.candidate.plan.isPrinted) return [];
  const changes = forEachChange((pair) => {
    const names = input.approved?.plan.isPrinted
      ? []
      : findOtherValues(pair, input).filter((name) => !isStampedTags(pair.change, name, input.tracer));
    return names.length ? `would get a different ${names.join(', ')} than was approved` : undefined;
  });
  return [...changes(pairs, input), ...findOtherOutputs(input)];
};

/**
 * An update or a delete must start from the approved values. Any other value is somebody's later change, which it
 * would undo.
 */
export const sameStart = forEachChange((pair) => {
  const names = findOtherStart(pair).filter((name) => !pair.resourceHistory.patched.includes(name));
  return names.length
    ? `would have its ${names.join(', ')} changed from a different value than the approved plan showed`
    : undefined;
});

function findOtherValues(
  { change, counterpart, resourceHistory }: PairedChange,
  { dependencies }: RuleInput,
): string[] {
  const action = actionOf(change);
  if (!counterpart || !['create', 'update', 'replace'].includes(action)) return [];
  const [approved, now] = [afterOf(counterpart.change), afterOf(change.change)];
  const was = actionOf(counterpart);
  if (action === 'create' && (was === 'no-op' || was === 'update')) {
    const isComputed = (name: string) =>
      dependencies.ofAttribute(change.address, name).every((source) => actionOf(source) === 'no-op');
    return misfits(approved, now, 'unset').filter(
      (name) => !(fits(partOf(approved, name), partOf(now, name), 'recomputed') && isComputed(name)),
    );
  }
  if (action !== 'update') return misfits(approved, now, 'none');
  const differing = misfits(
    approved,
    now,
    resourceHistory.imported || resourceHistory.failure || counterpart.hasPlaceholder ? 'unset' : 'none',
  );
  if (differing.length === 0) return [];
  // An attribute that neither update sets is Azure's own, and may have moved on since the approval.
  const set = [change, ...(was === 'update' ? [counterpart] : [])].flatMap(changedAttributes);
  // Forcing an update can make the provider compute its own results again.
  return differing.filter(
    (name) => set.includes(name) && !(resourceHistory.patched.length && isLocal(change.type, name)),
  );
}

function findOtherOutputs({ approved, candidate }: RuleInput): Violation[] {
  if (!approved || approved.plan.isPrinted) return [];
  return Object.entries(candidate.plan.output_changes ?? {}).flatMap(([name, change]) => {
    const before = approved.plan.output_changes?.[name];
    const isSameKind = before && before.actions.includes('delete') === change.actions.includes('delete');
    const isCovered = change.actions[0] === 'no-op' || (isSameKind && fits(afterOf(before), afterOf(change)));
    return isCovered ? [] : { address: `output.${name}`, reason: 'would get a different value than was approved' };
  });
}

function findOtherStart(pair: PairedChange): string[] {
  const { change, counterpart, resourceHistory } = pair;
  const isUpdate = actionOf(change) === 'update';
  // `no-overwrite` judges the starting point of an import, and a half-made object had no approved one.
  if (
    resourceHistory.imported ||
    resourceHistory.isUntainted ||
    isOwnTaint(pair) ||
    !(isUpdate || isDestructive(change))
  )
    return [];
  // An earlier run's failed update starts from what that run left, which the approved plan's refresh has hidden.
  if (isUpdate && resourceHistory.failure?.named) return [];
  const [before, approvedBefore] = [change.change.before, counterpart?.change.before];

  if (!isUpdate) {
    // A delete that failed may have got half way.
    const isComparable = before && approvedBefore && !resourceHistory.failure;
    return isComparable ? misfits(known(approvedBefore), known(before), 'unset') : [];
  }
  const differences = listDifferences(change);
  if (!counterpart || !approvedBefore || !before) {
    const changed = before ? differences.map(({ path }) => path[0]) : Object.keys(change.printedLines ?? {});
    const printed = counterpart?.printedLines;
    return printed ? unique(changed).filter((name) => !(name in printed)) : [];
  }
  const starts = [known(approvedBefore), ...(resourceHistory.failure ? [afterOf(counterpart.change)] : [])];
  const strays = differences.filter(
    ({ path, before: value }) => !starts.some((start) => fits(valueAt(start, path), known(value), 'unset')),
  );
  return unique(strays.map(({ path }) => path[0]));
}
