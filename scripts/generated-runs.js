// Plays generated runs and prints a tally. See docs/contributing/generated-runs.md.
import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import pLimit from 'p-limit';
import { configurationFiles } from '../test/generated/configuration.js';
import { generate } from '../test/generated/generate.js';
import { judge } from '../test/generated/oracle.js';
import { play } from '../test/generated/play.js';

const options = new Command('npm run generated --')
  .option('--first <seed>', 'the first seed', wholeNumber, 1)
  .option('--count <runs>', 'how many seeds to play', wholeNumber, 100)
  .option('--concurrency <runs>', 'how many to play at once', wholeNumber, availableParallelism())
  .option('--replay <seed>', 'play one seed, and print its stack and all that happened', wholeNumber)
  .option('--program <file>', 'the tf to test, in place of bin/tf.cjs', (file) => resolve(file))
  .parse()
  .opts();

const isReplay = options.replay !== undefined;
const seeds = isReplay ? [options.replay] : Array.from({ length: options.count }, (_, index) => options.first + index);
const tally = new Map();
const failedSeeds = [];
const started = Date.now();
let played = 0;

await pLimit(options.concurrency).map(seeds, playSeed);
if (!isReplay) console.table(Object.fromEntries([...tally].sort(([one], [other]) => one.localeCompare(other))));
console.log(`${failedSeeds.length} of ${seeds.length} runs had a violation. ${failedSeeds.join(' ')}`.trim());
process.exitCode = failedSeeds.length > 0 ? 1 : 0;

async function playSeed(seed) {
  let violations;
  try {
    const record = await play(generate(seed), { program: options.program });
    if (isReplay) printRecord(record);
    count(record);
    violations = judge(record);
  } catch (error) {
    violations = [{ check: 'not-played', detail: error.stack }];
  }
  for (const { check, detail } of violations) console.log(`Seed ${seed}: ${check}: ${detail}`);
  if (violations.length > 0) failedSeeds.push(seed);
  if (++played % 50 === 0)
    console.error(`${played} of ${seeds.length}, ${Math.round((Date.now() - started) / 1000)} s`);
}

/** Counts only the events that happened: one that is due before a command which never ran is left out. */
function count({ scenario, review, log, code, signal }) {
  const failures = log.filter(({ outcome }) => outcome === 'known' || outcome === 'unknown');
  const rows = new Set([
    'all',
    `approval: ${scenario.approval}`,
    ...(review
      ? [
          `reviewed: ${review.orphan ? 'with a repair' : 'with none'}${review.isListEmptied ? ', taken off the list' : ''}`,
        ]
      : []),
    ...(code !== 0 && wentOnAfterUnknown(log) ? ['partial heal'] : []),
    `command: ${[scenario.style.binary, ...scenario.style.flags].join(' ')}`,
    ...listValues(scenario).map((value) => `value: ${value}`),
    ...failures.map(({ phase, outcome }) => `failure: ${outcome}, ${phase}`),
    ...log.filter(({ type }) => type === 'event').map(({ kind }) => `event: ${kind}`),
  ]);
  const success = failures.length > 0 ? 'healed' : 'no failure';
  const failure = signal === 'SIGKILL' ? 'killed' : 'stopped';
  for (const row of rows) {
    if (!tally.has(row)) tally.set(row, { healed: 0, stopped: 0, killed: 0, 'no failure': 0 });
    tally.get(row)[code === 0 ? success : failure] += 1;
  }
}

function listValues({ resources, outputs }) {
  return [
    resources.some(({ sharedUuid }) => sharedUuid !== 'none') && 'shared uuid()',
    resources.some(({ hasOwnUuid }) => hasOwnUuid) && 'own uuid()',
    resources.some(({ hasTimestamp }) => hasTimestamp) && 'timestamp()',
    outputs.length > 0 && 'outputs',
  ].filter(Boolean);
}

function wentOnAfterUnknown(log) {
  const unknown = log.findIndex(({ outcome }) => outcome === 'unknown');
  return unknown >= 0 && log.slice(unknown).some(({ subcommand }) => subcommand === 'apply');
}

function printRecord({ scenario, twin, args, output, log, states, code, signal }) {
  const section = (title, text) => console.log(`\n=== ${title}\n${text}`);
  const lines = (items) => items.map((item) => JSON.stringify(item)).join('\n');
  section('Scenario', JSON.stringify(scenario));
  for (const version of scenario.history === 'first-apply' ? [2] : [1, 2]) {
    const files = configurationFiles(scenario, version);
    for (const [name, text] of Object.entries(files)) section(`${name}, version ${version}`, text);
  }
  section('Changes of the twin', lines(twin.changes));
  section('Log of the twin', lines(twin.log));
  section(`tf ${args.join(' ')} ended with ${code ?? signal}`, output);
  section('Log', lines(log));
  const ends = { 'State before': states[0], 'State after': states.at(-1), 'State after the twin': twin.state };
  for (const [title, { objects, outputs }] of Object.entries(ends)) section(title, lines([...objects, ...outputs]));
}

function wholeNumber(text) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Expected a whole number from 1.');
  return Number(text);
}
