import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { listDiagnoses } from '../../diagnoses/index.js';
import { listPlaybooks } from '../../playbooks/index.js';
import { readLookFor, refreshTable, TABLES } from '../../scripts/readme.js';
import { STOP_CODES } from '../../src/support/stop.js';
import { diagnosedIn } from '../support/diagnosis-tester.js';
import { pageAt, PAGES } from '../support/manual.js';

const idsOf = (some) => some.map(({ id }) => id);

/** The pages that `tf heal explain` prints, by folder. */
const TOPICS = {
  stops: { ids: Object.keys(STOP_CODES), headings: ['What happened', 'What tf changed', 'What to do'] },
  playbooks: {
    ids: idsOf(listPlaybooks()),
    headings: [
      ...['The error', 'What tf checks', 'The repair', 'Permissions', 'Undo'],
      ...['When tf does not repair', 'The lasting fix'],
    ],
  },
  diagnoses: { ids: idsOf(listDiagnoses()), headings: ['The error', 'What tf tells you', 'What to do'] },
};

describe.for(Object.entries(TOPICS))('docs/%s', ([folder, { ids, headings }]) => {
  test('has a page for each id, and no other', () => {
    const files = readdirSync(`docs/${folder}`).filter((name) => name !== 'README.md');
    expect(files.sort()).toEqual(ids.map((id) => `${id}.md`).sort());
  });

  test.for(ids)('%s has each section, with text in it, and no table', (id) => {
    const page = pageAt(`docs/${folder}/${id}.md`);
    expect(page.headings.filter(({ depth }) => depth < 3).map(({ text }) => text)).toEqual([id, ...headings]);
    expect(page.text).not.toMatch(/^## .*\s*(?:^## |(?![^]))/m);
    expect(page.tables, 'A terminal cannot show a table').toEqual([]);
  });
});

test.for(listPlaybooks())("the page of $id names the playbook's permissions", ({ id, permissions }) => {
  expect(permissions.filter((action) => !pageAt(`docs/playbooks/${id}.md`).text.includes(action))).toEqual([]);
});

test.for(Object.keys(TABLES))('the list in %s is up to date', async (file) => {
  const { text } = pageAt(file);
  expect(text, 'Run `npm run readme`').toBe(await refreshTable(file, text));
  const lacksRow = text.replace(/^\|.*\[(?:throttled|quota|deadline)\].*\n/m, '');
  expect([lacksRow === text, await refreshTable(file, lacksRow)]).toEqual([false, text]);
});

test('each page has one title and an example', () => {
  const isLacking = ({ headings, blocks }) =>
    headings.filter(({ depth }) => depth === 1).length !== 1 || !blocks.length;
  expect(PAGES.filter(isLacking).map(({ path }) => path)).toEqual(['CHANGELOG.md']);
});

test("no page for users has the engine's private words", () => {
  const PRIVATE =
    /\b(?:gates?|ledger|nominat\w+|veto(?:es)?|foresight|culprit|bystander|put-back|unasked|a yes|estate)\b/gi;
  const forUsers = PAGES.filter(({ path }) => !path.startsWith('docs/contributing/'));
  const found = forUsers.flatMap(({ path, prose }) =>
    (prose.join(' ').match(PRIVATE) ?? []).map((word) => `${path}: ${word}`),
  );
  expect(found).toEqual([]);
});

const withError = (folder) =>
  TOPICS[folder].ids.flatMap((id) => {
    const log = pageAt(`docs/${folder}/${id}.md`).blocks.find(({ text }) => /^(?:│ )?Error:/m.test(text))?.text;
    return log && readLookFor(`${folder}/${id}`).startsWith('`') ? { id, log } : [];
  });

test.for(withError('diagnoses'))('the error on the page of $id gets that diagnosis', ({ id, log }) => {
  expect(diagnosedIn(log).map((found) => found.id)).toContain(id);
});
