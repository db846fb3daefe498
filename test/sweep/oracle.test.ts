import { expect, test } from 'vitest';
import { judge } from './oracle.js';

const uuid = (digit) => 'xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx'.replaceAll('x', digit);
const [OLD, SERVER, KEYS] = ['/providers/a/identities/old', '/providers/a/servers/db', '/providers/a/keys/'];
const instance = (attributes) => ({ attributes });
const STOP = 'Error: busy\n\ntf: Stopped.\n    Left       a_key.this\n               a_identity.old\n';

/** Moves a server off an identity, gives it a new password that a new key shares, and deletes the identity. */
function succeed({ key = uuid('1'), password = uuid('2'), time = '2026-01-01T00:00:00Z' } = {}) {
  const server = { id: SERVER, principal: uuid('0') };
  return {
    code: 0,
    firstExit: 1,
    stdout: [
      'a_server.db: Modifications complete after 1s',
      'a_key.this: Creation complete after 1s',
      'a_identity.old: Destruction complete after 1s',
    ].join('\n'),
    stderr: '',
    before: {
      azure: { [OLD]: { id: OLD }, [SERVER]: { ...server, identity: OLD } },
      state: { 'a_identity.old': instance({ id: OLD }), 'a_server.db': instance({ id: SERVER }) },
    },
    after: {
      azure: { [SERVER]: { ...server, password, size: 2 }, [KEYS + key]: { value: password, time } },
      state: { 'a_server.db': instance({ id: SERVER, tags: null }), 'a_key.this': instance({ id: KEYS + key }) },
    },
    events: [
      { kind: 'deployment', id: SERVER, content: 'v2' },
      { kind: 'created', id: KEYS + key },
      { kind: 'provisioner', id: 'after create' },
      { kind: 'deleted', id: OLD },
    ],
  };
}

const clean = succeed();
const heal = () => succeed({ key: uuid('3'), password: uuid('4'), time: '2026-02-02T00:00:00Z' });

/** Only the server's update was finished. The key's create landed, and its answer was lost. */
function stop() {
  const run = heal();
  const events = run.events.slice(0, 2).map((event) => ({ ...event, isFirstAttempt: true }));
  const after = { azure: { ...run.after.azure, [OLD]: { id: OLD } }, state: structuredClone(run.before.state) };
  return { ...run, code: 1, stdout: run.stdout.split('\n')[0], stderr: STOP, events, after };
}

const changed = (run, change) => (change(run), judge(run, clean));

test('calls a run healed that differs only in invented names and times, and in how it writes nothing', () => {
  const verdict = changed(heal(), (run) => (run.after.state['a_server.db'].attributes.tags = {}));
  expect(verdict).toEqual({ verdict: 'healed', problems: [] });
});

test('calls a run stopped that did no harm and says what is left', () => {
  expect(judge(stop(), clean)).toEqual({ verdict: 'stopped', problems: [] });
});

test("does not blame tf for a twin that the provider's own resend made", () => {
  const twin = { kind: 'created', id: KEYS + uuid('5'), isFirstAttempt: true };
  expect(changed(stop(), (run) => run.events.push(twin)).verdict).toBe('stopped');
});

test('never calls a run healed whose first terraform succeeded', () => {
  expect(judge({ ...heal(), firstExit: 0 }, clean).verdict).toBe('absorbed');
});

test.for([
  ['another value', ({ after }) => (after.azure[SERVER].size = 1), 'db > size is 1, and 2'],
  ['a missing hidden value', ({ after }) => delete after.azure[SERVER].password, 'db > password is absent'],
  ['a shared value that became two', ({ after }) => (after.azure[SERVER].password = uuid('5')), 'is "invented-2"'],
  ['an old value made anew', ({ after }) => (after.azure[SERVER].principal = uuid('5')), 'principal is "*"'],
  ['a twin', ({ after }) => (after.azure[KEYS + uuid('5')] = {}), 'keys/* (copy 2) is there'],
  ['an object that state lacks', ({ after }) => delete after.state['a_key.this'], 'State: a_key.this is absent'],
  ['a taint', ({ after }) => (after.state['a_key.this'].status = 'tainted'), 'status is "tainted"'],
  ['a provisioner that never ran', ({ events }) => events.splice(2, 1), 'provisioner after create: 0 times'],
  ['a provisioner that ran twice', ({ events }) => events.push(events[2]), 'provisioner after create: 2 times'],
  ['no deployment', ({ events }) => events.shift(), 'db v2: 0 times'],
  ['another package', ({ events }) => events.push({ ...events[0], content: 'v1' }), 'db v1: 1 times'],
  ['a replaced object', ({ events }) => events.push({ kind: 'deleted', id: SERVER }), `deleted ${SERVER}: 1 times`],
  ['another exit code', (run) => (run.code = 2), 'tf ended with 2'],
])('calls a heal wrong for %s', ([, change, problem]) => {
  const { verdict, problems } = changed(heal(), change);
  expect([verdict, problems.join('\n')]).toEqual(['wrong', expect.stringContaining(problem)]);
});

test.for([
  ['a twin', ({ events }) => events.push({ kind: 'created', id: KEYS + uuid('5') }), 'keys/*: 2 times'],
  ['a delete of its own', ({ events }) => events.push({ kind: 'deleted', id: SERVER }), `deleted ${SERVER}: 1 times`],
  ['a forgotten object', ({ after }) => delete after.state['a_server.db'], `state lost ${SERVER}`],
  ['a failure after terraform succeeded', (run) => (run.firstExit = 0), 'terraform succeeded'],
  ['an address that it omits', (run) => (run.stderr = STOP.replace('a_key.this', '')), 'say that a_key.this is left'],
  [
    'words from before the last error',
    (run) => (run.stderr += 'Error: busy\n\n  with a_key.this,'),
    'say that a_identity.old is',
  ],
  [
    'an approved delete of what is still in use',
    ({ events, after }) => {
      events.push({ kind: 'deleted', id: OLD });
      delete after.azure[OLD];
      after.azure[SERVER].identity = OLD;
    },
    `which ${SERVER} still uses`,
  ],
])('calls a stop wrong for %s', ([, change, problem]) => {
  const { verdict, problems } = changed(stop(), change);
  expect([verdict, problems.join('\n')]).toEqual(['wrong', expect.stringContaining(problem)]);
});
