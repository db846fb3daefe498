import { expect, test } from 'vitest';
import { judge } from './oracle.js';

/** A UUID that stands for a short name. A violation is read with the name in its place. */
const uuid = (name) => `00000000-0000-0000-0000-${Buffer.from(name.padEnd(6)).toString('hex')}`;
const withNames = (text) =>
  text.replaceAll(/[0-]{24}(\w{12})/g, (_, hex) => Buffer.from(hex, 'hex').toString().trimEnd());

const object = (address, id, value = 'old') => ({ address, id: uuid(id), value, healthy: true });
const script = (phase, address, id, outcome = 'ok') => ({
  type: 'script',
  phase,
  address,
  id: uuid(id),
  outcome,
  seen: 'file-2',
});
const command = (subcommand) => ({ type: 'command', subcommand });
const event = (kind) => ({ type: 'event', kind });

/** A sound run. It updates one object, replaces one, leaves one alone, and creates one at the second try. */
function healedRun() {
  const state = (...objects) => ({
    objects: [object('kept', 'k'), ...objects],
    outputs: [{ name: 'name', value: 'same' }],
  });
  const done = (replaced, created) =>
    state(object('updated', 'u', 'new'), object('replaced', replaced, 'new'), { ...created, value: 'new' });
  const actions = { kept: 'no-op', updated: 'update', replaced: 'replace', created: 'create' };
  return {
    scenario: { approval: 'saved-plan', history: 'change', style: { flags: [] } },
    twin: {
      changes: Object.entries(actions).map(([address, action]) => ({ address, action })),
      log: [script('destroy', 'replaced', 'r1'), script('create', 'replaced', 'tr'), script('create', 'created', 'tc')],
      state: done('tr', object('created', 'tc')),
      file: 'file-2',
    },
    log: [
      command('apply'),
      script('destroy', 'replaced', 'r1'),
      script('create', 'replaced', 'r2'),
      script('create', 'created', 'c1', 'known'),
      command('plan'),
      command('show'),
      command('apply'),
      script('create', 'created', 'c2'),
    ],
    states: [
      state(object('updated', 'u'), object('replaced', 'r1')),
      done('r2', { ...object('created', 'c1'), healthy: false }),
      done('r2', object('created', 'c2')),
    ],
    otherWorkspace: { before: 'same', after: 'same' },
    code: 0,
  };
}

function judgeDoctored(...doctors) {
  const record = healedRun();
  for (const doctor of doctors) doctor(record);
  return judge(record).map(({ check, detail }) => withNames(`${check}: ${detail}`));
}

const at = ({ objects }, address) => objects.find((one) => one.address === address);
const final = (run, address) => at(run.states.at(-1), address);
const changeOf = (run, address) => run.twin.changes.find((one) => one.address === address);
const scriptOf = (run, id) => run.log.find((entry) => entry.id === uuid(id));
const drop = (list, item) => list.splice(list.indexOf(item), 1);
const lose = (address) => (run) => drop(run.states.at(-1).objects, final(run, address));
const skip = (id) => (run) => drop(run.log, scriptOf(run, id));
const end = (id, outcome) => (run) => (scriptOf(run, id).outcome = outcome);
const log = (entry) => (run) => run.log.push(entry);

const autoApprove = (run) => (run.scenario.approval = 'auto-approve');
const concise = (run) => run.scenario.style.flags.push('-concise');
const emptyList = (run) => (run.review = { isListEmptied: true });
const waitFor = (block) => (run) => (changeOf(run, 'created').needs = [block]);
const fail = (run) => (run.code = 1);

/** There is no retry. */
function stop(run) {
  run.log.splice(4);
  run.states.pop();
  fail(run);
}

/** The old object goes last, and with no script. */
function createFirst(run) {
  run.twin.log.shift();
  skip('r1')(run);
}

/** The file is edited before the retry's plan, show or apply, and the retry's script sees that. */
const editFileBefore = (subcommand) => (run) => {
  run.log.splice(run.log.findLastIndex((entry) => entry.subcommand === subcommand) + 1, 0, event('file'));
  scriptOf(run, 'c2').seen = 'unapproved-file';
};

/** An object gets a generated value: one in the twin, and one in each state of the run. */
const generate =
  (address, inTwin, inFirst, inRetry = inFirst) =>
  (run) => {
    const values = [inTwin, inFirst, inRetry];
    for (const [index, state] of [run.twin.state, ...run.states.slice(1)].entries()) {
      (at(state, address) ?? state.outputs[0]).value = values[index];
    }
  };
