import type { RunRecord } from '../journal/record.js';
import { countRepairs } from './review.js';

/** The repairs that a plan listed for review, or else those that the run made and that stay. */
export function countRunRepairs({ review, stop, outcome, findings, partial }: RunRecord): number {
  if (review && !stop) return countRepairs(review.repairs);
  const isHealed = (address: string | null) => outcome === 'healed' || partial?.done.includes(address ?? '');
  return countRepairs(findings.filter(({ verdict, address }) => verdict === 'repair' && isHealed(address)));
}

export const describeLeft = ({ stop, partial }: RunRecord): string[] =>
  (stop?.left ?? partial?.left)?.map(({ address, behind }) =>
    behind ? `${address}, blocked because of ${behind}` : address,
  ) ?? [];
