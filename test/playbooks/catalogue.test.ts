import { existsSync, readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { listPlaybooks } from '../../playbooks/index.js';
import { readLog } from '../../src/errors/read.js';
import { recognise } from '../../src/engine/investigate/recognise.js';
import { SCENARIOS } from '../printed-steps/scenarios.js';
import { DIALECTS, printError } from '../support/logs.js';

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

test.for(listPlaybooks())('$id has its remedy and its tests', ({ id, remedy }) => {
  expect(remedy).toMatch(/\w/);
  const tests = [`test/playbooks/${id}.test.ts`, ...(isWait(id) ? [] : [`test/e2e/playbooks/${id}.test.ts`])];
  expect(tests.filter((path) => !existsSync(path))).toEqual([]);
});

test('each playbook that does more than wait has its printed steps run', () => {
  // principal-not-replicated checks the id, and then waits.
  const wanted = listPlaybooks().flatMap(({ id }) => (isWait(id) || id === 'principal-not-replicated' ? [] : id));
  expect([...new Set(SCENARIOS.map(({ playbook }) => playbook))]).toEqual(wanted);
});

test('a playbook that throws is reported, and the others still run', () => {
  const broken = { id: 'broken', recognise: () => JSON.parse('{') };
  const { findings, faults } = recognise(
    readLog(printError('azurerm_subnet.a', DIALECTS.sdk(429, 'TooManyRequests', 'No.'))),
    listPlaybooks([broken]),
  );
  expect([findings[0].playbook, faults]).toEqual(['throttled', [expect.stringContaining('broken')]]);
});
