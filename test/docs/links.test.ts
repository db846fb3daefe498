import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { pageAt, PAGES, readPage } from '../support/manual.js';

const findBroken = ({ path, links }) =>
  links
    .filter(({ target, anchor }) => !existsSync(target) || (anchor && !pageAt(target)?.anchors.includes(anchor)))
    .map(({ href }) => `${path}: ${href}`);

test('each link leads to a file, and to a heading in it', () => {
  expect(PAGES.flatMap(findBroken)).toEqual([]);
});

test('a missing file or heading is found, also in a table or a list', () => {
  const text = '[a](../README.md#limits) ![b](none.svg)\n\n- [c](../README.md#none)\n\n| d |\n| - |\n| [d](none.md) |';
  expect(findBroken(readPage('docs/x.md', text))).toEqual(
    ['../README.md#none', 'none.md', 'none.svg'].map((href) => `docs/x.md: ${href}`),
  );
});

test('each page is in the contents, or in the list of a page that is', () => {
  const from = (paths) => paths.flatMap((path) => pageAt(path)?.links.map(({ target }) => target) ?? []);
  const contents = from(['docs/README.md']);
  const reached = new Set([...contents, ...from(contents), 'README.md', 'docs/README.md']);
  expect(PAGES.map(({ path }) => path).filter((path) => !reached.has(path))).toEqual([]);
});

test('each page that a comment or a message names exists', () => {
  const files = execFileSync('git', ['ls-files', ':!*.md', ':!test/docs'], { encoding: 'utf8' }).trim().split('\n');
  const named = files.flatMap((file) => readFileSync(file, 'utf8').match(/(?<![\w/])docs\/[\w/-]+\.md/g) ?? []);
  expect(named).toContain('docs/contributing/architecture.md');
  expect(named.filter((path) => !existsSync(path))).toEqual([]);
});
