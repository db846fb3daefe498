import type { RunRecord } from '../journal/record.js';
import { isInterrupted } from '../journal/status.js';
import { unique } from '../support/values.js';
import { fitClosingBlock, printDiagnoses } from './diagnoses.js';
import { describeEnding, describeNoChange, hasOwnEnding, listByHand, type NextStep, NOTHING } from './ending.js';
import { listAdvice, printPatch } from './lasting-fix.js';
import { printReview } from './review.js';
import { abridge, type Page } from './text.js';

/** A log may be all that outlasts the run. A person has `tf heal history`, and one screen. */
const MOST_LISTED = { inLog: 20, atTerminal: 3 };
const COLOURS = { ok: 'yellow', healed: 'green', 'needs-approval': 'red', failed: 'red' } as const;

/** All that tf says once a run has ended. What is long comes first, so that the closing block stays on the screen. */
export function printConclusion(page: Page, record: RunRecord): void {
  const { stop, review, diagnoses = [] } = record;
  // Whoever presses Ctrl-C wants the prompt back.
  if (!isInterrupted(record)) {
    printDiagnoses(page, diagnoses, { withSteps: !fitClosingBlock(diagnoses) });
    if (review) printReview(page, review, { withEvidence: Boolean(stop) });
    printLastingFix(page, record);
    printByHand(page, record);
  }
  if (hasOwnEnding(record)) printClosingBlock(page, record);
}

/** What happened, what tf changed, what is left, and what to do next. */
export function printClosingBlock(page: Page, record: RunRecord, { inFull = false } = {}): void {
  const { verdict, happened, details, repaired, changed, undo, left, next, help } = describeEnding(record);
  const most = page.isTerminal ? MOST_LISTED.atTerminal : MOST_LISTED.inLog;
  const list = (items: string[]) => (inFull ? items : abridge(items, most).map((item) => page.shorten(item)));
  page.blank();
  page.heading(
    [verdict, page.shorten(happened)].filter(Boolean).join(' '),
    COLOURS[record.outcome],
    `run ${record.id}`,
  );
  page.field(
    'Details',
    details.map((detail) => page.shorten(detail)),
  );
  page.field('Repaired', list(repaired));
  page.field('tf changed', changed.length ? list(changed) : [describeNoChange(record)]);
  page.commands('Undo', undo);
  page.field('Left', left.length ? list(left) : [NOTHING]);
  printSteps(page, next.length ? next : [{ text: NOTHING, commands: [] }]);
  page.commands('Help', help);
}

export function printSteps(page: Page, steps: readonly NextStep[]): void {
  for (const [index, { text, commands }] of steps.entries()) {
    page.field(index ? 'Then' : 'Next', [text]);
    page.commands('', commands);
  }
}

function printByHand(page: Page, record: RunRecord): void {
  const ways = listByHand(record);
  if (ways.length === 0) return;
  page.blank();
  page.heading('By hand');
  for (const { commands, next } of ways) {
    page.commands('Run', commands);
    page.field('Then', [next]);
  }
}

/** After a stop, advice that holds for any code would only hide the next step. */
function printLastingFix(page: Page, record: RunRecord): void {
  const { stop, outcome, findings } = record;
  const fixable = stop
    ? findings.filter(({ fix }) => fix && (fix.hasPatch || fix.obstacle))
    : findings.filter(({ verdict }) => outcome === 'healed' && verdict === 'repair');
  const advice = listAdvice(fixable);
  if (advice.length === 0) return;
  page.blank();
  page.heading('The lasting fix');
  page.field('Prevention', advice);
  page.commands('Run once', stop ? unique(fixable.flatMap(({ fix }) => fix?.commands ?? [])) : []);
  printPatch(page, record);
}
