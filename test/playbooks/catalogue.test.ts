import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { listPlaybooks } from '../../playbooks/index.js';
import { refreshReadme } from '../../scripts/readme.js';
import { readLog } from '../../src/errors/read.js';
import { recognise } from '../../src/engine/investigate/recognise.js';
import { SCENARIOS } from '../printed-steps/scenarios.js';
import { DIALECTS, printError } from '../support/logs.js';

const HEADINGS = ['Symptom', 'Check', 'Repair', 'Permissions', 'Undo', 'When it refuses', 'Lasting fix'];

const ids = listPlaybooks([{ id: 'own' }], [{ id: 'rule' }]).map(({ id }) => id);
const isWait = (id) => ids.indexOf(id) > ids.indexOf('rule');

test('the list has each file once', () => {
  const files = readdirSync('playbooks').filter((name) => name.endsWith('.ts') && name !== 'index.ts');
  expect(files.sort()).toEqual(
    listPlaybooks()
      .map(({ id }) => `${id}.ts`)
      .sort(),
  );
});

test("a team's playbooks come first, and its retry rules between the specific playbooks and the waits", () => {
  expect([ids[0], isWait('already-exists'), isWait('throttled')]).toEqual(['own', false, true]);
});

test.for(listPlaybooks())('$id has its remedy, its page and its tests', ({ id, remedy, permissions }) => {
  expect(remedy).toMatch(/\w/);
  const page = readFileSync(`docs/playbooks/${id}.md`, 'utf8');
  expect(page.match(/(?<=^## ).*/gm)).toEqual(HEADINGS);
  for (const action of permissions) expect(page).toContain(action);
  const tests = [`test/playbooks/${id}.test.ts`, ...(isWait(id) ? [] : [`test/e2e/playbooks/${id}.test.ts`])];
  expect(tests.filter((path) => !existsSync(path))).toEqual([]);
});

test('each playbook that does more than wait has its printed steps run', () => {
  // principal-not-replicated checks the id, and then waits.
  const wanted = listPlaybooks().flatMap(({ id }) => (isWait(id) || id === 'principal-not-replicated' ? [] : id));
  expect([...new Set(SCENARIOS.map(({ playbook }) => playbook))]).toEqual(wanted);
});

test("the README's table is that of the list", async () => {
  const readme = readFileSync('README.md', 'utf8');
  expect(readme, 'Run `npm run readme`').toBe(await refreshReadme(readme));
  expect(await refreshReadme(readme.replace(/^\| \[throttled\].*\n/m, ''))).toContain('(docs/playbooks/throttled.md)');
});

test('a playbook that throws is reported, and the others still run', () => {
  const broken = { id: 'broken', recognise: () => JSON.parse('{') };
  const { findings, faults } = recognise(
    readLog(printError('azurerm_subnet.a', DIALECTS.sdk(429, 'TooManyRequests', 'No.'))),
    listPlaybooks([broken]),
  );
  expect([findings[0].playbook, faults]).toEqual(['throttled', [expect.stringContaining('broken')]]);
});
