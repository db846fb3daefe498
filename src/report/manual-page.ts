import { posix } from 'node:path';
import { Lexer, type MarkedToken, type Token } from 'marked';
import type { Page } from './text.js';

const INDENT = '    ';

interface Source {
  /** What the page is about, such as `stop code`. */
  kind: string;
  /** Where the page is in the repository. Its links start there. */
  folder: string;
}

/** A page of the manual, as text for a terminal or a log. */
export function printManualPage(page: Page, markdown: string, { kind, folder }: Source): void {
  for (const token of Lexer.lex(markdown) as MarkedToken[]) {
    if (token.type === 'heading' && token.depth === 1) page.heading(token.text, 'cyan', kind);
    else if (token.type === 'heading') page.row(page.paint('bold', '  '.repeat(token.depth - 2) + token.text));
    else for (const line of layOut(page, token, folder, INDENT)) page.row(line);
  }
}

/** Whole lines, each with its margin. */
function layOut(page: Page, token: MarkedToken, folder: string, margin: string): string[] {
  if (token.type === 'space') return [''];
  // Commands are never wrapped, so that they can be copied.
  if (token.type === 'code')
    return token.text.split('\n').map((line) => line && `${margin}  ${page.paint('cyan', line)}`);
  if (token.type !== 'list') return page.wrap(toText(token, folder), margin);
  return token.items.flatMap(({ tokens }, index) => {
    const marker = margin + (token.ordered ? `${Number(token.start) + index}. ` : '- ');
    const lines = (tokens as MarkedToken[]).flatMap((one) => layOut(page, one, folder, ' '.repeat(marker.length)));
    return lines.map((line, row) => (row ? line : marker + line.trimStart()));
  });
}

/** A link to another page is followed by that page's path. */
function toText(token: Token, folder: string): string {
  if (!('tokens' in token && token.tokens)) return token.type === 'escape' ? token.raw.slice(1) : token.raw;
  const text = token.tokens.map((one) => toText(one, folder)).join('');
  const [target] = token.type === 'link' ? String(token.href).split('#') : [];
  return target ? `${text} (${URL.canParse(target) ? target : posix.join(folder, target)})` : text;
}
