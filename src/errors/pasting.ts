import { ADDRESS } from '../support/address.js';
import { escapeRegExp } from '../support/values.js';

const ENTITIES: Record<string, string> = { quot: '"', lt: '<', gt: '>', amp: '&', '#39': "'", '#34': '"' };
// Terraform wraps at 78, so lines that end at exactly one of these were cut by a terminal.
const TERMINAL_WIDTHS = [80, 100, 120, 132, 160];
const STARTS_AN_ERROR = new RegExp(
  String.raw`(?<=\S) +(?=\* ${ADDRESS}(?:\.\d+)?(?: \(destroy\))?: )|(?<!Original|[\s:│|]) +(?=Error: )`,
  'u',
);
const IS_CONTENT = /Error|Warning|\[(?:TRACE|DEBUG|INFO|WARN|ERROR)\]|[╷│╵{]|_\w+\.|^\W*$/;

/** Undoes the damage that shows only in a log as a whole. It guesses, so it is for pasted text and never for a live run. */
export function undoPasting(log: string): string {
  const text = log.includes('&quot;')
    ? log.replace(/&(quot|lt|gt|amp|#3[49]);/g, (_, name: string) => ENTITIES[name] ?? '')
    : log;
  const lines = text
    .split(/\r?\n/)
    .map((line) => (line.includes('"') ? line : line.replace(/[“”]/g, '"').replace(/[‘’]/g, "'")));
  const isFlat = lines.filter((line) => line.trim()).length === 1 && !/"@level"|-exec/.test(text);
  return (isFlat ? lines.flatMap((line) => line.split(STARTS_AN_ERROR)) : dropSharedPrefix(joinCutLines(lines))).join(
    '\n',
  );
}

function joinCutLines(lines: string[]): string[] {
  const widths = lines.map((line) => [...line].length);
  const widest = widths.reduce((a, b) => Math.max(a, b), 0);
  if (!TERMINAL_WIDTHS.includes(widest) || widths.filter((width) => width === widest).length < 2) return lines;
  // A line that was exactly full is followed by the start of another.
  const isCut = (index: number) => widths[index] === widest && !/^(?:$|[╷│╵]|Error: )/.test(lines[index + 1] ?? '');
  return lines
    .map((line, index) => (isCut(index) ? line : `${line}\n`))
    .join('')
    .split('\n');
}

/** What every line starts with, numbers aside, is some logger's and not terraform's. */
function dropSharedPrefix(lines: string[]): string[] {
  const [first = '', ...others] = lines
    .filter((line) => line.trim())
    .map((line) => `${line.slice(0, 200).replace(/\d+/g, '0')} `);
  let length = 0;
  while (length < first.length && others.every((line) => line[length] === first[length])) length++;
  const prefix = /^[^╷│╵]*[\s=]/.exec(first.slice(0, length))?.[0].replace(/(?<=\s)\s+$/, '') ?? '';
  if (others.length < 2 || IS_CONTENT.test(prefix)) return lines;
  const pattern = new RegExp(`^${escapeRegExp(prefix).replaceAll('0', '\\d+').replace(/\s$/, '\\s?')}`);
  return lines.map((line) => line.replace(pattern, ''));
}
