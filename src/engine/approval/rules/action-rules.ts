import { isDeepStrictEqual } from 'node:util';
import { isDisposable, isRepeatable } from '../../../providers/retry-safety.js';
import { actionOf, isDestructive, type Plan } from '../../../terraform/plan.js';
import { isFinished } from '../../run/resource-history.js';
import { forEachChange, isOwnTaint, participleOf, type Rule, type PairedChange } from './rule.js';

/**
 * Each approved change is made once. A second update would revert whoever came after the first, and a second create
 * would make a second object.
 */
export const notSpent = forEachChange((pair) => {
  const { change, resourceHistory } = pair;
  const action = actionOf(change);
  const isRepair =
    (action === 'create' && resourceHistory.isForgotten) || (action === 'update' && resourceHistory.patched.length > 0);
  if (change.deposed || isRepair) return undefined;
  if (resourceHistory.isUnsure)
    return `would be ${participleOf(change)}, and the output does not show whether it already was`;
  if (resourceHistory.isDestroyed && !resourceHistory.isCreated && isDestructive(change) && !isOwnTaint(pair))
    return `would be ${participleOf(change)}, though this run has just deleted what was there`;
  if (!isFinished(resourceHistory)) return undefined;
  return `would be ${participleOf(change)}, though this run has just ${resourceHistory.isCreated ? 'created' : 'updated'} it`;
});

/** Each change must be the approved one, the rest of it, or what a repair made of it, such as an import for a create. */
export const approvedAction: Rule = (pairs, input) => {
  const { approved, baseline, candidate } = input;
  if (!approved) return baseline ? deletesBeyond(baseline)(pairs, input) : [];
  const isKnown = (address: string) =>
    approved.plan.action_invocations?.some(
      (one) => approved.plan.isPrinted || candidate.plan.isPrinted || one.address === address,
    );
  const invocations = (candidate.plan.action_invocations ?? []).filter(({ address }) => !isKnown(address));
  const allowed = (approved.plan.action_invocations?.length ?? 0) - input.history.actionsInvoked;
  const repeats = candidate.plan.action_invocations?.slice(Math.max(0, allowed)) ?? [];
  return [
    ...forEachChange(findUnapproved)(pairs, input),
    ...[...invocations, ...repeats].map(({ address }) => ({
      address,
      reason: 'would be invoked, which was not approved',
    })),
  ];
};

export const onlyDisposableTaint = forEachChange((pair) => {
  if (!isOwnTaint(pair) || isDisposable(pair.change.type)) return undefined;
  return 'is partly created and would be replaced, though it may hold older data that its create recovered or took over';
});

/** A wait may go ahead beside an error that tf does not know, but must not run a failed script a second time. */
export const onlyKnownFailures = forEachChange((pair) => {
  const { failure } = pair.resourceHistory;
  if (!failure || failure.isRecognised || failure.isReviewed) return undefined;
  const isHarmless = isRepeatable(pair.change) && !isOwnTaint(pair) && !/provisioner/.test(failure.error.summary);
  return isHarmless ? undefined : 'failed with an error that tf does not know, and would be run again';
});

function findUnapproved(pair: PairedChange): string | undefined {
  const { change, counterpart, resourceHistory } = pair;
  const { importing } = change.change;
  const approvedImport = counterpart?.change.importing;
  // A printed plan does not give the id.
  const isSameImport = approvedImport && (!approvedImport.id || !importing?.id || approvedImport.id === importing.id);
  if (importing && !resourceHistory.imported && !isSameImport) return 'would be imported, which was not approved';
  if (isAllowed(pair)) return isDestructive(change) ? findOtherObject(pair) : undefined;
  const approvedAs = counterpart && actionOf(counterpart) !== 'no-op' && participleOf(counterpart);
  return `would be ${participleOf(change)}, ${approvedAs ? `but was approved to be ${approvedAs}` : 'which was not approved'}`;
}

function isAllowed(pair: PairedChange): boolean {
  const { change, counterpart, resourceHistory } = pair;
  const was = counterpart ? actionOf(counterpart) : 'no-op';
  const wasMade = was === 'create' || was === 'replace';
  // The object that was to be created exists already, and tf has imported or untainted it.
  const isKept = Boolean(resourceHistory.imported) || resourceHistory.isUntainted;
  if (change.deposed && !counterpart?.deposed && was !== 'delete') return was === 'replace' || isOwnTaint(pair);
  switch (actionOf(change)) {
    case 'no-op':
      return true;
    case 'create':
      return wasMade || (resourceHistory.isForgotten && was !== 'delete' && was !== 'forget');
    case 'update':
      return was === 'update' || (wasMade && isKept) || (was === 'no-op' && resourceHistory.patched.length > 0);
    case 'replace':
      return (was === 'replace' && !isKept) || (was === 'create' && isOwnTaint(pair));
    case 'delete':
      return was === 'delete';
    case 'forget':
      return was === 'forget';
    default:
      return false;
  }
}

function findOtherObject(pair: PairedChange): string | undefined {
  const [approved, now] = [pair.counterpart?.change.before, pair.change.change.before];
  if (!approved || !now || isOwnTaint(pair)) return undefined;
  const isSame = approved.id ? approved.id === now.id : isDeepStrictEqual(approved, now);
  return isSame ? undefined : 'would delete a different object from the one approved';
}

function deletesBeyond(baseline: Plan): Rule {
  const foreseen = new Set(baseline.resource_changes?.filter(isDestructive).map(({ address }) => address));
  const why = baseline.isPrinted
    ? ', and no plan that terraform printed shows that this was approved'
    : ' only because of the repair';
  return forEachChange((pair) =>
    isDestructive(pair.change) && !foreseen.has(pair.change.address) && !isOwnTaint(pair)
      ? `would be ${participleOf(pair.change)}${why}`
      : undefined,
  );
}
