import type { FindingRecord } from '../journal/record.js';

export const isAnothers = ({ ownership }: FindingRecord): boolean => ownership?.owner === 'other';

/** Where a finding is, and for an object that state lacks, whose it is. */
export const describeWhere = ({ address, ownership }: FindingRecord): string | null =>
  ownership ? `${address}: ${ownership.summary}` : address;

/** What an import cannot bring back. */
export const describeLost = ({ address, ownership }: FindingRecord): string[] =>
  ownership?.lost?.map((sentence) => `${address}: ${sentence}`) ?? [];

export const titleOf = (finding: FindingRecord): string =>
  isAnothers(finding) ? `${finding.title}, and ${describeAnothers(finding)}` : finding.title;

export const describeAnothers = ({ ownership }: FindingRecord): string =>
  ownership?.maker ? 'another identity created it' : "it may be somebody else's";

/** What may be somebody else's comes last, so that it stands apart from the rest. */
export const withAnothersLast = <T extends FindingRecord>(findings: readonly T[]): T[] => [
  ...findings.filter((finding) => !isAnothers(finding)),
  ...findings.filter(isAnothers),
];