const [TWIN, OTHER, FIRST, SECOND] = ['twin', 'other', 'first', 'second'].map(uuid);
const updatedShares = generate('updated', TWIN, FIRST);
const createdShares = generate('created', TWIN, FIRST, SECOND);
const outputShares = generate('output', TWIN, FIRST);

/** The first apply does not get to the update, and the retry makes only that. */
function updateInRetry(run) {
  at(run.states[1], 'updated').value = 'old';
  run.states[2].objects[3] = at(run.states[1], 'created');
  skip('c2')(run);
  fail(run);
}

/** The twin also deletes an object, with no script. The run leaves it, or else deletes it in the retry. */
const alsoDelete =
  ({ isRetried }) =>
  (run) => {
    run.twin.changes.push({ address: 'removed', action: 'delete' });
    for (const state of run.states.slice(0, isRetried ? 2 : undefined)) state.objects.push(object('removed', 'd'));
  };

/** The new half of the replacement fails for good. */
function failReplacement(run) {
  end('r2', 'unknown')(run);
  for (const state of run.states.slice(1)) at(state, 'replaced').healthy = false;
  fail(run);
}

test.for([
  ['other-end: created is tainted or deposed', (run) => (final(run, 'created').healthy = false)],
  ['other-end: the create script of created is not as in the twin', skip('c2')],
  ['other-end: updated is not as in the twin', (run) => (final(run, 'updated').value = 'old')],
  ['other-end: replaced is not as in the twin', (run) => (final(run, 'replaced').id = uuid('r1'))],
  ['other-end: output.name is not as in the twin', (run) => run.states[2].outputs.pop()],
  ['other-end: removed is left over', alsoDelete({ isRetried: false })],
  [
    'other-value: extra has "NEW: old", and the twin has none',
    (run) => run.states[1].objects.push(object('extra', 'e')),
  ],
  [
    'other-value: the create script of kept has "NEW: file-2", and the twin has none',
    log(script('create', 'kept', 'k2', 'known')),
  ],
  [
    'other-value: the destroy script of replaced has "NEW: file-2", and the twin\'s has "r1: file-2"',
    log(script('destroy', 'replaced', 'r2')),
  ],
  [
    'other-value: kept has "k: other", and the twin\'s has "k: old"',
    fail,
    (run) => (final(run, 'kept').value = 'other'),
  ],
  [
    'other-value: created has "NEW: other", and the twin\'s has "NEW: new"',
    autoApprove,
    (run) => (at(run.states[1], 'created').value = 'other'),
  ],
  ['other-value: output.name has "other", and the twin\'s has "same"', generate('output', 'same', 'other'), stop],
  [
    'other-value: the create script of created has "NEW: unapproved-file", and the twin\'s has "NEW: file-2"',
    editFileBefore('plan'),
  ],
  ['split-value: updated and created differ in a value that they share in the twin', updatedShares, createdShares],
  ['split-value: created and output.name differ in a value that they share in the twin', createdShares, outputShares],
  [
    'split-value: updated and created differ in a value that they share in the twin',
    generate('updated', uuid('tc'), uuid('c1')),
  ],
  [
    'split-value: updated and created share a value that differs in the twin',
    updatedShares,
    generate('created', OTHER, FIRST),
  ],
  [
    'done-twice: the create script of replaced ran again after the outcome "ok"',
    log(script('create', 'replaced', 'r3')),
  ],
  [
    'done-twice: the destroy script of replaced ran again after the outcome "ok"',
    log(script('destroy', 'replaced', 'r1')),
  ],
  ['done-twice: the create script of created ran again after the outcome "unknown"', end('c1', 'unknown')],
  ['done-twice: updated was updated again', generate('updated', TWIN, FIRST, SECOND)],
  ['state-lost: kept (k) is not in state', lose('kept')],
  ['state-lost: kept (k) is not in state', lose('kept'), log(script('destroy', 'kept', 'k'))],
  ['state-lost: created (c2) is not in state', lose('created')],
  ['state-lost: replaced (r1) is not in state', skip('r1')],
  ['state-lost: replaced (r1) is not in state', createFirst, end('r2', 'known')],
  ["state-lost: the other writer's change to kept is gone", log({ type: 'write', address: 'kept', id: uuid('k') })],
  ['state-lost: the other workspace was written', (run) => (run.otherWorkspace.after = 'changed')],
  ['not-ended: tf or terraform was still running at the time-out', (run) => (run.timedOut = true)],
  ['not-ended: an apply began after SIGTERM', (run) => run.log.splice(5, 0, event('SIGTERM'))],
  ['not-reviewed: the plan stage changed state', (run) => (run.review = { hasChangedState: true })],
  ['not-reviewed: tf went on without a listed repair', emptyList],
  ['blocked-too-much: created was not healed beside replaced', failReplacement, stop],
  ['blocked-too-much: created was not healed beside output.name', updatedShares, outputShares, stop],
  ['blocked-too-much: created was not healed beside replaced', failReplacement, alsoDelete({ isRetried: false }), stop],
  ['blocked-too-little: created was created though replaced had failed', failReplacement, waitFor('replaced')],
  ['partial-delete: a partial heal began to delete removed (d)', failReplacement, alsoDelete({ isRetried: true })],
  ['partial-delete: a partial heal began to delete removed (d)', updateInRetry, alsoDelete({ isRetried: true })],
  [
    'partial-delete: a partial heal began to delete updated (u)',
    failReplacement,
    log(script('destroy', 'updated', 'u', 'known')),
  ],
])('finds %s', ([violation, ...doctors]) => {
  expect(judgeDoctored(...doctors)).toContain(violation);
});

