// The manual's pages, parsed as GitHub would show them.
import { readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import Slugger from 'github-slugger';
import { Lexer, walkTokens } from 'marked';
import { ROOT } from './bed.js';

export function readPage(path, text = readFileSync(join(ROOT, path), 'utf8')) {
  const tokens = [];
  walkTokens(Lexer.lex(text), (token) => void tokens.push(token));
  const all = (type) => tokens.filter((token) => token.type === type);
  const slugger = new Slugger();
  const links = [...all('link'), ...all('image')].filter(({ href }) => !URL.canParse(href));
  return {
    path,
    text,
    headings: all('heading'),
    anchors: all('heading').map((heading) => slugger.slug(heading.text)),
    links: links.map(({ href }) => {
      const [file, anchor] = href.split('#');
      return { href, anchor, target: file ? posix.join(posix.dirname(path), file) : path };
    }),
    blocks: all('code'),
    tables: all('table'),
    /** Each line of a block, and each span of code in a sentence. */
    code: [...all('code').flatMap((block) => block.text.split('\n')), ...all('codespan').map((span) => span.text)],
    prose: all('text').flatMap((token) => (token.tokens ? [] : token.raw.replace(/\s+/g, ' '))),
  };
}

const inDocs = readdirSync(join(ROOT, 'docs'), { recursive: true }).filter((name) => name.endsWith('.md'));

export const PAGES = ['README.md', 'CHANGELOG.md', ...inDocs.sort().map((name) => `docs/${name}`)].map((path) =>
  readPage(path),
);

export const pageAt = (path) => PAGES.find((page) => page.path === path);
