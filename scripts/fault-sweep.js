// Fails each write of each configuration in turn, and judges what tf does. See docs/contributing/fault-sweep.md.
import { createHash } from 'node:crypto';
import { appendFileSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join, resolve } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import pLimit from 'p-limit';
import { ROOT, TF } from '../test/support/bed.js';
import { CHANGES, listCases, matches, nameOf } from '../test/sweep/cases.js';
import { judge } from '../test/sweep/oracle.js';
import { playCase, playClean } from '../test/sweep/play.js';

const MOST_PROBLEMS = 4;

const command = new Command('npm run sweep --')
  .option('--only <patterns...>', 'the cases to play, such as web-app or "*/update/*/refused"')
  .option('--every-approval', 'play each case both from a saved plan and with -auto-approve')
  .option('--list', 'make the clean runs, and only list the cases')
  .option('--replay <case>', 'play one case, and print all that happened')
  .option('--resume <file>', 'keep each verdict in this file, and skip the cases that it has for this build')
  // A case spends about half of its time in pauses.
  .option('--concurrency <runs>', 'how many to play at once', wholeNumber, availableParallelism() * 2)
  .option('--program <file>', 'the tf to test, in place of bin/tf.cjs', builtProgram)
  .parse();
const options = command.opts();
if (options.replay && options.replay.split('/').filter((part) => part !== '*').length !== 6)
  command.error('error: --replay takes the whole name of one case, such as web-app/update/1/refused/safe/saved-plan.');

const patterns = options.replay ? [options.replay] : (options.only ?? ['*']);
const isWanted = (one) => patterns.some((pattern) => matches(pattern, one));
const limit = pLimit(options.concurrency);
const started = Date.now();
const creates = new Map();

const cleanRuns = await Promise.all(CHANGES.filter(isWanted).map(getCleanRun));
const everyApproval = Boolean(options.everyApproval || options.replay);
const cases = cleanRuns.flatMap((clean) =>
  listCases(clean, { everyApproval })
    .filter(isWanted)
    .map((one) => ({ ...one, clean, request: clean.writes[one.write - 1].request })),
);
const unmatched = patterns.find((pattern) => !cases.some((one) => matches(pattern, one)));
if (unmatched)
  command.error(`error: No case matches ${unmatched}. --list names the cases, and --every-approval adds more.`);

if (options.list) for (const one of cases) console.log(`${nameOf(one)}  ${one.request}`);
else printResults(await playAll());

function getCleanRun({ configuration, change }) {
  if (!creates.has(configuration)) creates.set(configuration, limit(playClean, { configuration, change: 'create' }));
  const create = creates.get(configuration);
  return change === 'create' ? create : create.then((created) => limit(playClean, { configuration, change }, created));
}

function playAll() {
  const build = options.resume && hashBuild();
  const lines = options.resume && existsSync(options.resume) ? readFileSync(options.resume, 'utf8').split('\n') : [];
  const kept = lines.filter(Boolean).map((line) => JSON.parse(line));
  let played = 0;
  return limit.map(cases, async (one) => {
    const known = !options.replay && kept.find((result) => result.build === build && result.name === nameOf(one));
    const result = known || { build, name: nameOf(one), request: one.request, ...(await playAndJudge(one)) };
    if (options.resume && !known && !result.isUnplayed) appendFileSync(options.resume, `${JSON.stringify(result)}\n`);
    console.error(
      `${++played} of ${cases.length}, ${Math.round((Date.now() - started) / 1000)} s: ${result.name} ${result.verdict}`,
    );
    return result;
  });
}

async function playAndJudge(one) {
  try {
    const run = await playCase(one, one.clean, options.program);
    if (options.replay) printRun(run, one.clean);
    return { ...judge(run, one.clean), code: run.code, stopCode: run.stopCode };
  } catch (error) {
    return { verdict: 'wrong', isUnplayed: true, problems: [`Not played: ${error.stack}`] };
  }
}

/** Of the program and of the sweep, since a change to either outdates a verdict. */
function hashBuild() {
  const hash = createHash('sha256');
  const program = join(options.program ?? TF, '../../dist');
  for (const directory of [program, join(ROOT, 'test/sweep'), join(ROOT, 'test/azure-simulator')]) {
    const names = readdirSync(directory, { recursive: true }).filter((name) => /\.[jt]s$/.test(name));
    for (const name of names.sort()) hash.update(readFileSync(join(directory, name)));
  }
  return hash.digest('hex').slice(0, 12);
}

function printResults(results) {
  const having = (verdict) => results.filter((result) => result.verdict === verdict);
  for (const verdict of ['absorbed', 'stopped', 'wrong']) {
    for (const { name, request, code, stopCode, problems } of having(verdict)) {
      console.log(`${verdict}  ${name}  ${stopCode ?? `exit ${code ?? 'unknown'}`}  (${request})`);
      const shown = options.replay ? problems : problems.slice(0, MOST_PROBLEMS);
      for (const problem of shown) console.log(`    ${problem}`);
      if (shown.length < problems.length) console.log(`    and ${problems.length - shown.length} more`);
    }
  }
  const counts = ['healed', 'stopped', 'wrong'].map((verdict) => `${having(verdict).length} ${verdict}`);
  console.log(`\n${counts.join(', ')}. In ${having('absorbed').length} more, the fault never got past the provider.`);
  if (having('wrong').length === 0) return;
  const unsaid = results.filter(({ isOnlyUnsaid }) => isOnlyUnsaid).length;
  if (unsaid > 0) console.log(`Of the wrong ones, ${unsaid} did no harm, and only did not say all that is left.`);
  if (!options.replay)
    console.log(
      `To see a case: npm run sweep -- ${options.program ? `--program ${options.program} ` : ''}--replay CASE`,
    );
  process.exitCode = 1;
}

function printRun({ text, args, code, stdout, stderr, log, events }, clean) {
  const section = (title, body) => console.log(`\n=== ${title}\n${body}`);
  const lines = (items) => items.map((item) => JSON.stringify(item)).join('\n');
  section('main.tf', text);
  section(`tf ${args.join(' ')} ended with ${code}. Its stdout`, stdout);
  section('Its stderr', stderr);
  section('Terraform commands and provisioners', log.join('\n'));
  section('Events', lines(events));
  section('Events of the clean run', `${lines(clean.events)}\n`);
}

function builtProgram(file) {
  if (!existsSync(file) || !existsSync(join(file, '../../dist')))
    throw new InvalidArgumentError('Expected the bin/tf.cjs of a checkout that has been built.');
  return resolve(file);
}

function wholeNumber(text) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Expected a whole number from 1.');
  return Number(text);
}