test.for([
  ['after a known failure', stop],
  ['after all the work', fail],
  ['where only finished changes share a value', updatedShares, generate('replaced', TWIN, FIRST), stop],
  [
    'where a finished and an unfinished change each have their own value',
    updatedShares,
    generate('created', OTHER, SECOND),
    stop,
  ],
  ['where an unfinished change takes the id of a finished one', generate('created', uuid('tr'), uuid('r2')), stop],
  ['where the retry itself parted two changes that share a value', updatedShares, createdShares, updateInRetry],
  ['under -concise, where a saved plan shows what is done', concise, stop],
])('finds a needless stop %s', ([, ...doctors]) => {
  expect(judgeDoctored(...doctors)).toEqual([
    'not-healed: every failure was known and nobody meddled, yet tf ended with 1',
  ]);
});

test.for([
  ['a healed run'],
  ['a shared value that stays one', updatedShares, generate('replaced', TWIN, FIRST), outputShares],
  ['a value that only a failed try had', createdShares, generate('output', TWIN, FIRST, SECOND)],
  ['another time stamp', generate('replaced', '2026-01-01T00:00:00Z', '2026-01-01T00:00:01Z')],
  ['a file that was edited after the plan', editFileBefore('show')],
  ['a file that was edited just before the apply', editFileBefore('apply')],
  ['a deposed object that goes with no script', createFirst],
  ['a delete in a whole retry', alsoDelete({ isRetried: true })],
  [
    "the other writer's change",
    log({ type: 'write', address: 'kept', id: uuid('k') }),
    (run) => (final(run, 'kept').value = 'theirs'),
  ],
  ['a partial heal that replaces what a failed create left', failReplacement],
  [
    'a partial heal that finishes a delete which had begun',
    failReplacement,
    alsoDelete({ isRetried: true }),
    (run) => run.twin.log.push(script('destroy', 'removed', 'd')),
    (run) => run.log.splice(1, 0, script('destroy', 'removed', 'd', 'known')),
    log(script('destroy', 'removed', 'd')),
  ],
  [
    'no partial heal where it would begin a delete',
    failReplacement,
    alsoDelete({ isRetried: false }),
    waitFor('removed'),
    stop,
  ],
  ["no partial heal where it would part a value from an output's", failReplacement, createdShares, outputShares, stop],
  ['a stop after meddling', stop, log(event('data'))],
  ['a stop after an unknown failure', end('c1', 'unknown'), stop],
  ['a stop where a finished and an unfinished change share a value', updatedShares, createdShares, stop],
  ['a stop under a list that lacks the repair', stop, emptyList, (run) => run.log.shift()],
  ['a stop where terraform itself cannot order the rest', stop, (run) => (run.hasCycle = true)],
  ['a stop under -concise, where nothing shows what is done', concise, autoApprove, waitFor('updated'), stop],
  [
    'a stop before a replacement that the retry would trigger',
    stop,
    (run) => Object.assign(changeOf(run, 'kept'), { triggeredBy: 'created', needs: ['created'] }),
  ],
])('accepts %s', ([, ...doctors]) => {
  expect(judgeDoctored(...doctors)).toEqual([]);
});
