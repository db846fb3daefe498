import { expect, test } from 'vitest';
import updateNotSent from '../../playbooks/update-not-sent.js';
import { A, B, C, runHeal } from '../support/engine.js';
import { NO_CALLS } from '../support/fake-directory.js';
import { playbook, wait } from '../support/fake-playbooks.js';

const FINISH = `--heal-finish=${A}.zip`;

/** An update of a tag and a package, which the provider saves as done. Azure returns `remote`, and never the package. */
const failedUpdate = (summary, remote, more) => ({
  ...{ config: { [A]: { tag: 2, zip: 'new' } }, state: { [A]: { tag: 1, zip: 'old' } } },
  ...{ fails: { [A]: [{ summary, leaves: 'hidden' }] }, playbooks: [updateNotSent] },
  // Not before the first attempt, whose own refresh would find it.
  shape: (_, terraform) => (terraform.remote[A] ??= remote),
  ...more,
});
const listPatched = ({ changes }) => changes.map(({ action }) => action.attribute);

test.for(['apply -auto-approve', 'apply plan.tfplan'])('%s sends again what Azure does not show', async (command) => {
  const { end, record, applies } = await runHeal(failedUpdate('busy', { tag: 1 }, { command }));
  expect([end, listPatched(record), applies]).toEqual(['healed', ['zip'], [`apply update ${A}`]]);
});

test('an attribute that Azure shows is not blanked, though the new plan lacks it', async () => {
  const { end, record } = await runHeal(failedUpdate('busy', { tag: 2 }));
  expect([end, listPatched(record)]).toEqual(['healed', ['zip']]);
});

test('an update that Azure shows in full needs no repair', async () => {
  const { end, record } = await runHeal(failedUpdate('busy', { tag: 2, zip: 'new' }));
  expect([end, record.changes]).toEqual(['healed', []]);
});

test('where Azure cannot be asked, every attribute that the new plan lacks is sent again', async () => {
  const planFails = ({ stateCopy }) => stateCopy && 'no answer';
  const { record } = await runHeal(failedUpdate('busy', { tag: 2 }, { planFails }));
  expect(listPatched(record)).toEqual(['tag', 'zip']);
});

test('under safe it stops, says what is left, and names the flag that finishes it', async () => {
  const { record, applies } = await runHeal(failedUpdate('busy', { tag: 1 }, { settings: { mode: 'safe' } }));
  expect([record.stop.next, record.stop.left, applies]).toEqual([
    expect.stringContaining(FINISH),
    [{ address: A }],
    [],
  ]);
});

test.for([
  [{ tag: 1 }, true],
  [{ tag: 1, zip: 'old' }, false],
])('after an unknown error, with %j in Azure, the flag is named: $1', async ([remote, isNamed]) => {
  const { record } = await runHeal(failedUpdate('unknown', remote));
  expect([record.exitCode, Boolean(record.caution?.advice.includes(FINISH))]).toEqual([1, isNamed]);
});

const finishing = (name) => ({
  ...{ config: { [A]: { tag: 2, zip: 'new' } }, state: { [A]: { tag: 2, zip: 'new' } } },
  ...{ playbooks: [updateNotSent], settings: { mode: 'safe', finish: [name] } },
});

test('--heal-finish sends the named attribute again, and needs no other permit', async () => {
  const { record, applies, terraform } = await runHeal(finishing(`${A}.zip`));
  expect([record.exitCode, listPatched(record), applies[0]]).toEqual([0, ['zip'], `apply update ${A}`]);
  expect(terraform.resources[A].zip).toBe('new');
});

test.for([B, `${A}.size`, `${A}.id`])('--heal-finish=%s is refused before anything is applied', async (name) => {
  expect(await runHeal(finishing(name))).toMatchObject({ end: 'refused', applies: [] });
});

test('--heal-finish is refused where tf cannot plan', async () => {
  expect(await runHeal({ ...finishing(A), canPlan: false })).toMatchObject({ end: 'forbidden', applies: [] });
});

test.for([
  ['busy', `apply delete ${A}`],
  ['busy, with no answer: timed out', `plan -target=${A}`],
])('a saved plan whose delete failed with "%s" goes on with: $1', async ([summary, step]) => {
  const { steps } = await runHeal({
    ...{ command: 'apply plan.tfplan', state: { [A]: {} }, fails: { [A]: [summary] } },
    playbooks: [playbook(summary, () => [wait()])],
  });
  expect(steps.slice(0, 2)).toEqual(['wait', step]);
});

test('a stop says to leave out a -replace that is done, and none that is still due', async () => {
  const { record } = await runHeal({
    command: `apply -auto-approve -replace=${B} -replace=${C}`,
    ...{ config: { [A]: {}, [B]: {}, [C]: {} }, state: { [B]: {}, [C]: {} }, dependsOn: { [C]: [A] } },
    ...{ fails: { [A]: ['collides'] }, settings: { mode: 'safe' } },
  });
  expect(record.stop.next.match(/Leave out .*/)[0]).toBe(`Leave out -replace=${B}, or it is replaced a second time.`);
});

const UUID = { name: 'uuid', place: 'local.password', within: '' };

/** B is made with a uuid() that C, which waits for the failed A, shares. */
const sharing = (error, settings) => ({
  ...{ config: { [B]: {}, [A]: {}, [C]: {} }, dependsOn: { [C]: [A] }, fails: { [A]: [error] }, settings },
  directory: {
    makesNewValues: () => true,
    tracerOf: () => ({
      ...NO_CALLS,
      argumentsOf: () => ['password_wo'],
      callsBehind: (address, name) => (address !== A && name === 'password_wo' ? [UUID] : []),
    }),
  },
});

test('a stop for approval first warns of a value that any new plan would split, and keeps no plan', async () => {
  const { record } = await runHeal(sharing('collides', { mode: 'safe', planOut: 'rest' }));
  expect(record.stop.next).toMatch(/^Each apply generates a new value\..* With that in mind: .*--heal-allow/);
  expect(record.stop.details).toEqual([expect.stringContaining(`${C} would get a different value from uuid()`)]);
  expect(record.review).toBeUndefined();
});

test("the approval's own stop for that value says it once", async () => {
  const { record } = await runHeal(sharing('busy'));
  expect(record.stop.next).toMatch(/^Each apply generates a new value\. [^.]*\. [^.]*\.$/);
  expect(record.stop.details).toHaveLength(1);
});

test('so does the end of a run with an error that has no repair', async () => {
  expect((await runHeal(sharing('unknown'))).record.caution.advice).toContain('Each apply generates a new value');
});
