import type { FindingRecord, RunRecord } from '../journal/record.js';
import { compareAddresses } from '../support/address.js';
import { countRepairs } from './review.js';

/** The repairs that a plan listed for review, or else those that the run made and that stay. */
export function listRunRepairs({ review, stop, outcome, findings, partial }: RunRecord): FindingRecord[] {
  if (review && !stop) return review.repairs;
  const isHealed = (address: string | null) => outcome === 'healed' || partial?.done.includes(address ?? '');
  return findings.filter(({ verdict, address }) => verdict === 'repair' && isHealed(address));
}

export const countRunRepairs = (record: RunRecord): number => countRepairs(listRunRepairs(record));

export const describeLeft = ({ stop, partial }: RunRecord): string[] =>
  (stop?.left ?? partial?.left ?? [])
    // What is stuck comes before what only waits for it.
    .toSorted((a, b) => Number(Boolean(a.behind)) - Number(Boolean(b.behind)) || compareAddresses(a.address, b.address))
    .map(({ address, behind }) => (behind ? `${address}, skipped because of ${behind}` : address));
