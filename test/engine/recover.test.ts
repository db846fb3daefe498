// Recovery from a stopped apply, with the real playbook for locks and a made-up one for orphans.
import { expect, test } from 'vitest';
import stateLocked from '../../playbooks/state-locked.js';
import { isSameObject } from '../../src/engine/consent/listed-repairs.js';
import { refuse } from '../../src/playbook-api/playbook.js';
import { actionOf } from '../../src/terraform/plan.js';
import { A, B, C, runHeal } from '../support/engine.js';
import { NO_CALLS } from '../support/fake-directory.js';
import { on, playbook, repairOf, seen, wait } from '../support/fake-playbooks.js';
import { LOCKED } from '../support/fake-terraform.js';
import { planned } from '../support/plans.js';

const D = 'azurerm_thing.d';
const NAMED = 'state-locked:dead';
const SINCE = Date.UTC(2026, 0, 2, 3, 4, 5);
const lockError = (id, operation) => ({
  summary: LOCKED,
  detail: `Lock Info: ID: ${id} Path: p Operation: OperationType${operation} Who: them Version: 1 Created: 2026-01-02 03:04:05 +0000 UTC`,
});

/**
 * A is the parent of B, and B of C. No plan tells a child's id until its parent is imported. D stands alone. `azure`
 * says who made each object that exists, or that it is `busy` or `failed`.
 */
function recover({
  ownership: more,
  azure = { [A]: 'dead', [B]: 'dead' },
  lock = 'dead',
  operation = 'Apply',
  ...options
} = {}) {
  const { parents = { [B]: A, [C]: B } } = options;
  const isCreate = (plan, address) =>
    plan.resource_changes.some((one) => one.address === address && actionOf(one) === 'create');
  const judge = (finding, { run }) => {
    const { address } = finding;
    if (azure[address] === 'busy') return [wait({ until: async () => azure[address] !== 'busy' })];
    if (azure[address] === 'failed') return refuse(finding, { reason: 'It has failed.', next: 'Repair it.' });
    const owner = { dead: run.stoppedApplySince === SINCE && 'stopped-apply', stranger: 'other' }[azure[address]];
    const ownership = {
      owner: owner || 'unknown',
      summary: `Created by ${azure[address]}.`,
      isByThisIdentity: azure[address] === 'dead',
    };
    return repairOf(finding, [on('import', address)], {
      adopts: true,
      ownership: { ...ownership, ...more?.(address) },
    });
  };
  const foresee = (plan) =>
    Object.keys(azure)
      .filter((address) => isCreate(plan, address) && !isCreate(plan, parents[address]))
      .map(seen);
  let backend;
  return runHeal({
    config: Object.fromEntries([A, B, C, D].map((address) => [address, { size: 1 }])),
    remote: Object.fromEntries(Object.keys(azure).map((address) => [address, { size: 1 }])),
    dependsOn: { [B]: [A], [C]: [B, A] },
    playbooks: [stateLocked, playbook('orphan', judge, { findsOrphans: true, foresee })],
    backend: { lock: lock ? { id: lock } : undefined },
    planFails: ({ skipsLock }) => backend.lock && !skipsLock && lockError(backend.lock.id, operation),
    before: (world) => (backend = world.backend),
    ...options,
  });
}

const FINISHED = [`apply import ${A}, import ${B}, create ${C}, create ${D}`];
const afterCancel = { lock: null, fails: { [A]: ['orphan'] } };
const withoutWaits = (steps) => steps.filter((step) => step !== 'wait');

test('a lock is waited for without another attempt, and its way out is said first', async () => {
  const { steps, events, record } = await recover({ azure: {}, settings: { mode: 'safe' } });
  expect([withoutWaits(steps), record.attempts]).toEqual([['plan -lock=false'], 1]);
  expect(events.filter(({ type }) => type === 'waiting')).toHaveLength(1);
  expect(events[0].findings[0].reason).toContain(`--heal-allow=${NAMED}`);
});

test('the wait ends as soon as the lock is free', async () => {
  const { end, steps } = await recover({ azure: {}, duringWait: ({ backend }) => (backend.lock = undefined) });
  expect([end, steps.slice(0, 2)]).toEqual(['healed', ['wait', 'plan']]);
});

test('unattended, one command names the lock and the orphans of every layer, and nothing is changed', async () => {
  const { end, record } = await recover({ settings: { mode: 'safe' } });
  const allow = [NAMED, `orphan:${A}`, `orphan:${B}`];
  expect([end, record.changes]).toEqual(['not-permitted', []]);
  expect(record.stop.commands).toEqual([`tf apply -auto-approve --heal-allow=${allow.join(',')}`]);
  expect(await recover({ settings: { mode: 'safe', allow } })).toMatchObject({ end: 'healed', applies: FINISHED });
});

