import type { FindingRecord, ReviewPage, RunRecord } from '../journal/record.js';
import { describeGaps } from '../journal/unchecked.js';
import { groupBy, unique } from '../support/values.js';
import { fitClosingBlock, groupDiagnoses } from './diagnoses.js';
import { describeEnding, describeNoChange, hasOwnEnding, listByHand, NOTHING } from './ending.js';
import { listAdvice, listDiffLines, UNPROVED } from './lasting-fix.js';
import { describeLost, describeWhere, withAnothersLast } from './ownership.js';
import { toPlaceLabel } from './places.js';
import { COPY_NOTE, describeCondition, describeEntry, describeImport, describeList } from './review.js';
import { abridge, describeNeeds, inert } from './text.js';

const MOST_ITEMS = 50;
const MOST_DIFF_LINES = 400;

/** A run's summary page, for either CI system. */
export function toMarkdown(record: RunRecord): string {
  const { stop, changes } = record;
  const lines = [
    `### tf ${prose(record.command.join(' '))}: ${record.outcome}`,
    '',
    `Run ${record.id}, in ${prose(record.unit && record.unit !== '.' ? record.unit : record.directory)}.`,
    '',
  ];
  lines.push(...describeClosingBlock(record));
  // The findings of a plan for review are all in its list.
  const shown = record.review && !stop ? [] : record.findings;
  for (const [heading, findings] of groupBy(shown, ({ title, playbook }) => `${prose(title)} (${prose(playbook)})`)) {
    lines.push(`#### ${heading}`, '');
    lines.push(...list(findings.map(summarise)));
    lines.push(
      ...section(
        'Evidence',
        findings.flatMap(({ evidence }) => evidence),
      ),
    );
    const owned = withAnothersLast(findings).filter(({ ownership }) => ownership);
    lines.push(
      ...section(
        'Whose',
        owned.flatMap((finding) => describeWhere(finding) ?? []),
      ),
    );
    lines.push(...section('What an import cannot bring back', findings.flatMap(describeLost)));
    if (stop) lines.push(...code(unique(findings.flatMap(({ fix }) => fix?.commands ?? []))));
    lines.push(...listAdvice(findings).flatMap((advice) => [`**Lasting fix.** ${prose(advice)}`, '']));
  }
  lines.push(
    ...describeByHand(record),
    ...describePatch(record),
    ...describeDiagnoses(record),
    ...(record.review ? describeReview(record.review) : describeUnchecked(record.unchecked)),
  );
  if (changes.length) {
    lines.push(
      '#### Changes',
      '',
      ...list(changes.map(({ summary, status }) => `${summary} (${status})`)),
      'To undo them:',
      '',
    );
    lines.push(...code([record.undo ?? `tf heal undo ${record.id}`, ...changes.flatMap(({ undo }) => undo)]));
  }
  return `${lines.join('\n')}\n`;
}

export const hasSummary = (record: RunRecord): boolean =>
  hasOwnEnding(record) || Boolean(record.findings.length || record.review?.unchecked.length);

/** The block that closes a run at a terminal opens its page. */
function describeClosingBlock(record: RunRecord): string[] {
  if (record.endedAt && !hasOwnEnding(record)) return [];
  const { verdict, happened, details, repaired, changed, undo, left, next, help } = describeEnding(record);
  const orNothing = (label: string, items: string[], nothing = NOTHING) =>
    items.length ? section(label, items) : [`**${label}.** ${nothing}`, ''];
  return [
    ...[verdict ? `**${verdict}** ${prose(happened)}` : prose(happened), '', ...list(details)],
    ...[
      ...section('Repaired', repaired),
      ...orNothing('tf changed', changed, describeNoChange(record)),
      ...code(undo),
      ...orNothing('Left', left),
    ],
    ...(next.length ? [] : orNothing('Next', [])),
    ...next.flatMap(({ text, commands }, index) => [
      `**${index ? 'Then' : 'Next'}.** ${prose(text)}`,
      '',
      ...code(commands),
    ]),
    ...(help.length ? ['**Help.**', '', ...code(help)] : []),
  ];
}

