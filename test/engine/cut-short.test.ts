import { expect, test } from 'vitest';
import { describeCutShort } from '../../src/engine/finish/cut-short.js';
import { describeReplacements } from '../../src/engine/finish/unfinished-advice.js';
import { History } from '../../src/engine/run/history.js';
import { readLog } from '../../src/errors/read.js';
import { DIALECTS, printError } from '../support/logs.js';

const [KEY, APP] = ['azurerm_api_management_subscription.a', 'azurerm_linux_web_app.a'];
const step = (address, operation, stage = 'started') => ({ address, operation, stage });
const errorAt = (address, status) => readLog(printError(address, DIALECTS.sdk(status, 'Code', 'No.')));

function advise({ progress, errors = [], plan, later = [], said = '', isComplete = true, hasTriggers = false }) {
  const history = new History();
  const transcript = { progress, isComplete };
  history.record([{ kind: 'attempt-ended', errors }, { kind: 'cut-short', transcript, errors, plan }, ...later]);
  const invocation = { applies: true, isOn: () => false };
  const directory = { hasReplaceTriggers: () => hasTriggers };
  return describeCutShort({ history, invocation, directory, approval: {}, settings: {} }, said).join(' ');
}

test.for([
  ['has no answer', { progress: [step(KEY, 'create')] }],
  ['got a 504', { progress: [step(KEY, 'create')], errors: errorAt(KEY, 504) }],
  ['crashed', { progress: [step(KEY, 'create')], errors: readLog(printError(KEY, 'Plugin did not respond')) }],
  ['follows a finished delete', { progress: [step(KEY, 'delete', 'finished'), step(KEY, 'create')] }],
])('a create that %s may exist', ([, given]) => {
  expect(advise(given)).toContain(`check whether Azure has created ${KEY}.`);
});

test.for([
  ['a finished create', { progress: [step(KEY, 'create'), step(KEY, 'create', 'finished')] }],
  ['a create that Azure refused', { progress: [step(KEY, 'create')], errors: errorAt(KEY, 403) }],
  [
    'a create that met an older object',
    { progress: [step(KEY, 'create')], errors: readLog(printError(KEY, 'It already exists')) },
  ],
  ['an apply that had not begun', { progress: [], hasTriggers: true }],
  ['an object that holds nothing', { progress: [step('terraform_data.a', 'create')] }],
  ['a delete', { progress: [step(KEY, 'delete')] }],
  ['an earlier attempt', { progress: [step(KEY, 'create')], later: [{ kind: 'attempt-ended', errors: [] }] }],
])('%s needs no advice', ([, given]) => {
  expect(advise(given)).toBe('');
});

test("an update's attributes come from the plan, or else the reader must name them", () => {
  const progress = [step(APP, 'update')];
  const change = { actions: ['update'], before: { zip: 1, same: 1 }, after: { zip: 2, same: 1 } };
  const plan = { resource_changes: [{ address: APP, mode: 'managed', change }] };
  expect(advise({ progress, plan })).toContain(`add --heal-finish=${APP}.zip to that apply`);
  expect(advise({ progress, plan, said: `${APP}.zip` })).toBe('');
  expect(advise({ progress })).toContain(
    `update of ${APP} as done. Give the next apply --heal-finish=ADDRESS.ATTRIBUTE`,
  );
});

test('a failure that tf has examined is left to its own advice', () => {
  const errors = errorAt(APP, 409);
  const later = [{ kind: 'failed', address: APP, operation: 'update', error: errors[0] }];
  expect(advise({ progress: [step(APP, 'update')], errors, later })).toBe('');
});

test('a triggered replacement is named until it is done', () => {
  const change = { actions: ['delete', 'create'], before: {}, after: {} };
  const plan = { resource_changes: [{ address: APP, mode: 'managed', action_reason: 'replace_by_triggers', change }] };
  const progress = [step(KEY, 'update', 'finished')];
  expect(advise({ progress, plan })).toContain(`Give the new plan -replace=${APP},`);
  expect(advise({ progress, plan, said: `-replace=${APP}` })).toBe('');
  expect(advise({ progress: [...progress, step(APP, 'create', 'finished')], plan })).toBe('');
  expect(advise({ progress, hasTriggers: true })).toContain('If replace_triggered_by called for a replacement');
});

test('with progress lines missing, any change may be open', () => {
  expect(advise({ progress: [], isComplete: false })).toContain('Compare the planned changes with Azure');
});

test('a replacement that a retry finished before it was cut short is not asked for again', () => {
  const change = { actions: ['delete', 'create'], before: {}, after: {} };
  const plan = { resource_changes: [{ address: APP, mode: 'managed', action_reason: 'replace_by_triggers', change }] };
  const history = new History();
  history.record([{ kind: 'replacement-requested', address: APP }, { kind: 'whole-apply-began' }]);
  expect(describeReplacements({ history, approval: { plan } })).toEqual([expect.stringContaining(`-replace=${APP}`)]);
  history.record([{ kind: 'cut-short', transcript: { progress: [step(APP, 'create', 'finished')] }, errors: [] }]);
  expect(describeReplacements({ history, approval: { plan } })).toEqual([]);
});
