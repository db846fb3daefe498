import type { FindingRecord, ReviewPage, RunRecord } from '../journal/record.js';
import { describeGaps } from '../journal/unchecked.js';
import { plural, unique } from '../support/values.js';
import { printFindings } from './findings.js';
import { describeAnothers, isAnothers, withAnothersLast } from './ownership.js';
import type { Page } from './text.js';

export function describeList({ file, repairs, warnings }: ReviewPage): string {
  const count = countRepairs(repairs);
  const outlook = warnings.some(({ stopsApply }) => stopsApply)
    ? 'Unless Azure changes first, the apply will fail: see the warnings.'
    : warnings.length > 0 && `It has ${plural(warnings.length, 'warning')}.`;
  const list = count
    ? `The plan ${file} lists ${plural(count, 'repair')}. Approving the plan also approves ${count > 1 ? 'them' : 'it'}.`
    : `The plan ${file} ${outlook ? 'lists no repair' : 'needs no repair that tf can find before the apply'}.`;
  return outlook ? `${list} ${outlook}` : list;
}

export const COPY_NOTE =
  'The plan was made against a repaired copy of state, so only tf can apply it. Plain terraform refuses to.';

export const describeEntry = (repair: FindingRecord): string =>
  `${repair.address ?? repair.title}${isAnothers(repair) ? `: ${describeAnothers(repair)}` : ''}`;

export const describeCondition = ({ isConditional, address }: FindingRecord): string | undefined =>
  isConditional ? `Only if ${address ?? 'the apply'} fails for this cause, tf takes these steps:` : undefined;

export const describeImport = ({ wouldChange }: FindingRecord): string[] =>
  wouldChange?.length === 0 ? ['Nothing: the object matches the configuration.'] : (wouldChange ?? []);

/** One for each playbook and address, however many forms the repair may take. */
export const countRepairs = (repairs: readonly FindingRecord[]): number =>
  unique(repairs.map(({ playbook, address }) => `${playbook} ${address}`)).length;

/** Nothing is abridged, since all of it is to be approved. Without evidence, for a log that has just shown that. */
export function printReview(page: Page, review: ReviewPage, { withEvidence }: { withEvidence: boolean }): void {
  const { repairs, warnings, unchecked, isAgainstCopy } = review;
  if (repairs.length + warnings.length + unchecked.length === 0) return;
  if (withEvidence) printFindings(page, warnings);
  page.blank();
  page.heading(describeList(review), repairs.length + warnings.length ? 'yellow' : 'green');
  page.items(isAgainstCopy ? [COPY_NOTE] : []);
  for (const repair of withAnothersLast(repairs)) {
    page.blank();
    page.heading(describeEntry(repair), isAnothers(repair) ? 'yellow' : 'cyan', repair.playbook);
    // Of a conditional repair, the log has shown only a warning, which lacks the doubts that the reviewer is to settle.
    const isInFull = withEvidence || repair.isConditional;
    page.field('Cause', isInFull ? [repair.cause] : []);
    page.field('Evidence', isInFull ? repair.evidence : []);
    page.field('Whose', [repair.ownership?.summary]);
    page.field('Repair', [describeCondition(repair), ...repair.steps]);
    page.field('Changes', describeImport(repair));
    page.field('Lost', repair.ownership?.lost ?? []);
    page.field('Note', isInFull || isAnothers(repair) ? [repair.reason] : []);
  }
  printUnchecked(page, unchecked);
}

export function printUnchecked(page: Page, unchecked: RunRecord['unchecked']): void {
  if (unchecked.length) page.blank();
  for (const line of describeGaps(unchecked)) page.heading(`Not checked: ${line}`, 'yellow');
}
