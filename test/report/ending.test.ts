import { expect, test } from 'vitest';
import { printConclusion } from '../../src/report/conclusion.js';
import { describeEnding } from '../../src/report/ending.js';
import { toMarkdown } from '../../src/report/markdown.js';
import { Page } from '../../src/report/text.js';

const RUN = {
  ...{ id: 'r1', command: ['-chdir=x', 'apply'], directory: '/x', outcome: 'failed', attempts: 2 },
  ...{ startedAt: '2026-01-01T00:00:00Z', endedAt: '2026-01-01T00:00:05Z' },
  ...{ errors: [], findings: [], diagnoses: [], changes: [], unchecked: [] },
};
const STOP = { code: 'refused', reason: 'No.', details: [], next: 'Look.', commands: [] };
const at = (address) => ({ address, file: null, line: null });
const diagnosis = (name) => ({
  ...at(`a.${name}`),
  id: name,
  title: name,
  cause: 'Why.',
  next: `Mend ${name}.`,
  commands: [`mend ${name}`],
});
const change = (summary, status, more) => ({ summary, status, undo: [], ...more });
const REPAIR = {
  playbook: 'p',
  title: 'T',
  ...at('a.b'),
  verdict: 'repair',
  evidence: [],
  steps: [],
  commands: ['import it'],
  lastingFix: 'Fix it.',
};

function print(more) {
  let written = '';
  printConclusion(new Page({ write: (text) => (written += text) }), { ...RUN, ...more });
  return written;
}
const stepsOf = (more) => describeEnding({ ...RUN, ...more }).next.map(({ text }) => text);

test.for([
  { outcome: 'healed', findings: [REPAIR] },
  { stop: STOP },
  { diagnoses: [diagnosis('lock')] },
  { caution: { advice: 'Take care.', details: [] } },
  { outcome: 'ok', review: { file: 'p', repairs: [REPAIR], warnings: [], unchecked: [] } },
])('the last block says what happened, what tf changed, what is left and what is next: %j', (more) => {
  expect(print(more).split('\n\n').at(-1)).toMatch(
    /^\n?tf: .+ \[run r1\]\n[^]* {4}tf changed .+\n {4}Left [^]+ {4}Next /,
  );
  expect(toMarkdown({ ...RUN, ...more })).toMatch(/\*\*tf changed\.\*\*[^]+\*\*Left\.\*\*[^]+\*\*Next\.\*\*/);
});

test.for([{ outcome: 'ok' }, { errors: [{ ...at(null), code: null, summary: 'Invalid value' }] }])(
  'tf adds nothing to a run that is all terraform: %j',
  (more) => expect(print(more)).toBe(''),
);

test.for([
  [{ stop: STOP }, ['tf heal explain refused']],
  [{ stop: STOP, program: 'tf-heal' }, ['tf-heal heal explain refused']],
  [{ diagnoses: [diagnosis('quota'), diagnosis('quota')] }, ['tf heal explain quota']],
  [
    {
      stop: STOP,
      findings: [REPAIR, { ...REPAIR, playbook: 'q', verdict: 'refusal' }],
      diagnoses: ['r', 's'].map(diagnosis),
    },
    ['refused', 'q', 'r'].map((id) => `tf heal explain ${id}`),
  ],
  [{ stop: { ...STOP, code: 'a; b' } }, ["tf heal explain 'a; b'"]],
])('the block ends with the commands that explain it: %j', ([more, commands]) => {
  expect(print(more).split('    Help       ').at(-1)).toBe(`${commands.join(`\n${' '.repeat(15)}`)}\n`);
  expect(toMarkdown({ ...RUN, ...more })).toContain(`**Help.**\n\n\`\`\`\n${commands.join('\n')}\n\`\`\``);
});

test('the page of a killed run says that its changes are not known', () => {
  expect(toMarkdown({ ...RUN, endedAt: undefined, process: { host: 'other', pid: 1 } })).toContain('Not known.');
});

test('a heal needs no help', () => {
  expect(print({ outcome: 'healed', findings: [REPAIR] })).not.toContain('Help');
});

test("each blocker has its step, and the stop's own comes last unless state is at stake", () => {
  const diagnoses = [diagnosis('lock')];
  expect(stepsOf({ stop: STOP, diagnoses })).toEqual(['For a.lock: Mend lock.', 'Look.']);
  expect(stepsOf({ stop: { ...STOP, code: 'state-not-saved' }, diagnoses })[0]).toBe('Look.');
  const errors = ['a.lock', 'a.other'].map((address) => ({ ...at(address), code: null, summary: 'Bad' }));
  expect(stepsOf({ diagnoses, errors })).toEqual([
    'For a.lock: Mend lock.',
    'Fix the other error that terraform printed.',
  ]);
});

test.for([3, 4])('each of %i diagnoses has its step once', (count) => {
  const diagnoses = Array.from({ length: count }, (_, index) => diagnosis(`n${index}`));
  expect(print({ diagnoses }).match(/mend n\d/g)).toHaveLength(count);
  expect(toMarkdown({ ...RUN, diagnoses }).match(/mend n\d/g)).toHaveLength(count);
});

test('a change counts as nothing only if it is known not to have been made', () => {
  const changes = [
    change('Kept', 'done'),
    change('Refused', 'superseded', { wasNotMade: true }),
    change('Granted again', 'superseded'),
    change('Lost', 'intended'),
    change('Put back', 'undone'),
    change('Stuck', 'done', { problem: '403' }),
  ];
  expect(describeEnding({ ...RUN, stop: STOP, changes }).changed).toEqual([
    'Not undone: Stuck: 403',
    'Perhaps made: Lost',
    'Kept',
    'Granted again (nothing left to undo)',
    'Undone: Put back',
  ]);
});

test('an interrupted run prints only the block', () => {
  const stop = { ...STOP, code: 'interrupted', byHand: [{ commands: ['import it'] }] };
  expect(
    print({ stop, diagnoses: [diagnosis('lock')] })
      .trim()
      .split('\n'),
  ).toHaveLength(5);
});

test('an apply that a signal ended is not blamed on its errors', () => {
  const run = { wasInterrupted: true, diagnoses: [diagnosis('lock')] };
  expect([print(run), describeEnding({ ...RUN, ...run }).happened]).toEqual(['', 'The run was interrupted.']);
});

test('a report that was written at the start does not say that nothing was changed', () => {
  const { changed } = describeEnding({ ...RUN, endedAt: undefined, process: { host: 'gone', pid: 1 } });
  expect(changed).toEqual([expect.stringMatching(/^Not known/)]);
});

test("an older record's page has the commands of its findings", () => {
  expect(toMarkdown({ ...RUN, stop: STOP, findings: [REPAIR] })).toContain('#### By hand\n\n```\nimport it\n');
});