function describeByHand(record: RunRecord): string[] {
  const ways = listByHand(record).flatMap(({ commands, next }) => [
    ...code(commands),
    ...(next ? [`**Then.** ${prose(next)}`, ''] : []),
  ]);
  return ways.length ? ['#### By hand', '', ...ways] : [];
}

/** No repair is left out, however many there are: all of them are to be approved. */
export function describeReview(review: ReviewPage): string[] {
  const repairs = withAnothersLast(review.repairs).flatMap((repair) => [
    `##### ${prose(describeEntry(repair))} (${prose(repair.playbook)})`,
    '',
    prose([repair.cause, repair.reason].filter(Boolean).join(' ')),
    '',
    ...section('Evidence', repair.evidence),
    ...section('Whose', [repair.ownership?.summary ?? []].flat()),
    ...section('Repair', [describeCondition(repair) ?? [], repair.steps].flat()),
    ...section('What the import changes', describeImport(repair)),
    ...section('What it cannot bring back', repair.ownership?.lost ?? []),
  ]);
  const intro = prose([describeList(review), review.isAgainstCopy ? COPY_NOTE : []].flat().join(' '));
  return [
    '#### For review',
    '',
    intro,
    '',
    ...repairs,
    ...section('Warnings', review.warnings.map(summarise)),
    ...code(unique(review.warnings.flatMap(({ commands }) => commands))),
    ...describeUnchecked(review.unchecked),
  ];
}

const summarise = (finding: FindingRecord): string =>
  [toPlaceLabel(finding), finding.cause, finding.reason].filter(Boolean).join(' ');

const describeUnchecked = (unchecked: RunRecord['unchecked']) => section('Not checked', describeGaps(unchecked));

const section = (label: string, items: string[]) => (items.length ? [`**${label}.**`, '', ...list(items)] : []);

function describeDiagnoses({ diagnoses = [] }: RunRecord): string[] {
  const { groups, leftOut } = groupDiagnoses(diagnoses);
  const sections = groups.flatMap(({ id, title, places, cause, next, commands }) => [
    ...[`#### ${prose(title)} (${prose(id)})`, '', ...list(places), prose(cause), ''],
    ...(fitClosingBlock(diagnoses) ? [] : [`**Next.** ${prose(next)}`, '', ...code(commands)]),
  ]);
  return [...sections, ...list(leftOut)];
}

function describePatch({ patch, stop }: RunRecord): string[] {
  if (!patch || !(stop ?? patch.unprovedDiff)) return [];
  const diff = patch.unprovedDiff ? code(listDiffLines(patch.unprovedDiff), 'diff', MOST_DIFF_LINES) : [];
  return ['#### Patch', '', ...(stop ? [UNPROVED, '', ...code([patch.command])] : ['Not proved yet:', '']), ...diff];
}

// Character references mean the same to both renderers, which differ over backslashes.
export const prose = (text: string) =>
  inert(text).replace(/[&<>\\`*_[\]|#!~@$]|:(?=\/\/)|(?<=www)\./g, (mark) => `&#${mark.charCodeAt(0)};`);

const list = (items: string[]) =>
  items.length ? [...abridge(unique(items), MOST_ITEMS).map((item) => `- ${prose(item)}`), ''] : [];

export function code(commands: string[], language = '', most = MOST_ITEMS): string[] {
  const fence = '`'.repeat(Math.max(2, ...(commands.join().match(/`+/g) ?? []).map((run) => run.length)) + 1);
  const needs = describeNeeds(commands).flatMap((sentence) => [prose(sentence), '']);
  return commands.length ? [...needs, fence + language, ...abridge(commands, most).map(inert), fence, ''] : [];
}