test('so it does after a cancel, which leaves no lock', async () => {
  const { record } = await recover({ ...afterCancel, settings: { mode: 'safe' } });
  expect(record.stop.commands).toEqual([`tf apply -auto-approve --heal-allow=orphan:${A},orphan:${B}`]);
});

test('there is no such command beside a failed update, which it could pass over', async () => {
  const { end, record } = await recover({
    ...{ lock: null, settings: { mode: 'safe' }, state: { [D]: { size: 0 } } },
    fails: { [A]: ['orphan'], [D]: [{ summary: 'nobody knows this', leaves: 'hidden' }] },
  });
  expect([end, record.stop.commands]).toEqual(['not-permitted', []]);
  expect(record.stop.next).toContain(`--heal-finish=${D}`);
});

test.for([
  ['a lock', {}, [null, A, B]],
  ['a cancel', afterCancel, [A, B]],
])('after %s, one yes covers the repairs and the plan', async ([, options, asked]) => {
  const answers = [[...asked.keys()]];
  const { end, questions, terraform } = await recover({
    ...options,
    command: 'apply',
    settings: { mode: 'ask' },
    answers,
  });
  expect([end, questions]).toMatchObject([
    'healed',
    [{ repairs: asked, question: expect.stringContaining('the plan above') }],
  ]);
  expect(terraform.printed).toEqual([expect.stringContaining(`import ${A}, import ${B}, create ${C}`)]);
});

test('a plan that goes beyond the one that was shown needs its own yes', async () => {
  const onEvent = ({ type }, { terraform }) => type === 'changing' && (terraform.config[D].size = 2);
  const { end, applies, questions } = await recover({
    command: 'apply',
    settings: { mode: 'ask' },
    answers: [[0, 1, 2], false],
    onEvent,
  });
  expect([end, applies, questions[1]]).toEqual(['declined', [], { question: 'Apply this plan?' }]);
});

test('a no leaves the lock, and advises another name', async () => {
  const { end, backend, record } = await recover({ settings: { mode: 'ask' }, answers: [[]] });
  expect([end, backend.lock, record.stop.next]).toEqual([
    'declined',
    { id: 'dead' },
    expect.stringContaining('another name'),
  ]);
});

test("auto adopts the stopped apply's own, once the lock is named", async () => {
  expect(await recover()).toMatchObject({ end: 'not-permitted', applies: [] });
  const { end, steps } = await recover({ settings: { allow: [NAMED] } });
  expect([end, steps.filter((step) => step !== 'journal')]).toEqual([
    'healed',
    ['unlock dead', 'plan', 'plan', 'plan', ...FINISHED],
  ]);
});

test.for([
  ['the lock was a plan', { operation: 'Plan' }],
  ['no lock was left', afterCancel],
  [
    'somebody else released the lock',
    { fails: afterCancel.fails, onEvent: ({ type }, { backend }) => type === 'changing' && (backend.lock = undefined) },
  ],
])('auto adopts nothing where %s', async ([, options]) => {
  const { end, terraform } = await recover({ ...options, settings: { allow: [NAMED] } });
  expect([end, terraform.resources[A], terraform.resources[B]]).toEqual(['not-permitted', undefined, undefined]);
});

test.for([
  ['stranger', 'not-permitted'],
  ['failed', 'refused'],
])('an orphan that is %s blocks only itself and what lies behind it', async ([kind, code]) => {
  const azure = { [A]: 'dead', [B]: kind, [C]: 'dead' };
  const { end, applies } = await recover({ azure, settings: { allow: [NAMED] } });
  expect([end, applies]).toEqual([code, [`apply import ${A}, create ${D}`]]);
});

test('what another identity made, and what lies behind that, is in neither the question nor the command', async () => {
  const azure = { [A]: 'dead', [B]: 'stranger', [C]: 'dead' };
  const { stop } = (await recover({ azure, settings: { mode: 'safe' } })).record;
  expect(stop.commands).toEqual([`tf apply -auto-approve --heal-allow=${NAMED},orphan:${A}`]);
  expect(stop.next).toContain('another name');

  const { questions, applies } = await recover({
    azure,
    command: 'apply',
    settings: { mode: 'ask' },
    answers: [[0, 1]],
  });
  expect([questions, applies]).toMatchObject([[{ repairs: [null, A] }], [`apply import ${A}, create ${D}`]]);
});

