// What the user must know before the next apply, so that it neither skips nor repeats a change.
import { isDisposable } from '../../providers/retry-safety.js';
import { parseAddress } from '../../support/address.js';
import { quoteFlag } from '../../support/shell.js';
import { effectiveChanges } from '../../terraform/plan.js';
import { examine } from '../investigate/ask-playbooks.js';
import { nameUnfinished, toFinishFlag } from '../investigate/unfinished.js';
import { findUnsent } from '../investigate/unsent.js';
import type { Run } from '../run/run.js';
import { wasCreatedWhenCutShort } from './cut-short.js';

/** The objects that this run's failed creates left. A later apply would delete them, with whatever they hold. */
export const listHalfMade = ({ history }: Run): string[] =>
  history
    .where((left) => left.failure?.operation === 'create' && left.taintedIds.length && !left.isUntainted)
    .filter((address) => !isDisposable(parseAddress(address).type));

/**
 * Advice on the failed updates that a plain rerun may pass over, unless the text `said` already names them. With
 * `mayAsk`, terraform and Azure first rule out the updates that a rerun would finish.
 */
export async function describePassedOver(run: Run, mayAsk: boolean, said = ''): Promise<string[]> {
  const addresses = await listPassedOver(run, mayAsk);
  const name = (mayBeUnchanged: boolean) =>
    addresses
      .filter((address) => Boolean(run.history.of(address).failure?.mayBeUnchanged) === mayBeUnchanged)
      .flatMap((address) => nameUnfinished(run, address))
      .filter((one) => !said.includes(one));
  const [sure, doubtful] = [name(false), name(true)];
  const onSure = `State may show a failed update as done, so a new apply would skip the update. To send it again, add ${toFinishFlag(run, sure)} to that apply.`;
  const onDoubtful = `tf cannot tell whether the failed update was to change ${doubtful.join(', ')}. Give the next apply ${toFinishFlag(run, ['NAME'])} for each of those that the update was meant to change, and for no other.`;
  return [...(sure.length ? [onSure] : []), ...(doubtful.length ? [onDoubtful] : [])];
}

async function listPassedOver(run: Run, mayAsk: boolean): Promise<string[]> {
  const { history, cache } = run;
  const listOpen = () =>
    history.where(({ failure }) => failure?.operation === 'update' && !failure.hasCompleted && !failure.isPlannedAgain);
  const found = new Set<string | null>();
  try {
    if (mayAsk && listOpen().length) {
      const suspects = (await cache.state()).instances
        .filter(({ address }) => listOpen().includes(address))
        .map(({ address, type, id }) => ({ address, type, id, isTouched: false, isTargeted: true }));
      // If a playbook finds a resource broken in Azure now, it will find it after a later apply too.
      for (const { finding } of (await examine(run, suspects)).verdicts) found.add(finding.address);
      const targets = listOpen().filter((address) => !found.has(address) && !history.of(address).failure?.unsent);
      const plan = targets.length ? await cache.currentPlan({ targets, refresh: true, isOptional: true }) : undefined;
      if (plan && !plan.errored) await findUnsent(run, plan);
    }
  } catch {
    // An update that could not be ruled out stays in the list.
  }
  return listOpen().filter((address) => !found.has(address));
}

/** A new plan forgets a replacement whose trigger is done. And with the same `-replace`, it repeats a finished one. */
export function describeReplacements(run: Run): string[] {
  const { history, approval } = run;
  const isOpen = (address: string) => history.of(address).isReplacementDue && !wasCreatedWhenCutShort(run, address);
  const changes = history.hasBegunApplying && approval.plan ? effectiveChanges(approval.plan) : [];
  const toFlags = (reason: string, isDue: boolean) =>
    changes
      .filter((one) => one.action_reason === reason && isOpen(one.address) === isDue)
      .map(({ address }) => quoteFlag(`-replace=${address}`))
      .join(' ');
  const [due, done] = [toFlags('replace_by_triggers', true), toFlags('replace_by_request', false)];
  return [
    ...(due ? [`Give the new plan ${due}, or it may leave out that replacement.`] : []),
    ...(done ? [`Leave out ${done}, or it is replaced a second time.`] : []),
  ];
}
