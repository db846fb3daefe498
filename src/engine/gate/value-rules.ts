import { isLocal } from '../../providers/adapters.js';
import { unique } from '../../support/values.js';
import { actionOf, changedAttributes, isDestructive } from '../../terraform/plan.js';
import { type Case, forEachStep, isOwnTaint, type Objection, type Rule, type Step } from './case.js';
import { listDifferences, valueAt } from './differences.js';
import { isStampedTags } from './hidden-arguments.js';
import { afterOf, fits, known, misfits, partOf } from './values.js';

export const sameValues: Rule = (steps, of) => {
  if (of.candidate.plan.isOutline) return [];
  const changes = forEachStep((step) => {
    const names = of.approved?.plan.isOutline
      ? []
      : findOtherValues(step, of).filter((name) => !isStampedTags(step.change, name, of.tracer));
    return names.length ? `would get another ${names.join(', ')} than was approved` : undefined;
  });
  return [...changes(steps, of), ...findOtherOutputs(of)];
};

/** What differs from the approved starting point is somebody's later change, which the retry would undo. */
export const sameStart = forEachStep((step) => {
  const names = findOtherStart(step).filter((name) => !step.past.patched.includes(name));
  return names.length ? `would have its ${names.join(', ')} changed from another value than was approved` : undefined;
});

function findOtherValues({ change, counterpart, past }: Step, { dependencies }: Case): string[] {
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
  const differing = misfits(approved, now, past.imported || past.failure || counterpart.hasStandIn ? 'unset' : 'none');
  if (differing.length === 0) return [];
  // An attribute that neither update sets is Azure's own, and may have moved on since the approval.
  const set = [change, ...(was === 'update' ? [counterpart] : [])].flatMap(changedAttributes);
  // Forcing an update can make the provider compute its own results again.
  return differing.filter((name) => set.includes(name) && !(past.patched.length && isLocal(change.type, name)));
}

function findOtherOutputs({ approved, candidate }: Case): Objection[] {
  if (!approved || approved.plan.isOutline) return [];
  return Object.entries(candidate.plan.output_changes ?? {}).flatMap(([name, change]) => {
    const before = approved.plan.output_changes?.[name];
    const isSameKind = before && before.actions.includes('delete') === change.actions.includes('delete');
    const isCovered = change.actions[0] === 'no-op' || (isSameKind && fits(afterOf(before), afterOf(change)));
    return isCovered ? [] : { address: `output.${name}`, reason: 'would get another value than was approved' };
  });
}

function findOtherStart(step: Step): string[] {
  const { change, counterpart, past } = step;
  const isUpdate = actionOf(change) === 'update';
  // An import's starting point is the adoption rule's to judge, and a half-made object had none.
  if (past.imported || past.isUntainted || isOwnTaint(step) || !(isUpdate || isDestructive(change))) return [];
  // An earlier run's failed update starts from what that run left, which the approved plan's refresh has hidden.
  if (isUpdate && past.failure?.named) return [];
  const [before, approvedBefore] = [change.change.before, counterpart?.change.before];

  if (!isUpdate) {
    // A delete that failed may have got half way.
    const isComparable = before && approvedBefore && !past.failure;
    return isComparable ? misfits(known(approvedBefore), known(before), 'unset') : [];
  }
  const differences = listDifferences(change);
  if (!counterpart || !approvedBefore || !before) {
    const changed = before ? differences.map(({ path }) => path[0]) : Object.keys(change.printedLines ?? {});
    const printed = counterpart?.printedLines;
    return printed ? unique(changed).filter((name) => !(name in printed)) : [];
  }
  const starts = [known(approvedBefore), ...(past.failure ? [afterOf(counterpart.change)] : [])];
  const strays = differences.filter(
    ({ path, before: value }) => !starts.some((start) => fits(valueAt(start, path), known(value), 'unset')),
  );
  return unique(strays.map(({ path }) => path[0]));
}