test('where another identity made every orphan, those get a question of their own', async () => {
  const azure = { [A]: 'stranger', [B]: 'stranger' };
  const { applies, questions } = await recover({
    azure,
    command: 'apply',
    settings: { mode: 'ask' },
    answers: [[0], [0, 1]],
  });
  expect([questions, applies]).toMatchObject([[{ repairs: [null] }, { repairs: [A, B] }], FINISHED]);
});

test("--heal-allow still covers another identity's", async () => {
  const { applies } = await recover({
    azure: { [A]: 'stranger', [B]: 'dead' },
    settings: { allow: [NAMED, `orphan:${A}`] },
  });
  expect(applies).toEqual(FINISHED);
});

test('a yes does not stand for an object that has changed hands since', async () => {
  const azure = { [A]: 'dead', [B]: 'dead' };
  const onEvent = ({ type }) => type === 'changing' && (azure[B] = 'stranger');
  const { end, applies } = await recover({ azure, onEvent, settings: { mode: 'ask' }, answers: [[0, 1, 2]] });
  expect([end, applies]).toEqual(['not-permitted', [`apply import ${A}, create ${D}`]]);
});

test('a lock that changes hands between the look and the release is left alone', async () => {
  const onEvent = ({ type }, { backend }) => type === 'changing' && (backend.lock = { id: 'newer' });
  const { end, backend, applies, said } = await recover({
    onEvent,
    settings: { mode: 'ask' },
    answers: [[0, 1, 2], []],
  });
  expect([end, backend.lock, applies]).toEqual(['declined', { id: 'newer' }, []]);
  expect(said).toContain('released nothing');
});

test('an orphan that is still being made is waited for, and what lies behind it is then found', async () => {
  const azure = { [A]: 'busy', [B]: 'dead' };
  const { applies } = await recover({
    azure,
    settings: { allow: [NAMED] },
    onEvent: ({ type }) => type === 'waiting' && (azure[A] = 'dead'),
  });
  expect(applies).toEqual(FINISHED);
});

test('a plan for review lists the orphans of every layer, and no wait that is over', async () => {
  const azure = { [A]: 'busy', [B]: 'dead' };
  const { record, applies } = await recover({
    ...{ azure, command: 'plan -out=plan.tfplan', onEvent: ({ type }) => type === 'waiting' && (azure[A] = 'dead') },
    settings: { mode: 'reviewed', allow: [NAMED] },
  });
  expect([applies, record.review.repairs.map(({ address, ownership }) => [address, ownership?.owner])]).toEqual([
    [],
    [A, B].map((address) => [address, 'stopped-apply']),
  ]);
});

test('a plan file that the stopped apply made stale is not revived', async () => {
  const onEvent = ({ type }, { terraform }) => type === 'findings' && (terraform.serial = 2);
  const stale = { command: 'apply plan.tfplan', onEvent };
  const { stop } = (await recover({ ...stale, settings: { mode: 'safe' } })).record;
  expect(stop.commands).toEqual([
    `tf plan -out=plan.tfplan --heal-allow=${NAMED}`,
    `tf apply --heal-allow=orphan:${A},orphan:${B} plan.tfplan`,
  ]);
  expect(await recover({ ...stale, settings: { allow: [NAMED] } })).toMatchObject({
    end: 'plan-unusable',
    applies: [],
  });
});

test('a destroy does not look for orphans', async () => {
  const { steps } = await recover({ command: 'destroy -auto-approve' });
  expect(withoutWaits(steps)).toEqual([]);
});

test('nor does the apply of a plan to destroy, whose next step would otherwise plan the creates', async () => {
  const directory = { readPlanArchive: () => ({ mode: 'destroy' }) };
  const { steps, record } = await recover({ command: 'apply plan.tfplan', directory });
  expect([withoutWaits(steps), record.stop.commands]).toEqual([[], []]);
});

