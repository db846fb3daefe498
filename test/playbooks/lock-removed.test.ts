import { expect, test } from 'vitest';
import { DIALECTS, findingsIn, GROUP, inEveryDialect, printError, SUBSCRIPTION } from '../support/logs.js';
import { found, saying, testPlaybook } from '../support/playbook-tester.js';

const lock = (name) => `${GROUP}/providers/Microsoft.Authorization/locks/${name}`;
const locked = (scopes, verb = 'delete') => [
  409,
  'ScopeLocked',
  `It cannot perform ${verb}: these are locked: '${scopes}'.`,
];
const failing = (...words) => printError('azurerm_subnet.a', DIALECTS.sdk(...locked(...words)));
const listing = (name) => ({ list: found([{ id: lock(name), properties: { level: 'CanNotDelete' } }]) });
const log = failing(GROUP);
const run = { destroyedIds: new Set([lock('ours').toLowerCase()]) };

testPlaybook('lock-removed', {
  lastingFix: 'destroy_duration',
  live: { deletingIds: [lock('ours')] },
  matches: saying('some minutes after its deletion', inEveryDialect('azurerm_subnet.a', ...locked(GROUP))),
  leavesAlone: { 'a lock elsewhere': failing(SUBSCRIPTION) },
  verdicts: {
    'waits, though Azure still lists the lock': { log, run, azure: listing('ours'), actions: ['wait'] },
    'waits without Azure': { log, run, actions: ['wait'] },
    'refuses beside another lock': {
      log,
      run,
      azure: listing('theirs'),
      refusal: 'theirs still exists',
      next: "Have the lock's owner remove it",
    },
    'lets a write wait beside a lock on deletes': {
      log: failing(GROUP, 'write'),
      run,
      azure: listing('theirs'),
      actions: ['wait'],
    },
    'refuses a lock that was made again': {
      log,
      run,
      state: { 'a_b.c': { id: lock('ours') } },
      refusal: 'still exists',
      next: "Have the lock's owner remove it",
    },
    'refuses when the deletion failed': { log, refusal: 'deleted no lock', next: "Have the lock's owner remove it" },
    'refuses when a second scope is locked': {
      log: failing(`${GROUP},${SUBSCRIPTION}`),
      run,
      refusal: 'deleted no lock',
      next: "Have the lock's owner remove it",
    },
  },
});

test('a saved log cannot show it', () => {
  expect(findingsIn(log)).toEqual([]);
});
