import { posix } from 'node:path';
import { Lexer, type MarkedToken, type Token, walkTokens } from 'marked';
import { unique } from '../support/values.js';
import type { Page } from './text.js';

const INDENT = '    ';

/** A page of the manual, as text for a terminal or a log. Its links are listed at the end, by their path from `folder`. */
export function printManualPage(
  page: Page,
  markdown: string,
  { kind, folder }: { kind: string; folder: string },
): void {
  const tokens = Lexer.lex(markdown);
  for (const token of tokens as MarkedToken[]) {
    if (token.type === 'heading' && token.depth === 1) page.heading(token.text, 'cyan', kind);
    else if (token.type === 'heading') page.row(page.paint('bold', '  '.repeat(token.depth - 2) + toText(token)));
    else for (const line of layOut(page, token, INDENT)) page.row(line);
  }
  const links: string[] = [];
  void walkTokens(tokens, (token) => {
    const [target] = token.type === 'link' ? String(token.href).split('#') : [];
    if (target) links.push(URL.canParse(target) ? target : posix.join(folder, target));
  });
  if (links.length === 0) return;
  page.blank();
  page.row(page.paint('bold', 'More in the manual'));
  page.items(unique(links));
}

/** Whole lines, each with its margin. */
function layOut(page: Page, token: MarkedToken, margin: string): string[] {
  if (token.type === 'space') return [''];
  // Commands are never wrapped, so that they can be copied.
  if (token.type === 'code')
    return token.text.split('\n').map((line) => line && `${margin}  ${page.paint('cyan', line)}`);
  if (token.type !== 'list') return page.wrap(toText(token), margin);
  return token.items.flatMap(({ tokens }, index) => {
    const marker = margin + (token.ordered ? `${Number(token.start) + index}. ` : '- ');
    const lines = (tokens as MarkedToken[]).flatMap((one) => layOut(page, one, ' '.repeat(marker.length)));
    return lines.map((line, row) => (row ? line : marker + line.trimStart()));
  });
}

function toText(token: Token): string {
  if ('tokens' in token && token.tokens) return token.tokens.map(toText).join('');
  return token.type === 'escape' ? token.raw.slice(1) : token.raw;
}
