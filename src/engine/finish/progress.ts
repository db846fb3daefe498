import { addressOf } from '../../actions/index.js';
import { isKnown, type RunRecord } from '../../journal/record.js';
import { unique } from '../../support/values.js';
import { actionOf, effectiveChanges, findChange, type Plan } from '../../terraform/plan.js';
import type { History } from '../run/history.js';
import { isFinished } from '../run/resource-history.js';

/** For a run that stopped after its apply began: what tf has healed, and what is left. */
export function describeProgress(
  record: RunRecord,
  history: History,
  approved: Plan | undefined,
): NonNullable<RunRecord['partial']> {
  const changed = record.changes.filter(isKnown).filter(({ status }) => status === 'done');
  const landed = new Set(changed.map(({ action }) => addressOf(action)));
  const isDone = (address: string) => {
    const resourceHistory = history.of(address);
    const change = approved && findChange(approved, address);
    if (resourceHistory.failure || resourceHistory.isBlocked) return false;
    if (resourceHistory.isDestroyed && (!change || actionOf(change) === 'delete')) return true;
    return (
      isFinished(resourceHistory) ||
      (Boolean(resourceHistory.imported ?? change?.change.importing) && landed.has(address))
    );
  };

  const repaired = record.findings.flatMap(({ verdict, address }) => (verdict === 'repair' && address) || []);
  // The error of a delete often has no address, and so neither has its finding.
  const deleted = history.failures.flatMap(({ operation, address }) => (operation === 'delete' ? address : []));
  const done = unique([...repaired, ...deleted]).filter(isDone);
  if (done.length === 0 && !history.hasBegunApplying) return { done, left: [] };
  const blocked = new Map(history.all('blocked').map(({ address, behind }) => [address, behind]));
  const planned = effectiveChanges(approved ?? {}).flatMap(({ address, deposed }) => (deposed ? [] : address));
  const left = unique([...blocked.keys(), ...history.where(({ failure }) => failure), ...planned]);
  return {
    done,
    left: left.filter((address) => !isDone(address)).map((address) => ({ address, behind: blocked.get(address) })),
  };
}