const UNSURE = {
  'the plan deletes what holds it': { state: { 'azurerm_thing.old': { id: '/things' } } },
  'a provisioner runs before it': {
    dependsOn: { [A]: [D], [B]: [A, D], [C]: [B, A, D] },
    directory: { hasProvisioner: (address) => address === D },
  },
  'the plan replaces what it depends on': {
    ...{ dependsOn: { [A]: [D], [B]: [A, D], [C]: [B, A, D] }, state: { [D]: { size: 1, isTainted: true } } },
  },
  'a value that would replace it is not known yet': {
    dependsOn: { [A]: [D], [B]: [A, D], [C]: [B, A, D] },
    shape: ({ resource_changes: [{ change }] }) =>
      change.importing &&
      Object.assign(change, {
        actions: ['delete', 'create'],
        replace_paths: [['size']],
        after_unknown: { size: true },
      }),
  },
  'a data source behind it would be read before an earlier change': {
    ...{
      dependsOn: { [A]: [D], [B]: [A, D], [C]: [B, A, D], 'data.azurerm_thing.x': [A, D] },
      remote: { [A]: { size: 1 } },
    },
    shape: ({ resource_changes: changes }) =>
      changes[0].change.importing || changes.push({ ...planned('read', 'data.azurerm_thing.x'), mode: 'data' }),
  },
  'a replacement with a provisioner would drop out': {
    ...{ dependsOn: { [D]: [A] }, state: { [D]: { size: 1 } }, remote: { [A]: { size: 1 } } },
    directory: { hasProvisioner: (address) => address === D },
    shape: ({ resource_changes: changes }) =>
      changes[0].change.importing || (changes[3].change.actions = ['delete', 'create']),
  },
  'only a refresh has emptied its address': { shape: (plan) => (plan.resource_drift = [planned('delete', A)]) },
};

test.for(Object.keys(UNSURE))('an orphan is left for the apply to meet where %s', async (name) => {
  const options = { azure: { [A]: 'dead' }, remote: {}, ...UNSURE[name] };
  const { end, applies } = await recover({ ...options, settings: { allow: [NAMED] } });
  expect([end, applies]).toEqual(['healed', [expect.stringContaining(`create ${A}`)]]);
  const { stop } = (await recover({ ...options, settings: { mode: 'safe' } })).record;
  expect(stop.commands).toEqual([`tf apply -auto-approve --heal-allow=${NAMED},orphan:${A}`]);
});

const IGNORING = { tracerOf: () => ({ ...NO_CALLS, ignoredArgumentsOf: () => ['size'] }) };
const NEEDS_REVIEW = {
  'overwrite a value': { remote: { [A]: { size: 2 }, [B]: { size: 1 } } },
  'lose a generated value': { ownership: (address) => address === A && { lost: ['Its password is lost.'] } },
  'keep half a create out of sight': {
    ...{ remote: { [A]: { size: null }, [B]: { size: 1 } }, directory: IGNORING },
    shape: ({ resource_changes: [{ change }] }) =>
      change.importing && Object.assign(change, { actions: ['no-op'], after: change.before }),
  },
};

test.for(Object.keys(NEEDS_REVIEW))('an import that would %s is left to a review, and not to auto', async (name) => {
  const { stop } = (await recover({ ...NEEDS_REVIEW[name], settings: { mode: 'safe' } })).record;
  expect(stop.commands).toEqual([
    `tf plan -out=tfplan --heal=reviewed --heal-allow=${NAMED}`,
    'tf apply --heal=reviewed tfplan',
  ]);
  const { record, terraform } = await recover({ ...NEEDS_REVIEW[name], settings: { allow: [NAMED] } });
  expect([record.outcome, terraform.resources[A]]).toEqual(['needs-approval', undefined]);
});

test("--heal-allow does not cover half a create of this identity's either", async () => {
  const options = NEEDS_REVIEW['keep half a create out of sight'];
  const { end, record } = await recover({ ...options, settings: { allow: [NAMED, 'orphan'] } });
  expect([end, record.stop.details.join()]).toEqual(['beyond-approval', expect.stringContaining('without its size')]);
});

test('an import that would replace its object is refused before the question', async () => {
  const remote = { [A]: { size: 1 }, [B]: { size: 1, name: 'another' } };
  const shape = ({ resource_changes: changes }) =>
    changes[1].change.importing && (changes[1].change.actions = ['delete', 'create']);
  const { end, questions } = await recover({ remote, shape, settings: { mode: 'ask' }, answers: [[0, 1]] });
  expect([end, questions]).toMatchObject(['refused', [{ repairs: [null, A] }]]);
});

test('the one yes does not cover a configuration that was edited during the question', async () => {
  const onEvent = ({ type }, { terraform }) => type === 'changing' && terraform.sources.set('main.tf', 'edited');
  const answers = [[0, 1, 2], false];
  expect(await recover({ command: 'apply', settings: { mode: 'ask' }, answers, onEvent })).toMatchObject({
    end: 'declined',
    applies: [],
  });
});

