import { expect, test } from 'vitest';
import { Capture } from '../../src/terraform/capture.js';
import { readCommandLine } from '../../src/terraform/command-line.js';
import { Invocation } from '../../src/terraform/invocation.js';
import { StateDraft } from '../../src/terraform/state.js';
import { readTranscript } from '../../src/terraform/transcript.js';

const invoke = (args, env = {}) => new Invocation(readCommandLine(args, env), env);

test('reads flags in the order terraform does, and never repeats the value of a variable', () => {
  const invocation = invoke(['apply', '--var', 'a=3', '-var=b=4', '-lock=false', 'p', '-no-color'], {
    TF_CLI_ARGS: '-var-file="x y"',
    TF_CLI_ARGS_apply: '-var a=1',
  });
  expect(invocation.pick('var', 'var-file')).toEqual(['-var=a=1', '-var-file=x y', '-var=a=3', '-var=b=4']);
  expect([invocation.planFile, invocation.isOn('lock')]).toEqual(['p', false]);
  expect(invocation.describe().join(' ')).toBe('apply --var a=*** -var=b=*** -lock=false p -no-color');
});

test('keeps what an apply did, and its last error, out of any amount of output', () => {
  const capture = new Capture();
  const lines = [
    '  # a.b["x: y"] will be updated in-place',
    'Plan: 0 to add',
    'a.b["x: y"]: Modifying...',
    'Error: last',
  ];
  for (const line of lines) {
    for (let megabyte = 0; megabyte < 20; megabyte++) capture.add(Buffer.from(`${'x'.repeat(1023)}\n`.repeat(1024)));
    capture.add(Buffer.from(`${line}\n`));
  }
  expect(readTranscript(capture)).toMatchObject({
    printedPlan: { resource_changes: [{ address: 'a.b["x: y"]', change: { actions: ['update'] } }] },
    progress: [{ address: 'a.b["x: y"]', operation: 'update', stage: 'started' }],
  });
  expect([capture.text().endsWith('Error: last\n'), capture.text().length < 19 * 2 ** 20]).toEqual([true, true]);
});

test('a patch changes one attribute and the serial, and keeps every digit of a huge number', () => {
  const stateWith = (serial, value) =>
    `{"version":4,"serial":${serial},"lineage":"l","resources":[{"mode":"managed","type":"a","name":"b","instances":[{"attributes":{"n":12345678901234567890123,"v":${value}}}]}]}`;
  const draft = new StateDraft(stateWith(7, 1));
  draft.setAttribute('a.b', 'v', 2);
  expect(draft.toNextVersion()).toBe(stateWith(8, 2));
});

test('a slow read is no change', () => {
  const capture = new Capture();
  capture.add(Buffer.from('module.m.data.a.b: Still reading... [10s elapsed]\na.b: Still creating... [10s elapsed]\n'));
  expect(readTranscript(capture).progress).toMatchObject([{ address: 'a.b', elapsed: 10_000 }]);
});
