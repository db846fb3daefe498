import { styleText } from 'node:util';
import { PLAN_VAR_FLAGS } from '../support/shell.js';

type Style = Parameters<typeof styleText>[0];

const INDENT = '    ';
const LABEL_WIDTH = 11;
/** On a narrower screen, a label has a line of its own. */
const COLUMNS_FOR_LABELS = 60;

/**
 * Text from Azure or the configuration, made safe to print: on one line, with no control characters,
 * and with none of the markers that CI runners take as commands.
 */
export function inert(text: string): string {
  return text
    .replace(/[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]+/gu, ' ')
    .replace(/:(?=:)/g, ': ')
    .replace(/#(?=#(?:vso)?\[)/gi, '# ');
}

/** Lays out tf's own messages for one stream. */
export class Page {
  readonly #hasColour: boolean;

  constructor(
    private readonly stream: NodeJS.WriteStream,
    wantsColour = true,
  ) {
    this.#hasColour = wantsColour && stream.isTTY && stream.hasColors();
  }

  paint(style: Style, text: string): string {
    return this.#hasColour ? styleText(style, text, { validateStream: false }) : text;
  }

  get isTerminal(): boolean {
    return this.stream.isTTY;
  }

  /** At a terminal, an id without the parts that say least. Changes and commands always have the whole. */
  shorten(text: string): string {
    return this.isTerminal
      ? text
          .replace(/\/subscriptions\/[\da-f-]{36}\/resourceGroups\//gi, '…/')
          .replace(/\/providers\/Microsoft\.\w+(?=\/)/g, '')
      : text;
  }

  blank(): void {
    this.stream.write('\n');
  }

  line(text: string): void {
    this.stream.write(`${inert(text)}\n`);
  }

  /** One line, which the caller has made inert. */
  row(text: string): void {
    this.stream.write(`${text}\n`);
  }

  /** One indented line, which the caller has made inert. */
  verbatim(text: string): void {
    this.stream.write(`${INDENT}${text}\n`);
  }

  heading(text: string, colour: 'cyan' | 'green' | 'yellow' | 'red' = 'cyan', aside = ''): void {
    const lines = this.wrap(text, 'tf: ', INDENT);
    const tag = `[${inert(aside)}]`;
    const fits = `${lines.at(-1)} ${tag}`.length <= this.#width;
    const tail = aside && (fits ? ' ' : `\n${INDENT}`) + this.paint('dim', tag);
    const words = this.paint('bold', lines.join('\n').slice('tf:'.length));
    this.stream.write(`${this.paint(['bold', colour], 'tf:')}${words}${tail}\n`);
  }

  items(texts: readonly string[], style?: Style): void {
    for (const text of texts) {
      const lines = this.wrap(text, INDENT, `${INDENT}  `).join('\n');
      this.stream.write(`${style ? this.paint(style, lines) : lines}\n`);
    }
  }

  /** Prose under a label. */
  field(label: string, texts: readonly (string | undefined)[]): void {
    this.#labelled(
      label,
      texts.flatMap((text) => (text ? this.wrap(text, this.#margin) : [])),
    );
  }

  /** Commands are never wrapped, so that they can be copied. */
  commands(label: string, commands: readonly string[]): void {
    this.#labelled(
      label,
      commands.map((command) => this.#margin + this.paint('cyan', inert(command))),
    );
    this.field('Needs', describeNeeds(commands));
  }

  /**
   * Whole lines, each with its margin. A word that is too long for its place moves to the left. If no line could hold
   * it, an address is broken after a dot. An id or a flag is left for the terminal to fold, so that it can be copied.
   */
  wrap(text: string, firstMargin = '', margin = firstMargin): string[] {
    const width = this.#width;
    const isBroken = (word: string) => word.length > width && !/^['"-]|\//.test(word);
    const [first = '', ...pieces] = inert(text)
      .split(/(?= )/)
      .flatMap((word) => (isBroken(word.trim()) ? word.split(/(?<=\.)/) : word));
    const begin = (before: string, word: string) =>
      (word.length > width || before.trim() ? before : before.slice(0, width - word.length)) + word;
    const lines = [begin(firstMargin, first)];
    for (const piece of pieces) {
      const [last = '', word] = [lines.pop(), piece.trim()];
      const staysBeside = last.length + piece.length <= width || (word.length > width && last.length < width);
      lines.push(...(staysBeside ? [last + piece] : [last, begin(margin, word)]));
    }
    return lines;
  }

  /** The label takes the place of the first line's margin, if that is there and wide enough. */
  #labelled(label: string, [first, ...rest]: string[]): void {
    if (first === undefined) return;
    const head = INDENT + this.paint('dim', label);
    const isBeside = this.#width >= COLUMNS_FOR_LABELS && first.startsWith(this.#margin);
    const opening = isBeside ? [head + first.slice((INDENT + label).length)] : [...(label ? [head] : []), first];
    this.stream.write(`${[...opening, ...rest].join('\n')}\n`);
  }

  get #margin(): string {
    return INDENT + ' '.repeat(this.#width < COLUMNS_FOR_LABELS ? 2 : LABEL_WIDTH);
  }

  /** Only a terminal has a limit. */
  get #width(): number {
    const { isTTY, columns } = this.stream;
    return isTTY && columns ? Math.min(columns, 120) : Infinity;
  }
}

/** What to set in the shell before these commands can run. */
export const describeNeeds = (commands: readonly string[]): string[] =>
  commands.some((command) => command.includes(PLAN_VAR_FLAGS))
    ? [`Before you run this, set ${PLAN_VAR_FLAGS} to the -var and -var-file flags that made the plan.`]
    : [];

/** The first of a long list, and a count of the rest. */
export function abridge(items: readonly string[], most: number): string[] {
  return items.length > most + 1 ? [...items.slice(0, most), `… and ${items.length - most} more`] : [...items];
}