test('an import that the person leaves out blocks only itself, and is not asked about again', async () => {
  const { end, applies, questions } = await recover({ settings: { mode: 'ask' }, answers: [[0, 1]] });
  expect([end, applies, questions.length]).toEqual(['declined', [`apply import ${A}, create ${D}`], 1]);
});

test.for([
  ['was made again', { madeAt: '2026-01-02T04:00:00Z' }, false],
  ["is now known to be another's", { owner: 'other', maker: 'eve' }, false],
  ['only looks different to another identity', { owner: 'other', madeAt: '2026-01-02T03:05:01Z' }, true],
])('an object that %s since its review is the same: %j', ([, now, isSame]) => {
  const then = { owner: 'stopped-apply', maker: 'pipeline', madeAt: '2026-01-02T03:05:00Z' };
  expect(isSameObject(then, { ...then, ...now })).toBe(isSame);
});

test('many orphans are named by their block, unless that has another change', async () => {
  const many = Array.from({ length: 11 }, (_, index) => `azurerm_thing.many[${index}]`);
  const azure = Object.fromEntries(many.map((address) => [address, 'dead']));
  const config = Object.fromEntries(many.map((address) => [address, { size: 1 }]));
  const commandFor = async (more) =>
    (await recover({ azure, config, settings: { mode: 'safe' }, ...more })).record.stop.commands[0];
  expect(await commandFor()).toMatch(/dead,orphan:azurerm_thing.many$/);
  const renamed = (name) => ({ 'azurerm_thing.many[11]': { name } });
  expect(await commandFor({ config: { ...config, ...renamed('new') }, state: renamed('old') })).toContain(
    many.map((address) => `orphan:${address}`).join(),
  );
});

test.for([
  ['is met at once', {}],
  ['waits for its error', UNSURE['only a refresh has emptied its address']],
])("the commands of a review leave out a stranger's resource that %s, and what lies behind it", async ([, more]) => {
  const azure = { [A]: 'stranger', [B]: 'unknown', [D]: 'dead' };
  const remote = { [A]: { size: 1 }, [B]: { size: 1 }, [D]: { size: 2 } };
  const { commands } = (await recover({ azure, remote, parents: {}, settings: { mode: 'safe' }, ...more })).record.stop;
  expect(commands).toEqual(Array(2).fill(expect.stringContaining(`--heal-deny=orphan:${A},orphan:${B}`)));
});

test('where every orphan is blocked, the rest is still applied', async () => {
  const { end, applies } = await recover({ azure: { [A]: 'stranger' }, settings: { allow: [NAMED] } });
  expect([end, applies]).toEqual(['not-permitted', [`apply create ${D}`]]);
});

test('but not the source of a value that one of them has lost, and --heal-allow does not cover that loss', async () => {
  const options = {
    ...NEEDS_REVIEW['lose a generated value'],
    azure: { [A]: 'dead' },
    dependsOn: { [A]: [D], [B]: [A, D], [C]: [B, A, D] },
  };
  expect(await recover({ ...options, settings: { allow: [NAMED] } })).toMatchObject({
    end: 'not-permitted',
    applies: [],
  });
  const { end, terraform } = await recover({ ...options, settings: { allow: [NAMED, 'orphan'] } });
  expect([end, terraform.resources[A]]).toEqual(['beyond-approval', undefined]);
});

test.for([
  ['unknown', `orphan:${A},orphan:${D}`],
  ['dead', `orphan:${A}`],
])(
  'after a cancel, beside an orphan that is %s, one of no known maker leaves the command as %s',
  async ([first, allowed]) => {
    const { record } = await recover({
      ...{ lock: null, fails: { [A]: ['orphan'], [D]: ['orphan'] } },
      azure: { [A]: first, [D]: 'stranger' },
      settings: { mode: 'safe' },
    });
    expect(record.stop.commands).toEqual([`tf apply -auto-approve --heal-allow=${allowed}`]);
  },
);

test('an import behind a pending change waits for its error if the plan that would judge it fails', async () => {
  let hasFailed = false;
  const failOnce = ({ imports = [] }) => imports.length > 0 && !hasFailed && (hasFailed = true) && 'busy';
  const { end, applies } = await recover({
    ...{ azure: { [A]: 'dead' }, remote: {}, lock: null, dependsOn: { [A]: [D] }, planFails: failOnce },
    settings: { preflight: true, allow: ['orphan'] },
  });
  expect([end, applies]).toEqual([expect.stringMatching(/^(?:ok|healed)$/), [expect.stringContaining(`create ${A}`)]]);
});
