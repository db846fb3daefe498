import type { FindingRecord, RunRecord } from '../journal/record.js';
import { unique } from '../support/values.js';
import { abridge, inert, type Page } from './text.js';

const MOST_ADVICE = 5;
const MOST_DIFF_LINES = 60;

export const UNPROVED = 'Not proved yet. This command checks the patch with a plan. Add --write to edit the files:';

export const describePlace = ({ file, line }: { file: string | null; line: number | null }): string =>
  [file, line].filter(Boolean).join(':');

/** Each different piece of advice once, after its file and line. */
export function listAdvice(findings: readonly FindingRecord[]): string[] {
  const texts = findings
    .filter(({ lastingFix }) => lastingFix)
    .map(({ lastingFix, fix }) =>
      [
        fix?.file && `${describePlace(fix)}:`,
        lastingFix,
        fix?.obstacle && `There is no patch, because ${fix.obstacle}.`,
      ]
        .filter(Boolean)
        .join(' '),
    );
  return abridge(unique(texts), MOST_ADVICE);
}

/** After a heal, the command is the closing block's next step. */
export function printPatch(page: Page, { patch, stop }: RunRecord): void {
  if (!patch) return;
  page.field('Patch', [stop ? UNPROVED : patch.unprovedDiff && 'Not proved yet:']);
  page.commands('', stop ? [patch.command] : []);
  if (!patch.unprovedDiff) return;
  page.blank();
  for (const line of abridge(listDiffLines(patch.unprovedDiff), MOST_DIFF_LINES)) {
    const colour = colourOf(line);
    page.verbatim(colour ? page.paint(colour, line) : line);
  }
}

/** For reading, not for `git apply`: no line can act on a terminal or a CI runner. */
export const listDiffLines = (diff: string): string[] =>
  diff
    .trimEnd()
    .split(/\r?\n/)
    .filter((line) => !/^(?:diff --git|new file mode) /.test(line))
    .map((line) => inert(line.replaceAll('\t', '  ')));

export function colourOf(line: string): 'bold' | 'cyan' | 'green' | 'red' | undefined {
  if (/^(?:diff|new|\+\+\+|---) /.test(line)) return 'bold';
  return ({ '@': 'cyan', '+': 'green', '-': 'red' } as const)[line.charAt(0)];
}
