import { groupBy, unique } from '../support/values.js';
import { colourOf, describePlace } from './lasting-fix.js';
import { abridge, inert, type Page } from './text.js';

const MOST_SHOWN = 10;

/** What `tf heal fix` made of one finding. */
export interface FixReport {
  playbook: string;
  title: string;
  address: string | null;
  file: string | null;
  line: number | null;
  status: keyof typeof STATUSES;
  text: string;
  /** Why its patches were refused. */
  refusals: string[];
  /** What to run once, where there is no patch. */
  commands: string[];
}

const STATUSES = {
  proved: ['Proved', 'A plan shows that the finding is gone, and that nothing else changes.'],
  harmless: ['Harmless', 'A plan shows that nothing changes. No plan can show that the failure is gone.'],
  unplanned: [
    'Harmless',
    'Not checked with a plan, because the provider would act on this setting even during a plan.',
  ],
  advice: ['', ''],
} as const;

export function printFixes(page: Page, fixes: readonly FixReport[]): void {
  for (const group of groupBy(fixes, ({ playbook, status }) => `${playbook} ${status}`).values()) {
    const [{ title, playbook, status }] = group as [FixReport];
    const all = (pick: (fix: FixReport) => string | string[]) => abridge(unique(group.flatMap(pick)), MOST_SHOWN);
    page.blank();
    page.heading(title, status === 'advice' ? 'yellow' : 'cyan', playbook);
    page.field(
      'Where',
      all((fix) => [fix.address, fix.file && `(${describePlace(fix)})`].filter(Boolean).join(' ')),
    );
    page.field(
      status === 'advice' ? 'By hand' : 'Patch',
      all(({ text }) => text),
    );
    page.field(
      'Refused',
      all(({ refusals }) => refusals.map((reason) => `No patch, because ${reason}.`)),
    );
    page.commands('Run once', unique(group.flatMap(({ commands }) => commands)));
    page.field(STATUSES[status][0], [STATUSES[status][1]]);
  }
}

/** Into a pipe or a file the diff goes byte for byte. */
export function printDiff(page: Page, stream: NodeJS.WriteStream, diff: string): void {
  if (!stream.isTTY) return void stream.write(diff);
  stream.write('\n');
  for (const line of diff.trimEnd().split(/\r?\n/)) {
    const [text, colour] = [line.split('\t').map(inert).join('\t'), colourOf(line)];
    stream.write(`${colour ? page.paint(colour, text) : text}\n`);
  }
}
