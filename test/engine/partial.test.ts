import { expect, test } from 'vitest';
import { findDependants } from '../../src/engine/execute/dependants.js';
import { refuse } from '../../src/playbook-api/playbook.js';
import { State } from '../../src/terraform/state.js';
import { A, B, C, runHeal } from '../support/engine.js';
import { playbook, wait } from '../support/fake-playbooks.js';
import { planned } from '../support/plans.js';

const config = { [A]: { size: 1 }, [B]: { size: 1 }, [C]: { size: 1 } };
const beside = (...errors) => ({
  config,
  fails: { [A]: ['exists'], [B]: errors },
  dependsOn: { [C]: [B] },
  remote: { [A]: { size: 1 } },
});
const playbooks = [
  playbook('hopeless', (finding) => refuse(finding, { reason: 'No.', next: 'Ask.' })),
  playbook('hasty', () => [wait({ retries: 0 })]),
];

test.for([
  ['strange', 'unknown-error', 'failed'],
  ['hopeless', 'refused', 'failed'],
  ['hasty', 'patience-spent', 'failed'],
  ['foreign', 'not-permitted', 'needs-approval'],
])('an error that is %s blocks itself and its dependant, and the rest is healed', async ([error, code, outcome]) => {
  const { end, applies, record, statuses } = await runHeal({ ...beside(error), playbooks });
  expect([end, record.outcome, record.exitCode, applies, statuses]).toEqual([
    code,
    outcome,
    1,
    [`apply import ${A}`],
    ['done'],
  ]);
  expect(record.partial).toEqual({ done: [A], left: [{ address: B }, { address: C, behind: B }] });
});

test('a change outside the approval is left out, and the rest is applied', async () => {
  const duringWait = ({ terraform }) => delete terraform.config[B];
  const { end, applies, terraform } = await runHeal({
    config,
    fails: { [A]: ['busy'] },
    command: 'apply p',
    duringWait,
  });
  expect([end, applies, B in terraform.resources]).toEqual(['beyond-approval', [`apply create ${A}`], true]);
});

test('the stop names every reason, and leads with the one that an approval lifts', async () => {
  const fails = { [A]: ['exists'], [B]: ['hopeless'], [C]: ['foreign'] };
  const { record } = await runHeal({ config, fails, playbooks, remote: { [A]: { size: 1 } } });
  expect(record.stop).toMatchObject({ code: 'not-permitted', details: [`${B}: No.`] });
  expect(record.stop.next).toMatch(new RegExp(`--heal-allow=foreign:${C}.*Ask`));
});

test('access that was taken for a blocked address is back before the rest is applied', async () => {
  const fails = { [A]: ['busy', 'exists'], [B]: ['collides', 'strange'] };
  const { steps } = await runHeal({ config, fails, remote: { [A]: { size: 1 } } });
  const undone = steps.findIndex((step) => step.startsWith('undo'));
  expect([undone > 0, steps.slice(undone).includes(`apply import ${A}`)]).toEqual([true, true]);
});

test('a blocked address that fails the plan itself ends the run', async () => {
  const planFails = ({ imports }) => imports?.length && { summary: 'busy', address: B };
  expect(await runHeal({ ...beside('strange'), planFails })).toMatchObject({ end: 'unknown-error', applies: [] });
});

test('the approval refuses a plan of the rest that pulls in a blocked address', async () => {
  const directory = { dependenciesOf: () => ({ blocksBehind: () => new Set() }) };
  const before = ({ terraform }) => (terraform.dependsOn = {});
  const duringWait = ({ terraform }) => (terraform.dependsOn = { [A]: [B] });
  const fails = { [A]: ['busy'], [B]: ['hopeless'] };
  const { record, applies } = await runHeal({ config, fails, playbooks, directory, before, duringWait });
  expect([applies, record.stop.details[0]]).toEqual([[], `${B} would be created, though tf is skipping it`]);
});

test.for([
  ['what needs another instance of its block', ['create', 'create'], { [A]: [B] }, {}, true],
  ['a delete of what it needs', ['delete', 'update'], { [B]: [A] }, {}, true],
  ['a delete of what it was made on', ['delete', 'update'], {}, { [B]: [A] }, true],
  ['an update of what its undeleted object was made on', ['update', 'delete'], {}, { [B]: [A] }, true],
  ['an update of what was made on its undeleted object', ['update', 'delete'], {}, { [A]: [B] }, true],
  ['an update of what it needs', ['update', 'update'], { [B]: [A] }, { [B]: [A] }, false],
  ['a begun delete that has nothing to do with it', ['delete', 'delete'], {}, {}, false],
])('beside a blocked address, %s is held: $4', ([, [action, blockedAction], needs, uses, isHeld]) => {
  const blocked = `${B}[1]`;
  const resources = [[A], [B, 1]].map(([address, key]) => ({
    ...{ mode: 'managed', type: 'azurerm_thing', name: address.split('.')[1] },
    instances: [{ index_key: key, dependencies: uses[address] }],
  }));
  const held = findDependants([blocked], [A, blocked], {
    plan: { resource_changes: [planned(action, A), planned(blockedAction, blocked)] },
    state: new State(JSON.stringify({ resources })),
    newDeletes: new Set(),
    dependencies: { blocksBehind: (address) => new Set(needs[address.replace('[1]', '')]) },
  });
  expect(held).toEqual(isHeld ? [{ address: A, behind: blocked }] : []);
});

test('a partial heal leaves each delete that terraform had not begun, and lists it', async () => {
  const { applies, record } = await runHeal({
    config: { [A]: { size: 1 }, [B]: { size: 1 }, [C]: { name: 'new' } },
    state: { [C]: { name: 'old' } },
    fails: { [A]: ['busy'], [B]: ['hopeless'] },
    dependsOn: { [C]: [A] },
    playbooks,
  });
  expect([applies, record.partial.left]).toEqual([[`apply create ${A}`], [{ address: B }, { address: C, behind: B }]]);
});
