import type { FindingRecord } from '../journal/record.js';
import { groupBy, unique } from '../support/values.js';
import { describeLost, describeWhere, titleOf, withAnothersLast } from './ownership.js';
import { listPlaces } from './places.js';
import { abridge, type Page } from './text.js';

const MOST_SHOWN = 10;
const VERDICT_LABELS = { repair: 'Note', refusal: 'Refused', warning: 'Warning' };
const COLOURS = { repair: 'cyan', refusal: 'red', warning: 'yellow' } as const;

/** Findings that say the same thing are printed as one. `inFull` adds what is otherwise left to the end of a run. */
export function printFindings(page: Page, findings: readonly FindingRecord[], { inFull = false } = {}): void {
  const groups = groupBy(withAnothersLast(findings), (one) =>
    [one.playbook, titleOf(one), one.verdict, one.cause, one.reason].join(),
  );
  for (const group of groups.values()) {
    const [first] = group as [FindingRecord];
    const { playbook, cause, verdict, reason } = first;
    const all = (pick: (finding: FindingRecord) => string | string[] | null | undefined) => {
      const items = unique(group.flatMap((finding) => pick(finding) ?? []));
      return inFull ? items : abridge(items, MOST_SHOWN).map((item) => page.shorten(item));
    };
    page.blank();
    page.heading(titleOf(first), COLOURS[verdict], playbook);
    // Whoever permits an import must be able to read whose each object is.
    page.field('Where', first.ownership ? unique(group.flatMap((one) => describeWhere(one) ?? [])) : all(listPlaces));
    page.field('Cause', [cause]);
    // For each of many imports it would say only that the object exists.
    const isRepeated = first.ownership && verdict === 'repair' && group.length > 1 && !inFull;
    page.field('Evidence', isRepeated ? [] : all(({ evidence }) => evidence));
    page.field(
      'Repair',
      all(({ steps }) => steps),
    );
    page.field(
      'Changes',
      all(({ address, wouldChange }) => wouldChange?.map((line) => (group.length > 1 ? `${address}: ${line}` : line))),
    );
    page.field('Lost', unique(group.flatMap(describeLost)));
    page.field(VERDICT_LABELS[verdict], [reason]);
    // A stop prints the commands of a refusal, and nothing prints those of a warning.
    const commands = inFull || verdict === 'warning' ? unique(group.flatMap((one) => one.commands)) : [];
    page.field('Next', inFull ? all(({ next }) => next) : []);
    page.commands('By hand', commands);
    page.field('Prevention', inFull ? all(({ lastingFix }) => lastingFix || undefined) : []);
  }
}
