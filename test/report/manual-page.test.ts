import { expect, test } from 'vitest';
import { printManualPage } from '../../src/report/manual-page.js';
import { Page } from '../../src/report/text.js';
import { PAGES } from '../support/manual.js';

function print(markdown, columns) {
  let written = '';
  const stream = { write: (text) => (written += text), isTTY: true, columns };
  printManualPage(new Page(stream, false), markdown, { kind: 'stop code', folder: 'docs/stops' });
  return written;
}

test('prose is wrapped, a command is not, and a link shows its page', () => {
  const markdown = `# code

Read **this** [guide](../guides/undo.md#why), and
then run \`tf\`.

## What to do

1. Do the first thing, which takes a few words.

   \`\`\`sh
   tf apply --heal-allow=already-exists tfplan
   \`\`\`

2. See [below](#rare).
   - One
`;
  expect(print(markdown, 36)).toBe(`tf: code [stop code]

    Read this guide
    (docs/guides/undo.md), and then
    run \`tf\`.

What to do

    1. Do the first thing, which
       takes a few words.

         tf apply --heal-allow=already-exists tfplan
    2. See below.
       - One
`);
});

test.for(PAGES.filter(({ path }) => /^docs\/(?:stops|playbooks|diagnoses)\/(?!README)/.test(path)))(
  '$path loses no word',
  ({ text, prose, code }) => {
    const toWords = (texts) => texts.join(' ').match(/\w+/g);
    const printed = new Set(toWords([print(text, 400)]));
    expect(toWords([...prose, ...code]).filter((word) => !printed.has(word))).toEqual([]);
  },
);
