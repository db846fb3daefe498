import { copyFileSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { unzipSync, zipSync } from 'fflate';
import { configurationFiles, remoteState, sourceValue } from './configuration.js';
import { readIfPresent, readLog, readState } from './evidence.js';
import { provisionerScript, shimScript } from './hooks.js';
import { run, waitForEnd } from './processes.js';
import { SETTINGS, setStage, terraform, write } from './stage.js';
import { playTwin } from './twin.js';

const TF = fileURLToPath(new URL('../../bin/tf.cjs', import.meta.url));
const PLAYBOOK = fileURLToPath(new URL('orphan-playbook.mjs', import.meta.url));

/** Plays a scenario's twin, and then the scenario through tf and real terraform. Returns the record of what happened. */
export async function play(scenario, { program = TF } = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'tf-heal-generated-')));
  try {
    const stage = setStage(root, scenario);
    await applyFirstVersion(stage, scenario);
    const { approval, planFlags, review } = await approveSecondVersion(stage, scenario, program);
    const twin = await playTwin(stage, scenario, { approval, planFlags, orphan: review?.orphan });
    installHooks(stage, scenario, twin, review?.orphan);
    const evidence = await runTf(stage, program, ['apply', ...scenario.style.flags, ...approval]);
    const hasCycle = evidence.output.includes('Cycle: ') && (await meetsCycle(stage, planFlags));
    return { scenario, twin, review, hasCycle, ...evidence };
  } catch (error) {
    // Terraform itself cannot order some mixes of create_before_destroy and removed blocks.
    const hasCycle =
      error.message.includes('Error: Cycle') && scenario.resources.some((one) => one.createBeforeDestroy);
    if (!hasCycle) throw error;
    const resources = scenario.resources.map((resource) => ({ ...resource, createBeforeDestroy: false }));
    return await play({ ...scenario, resources }, { program });
  } finally {
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  }
}

async function applyFirstVersion(stage, scenario) {
  if (scenario.history === 'first-apply') return;
  write(stage.root, { 'provisioner.sh': '' });
  const variable = writeVersion(stage, scenario, 1);
  await terraform(stage, ['apply', '-auto-approve', '-no-color', variable]);
  // A copy has the same lineage, so only its name tells the other workspace from this one.
  writeFileSync(stage.otherStateFile, readIfPresent(stage.stateFile));
}

/** `approval` is what `apply` is given: a plan file, or `-auto-approve` and the flags of the plan. */
async function approveSecondVersion(stage, scenario, program) {
  const planFlags = [writeVersion(stage, scenario, 2)];
  const toReplace = scenario.replace === null ? undefined : pickObject(stage, scenario.replace);
  if (scenario.history === 'destroy') planFlags.push('-destroy');
  else if (toReplace) planFlags.push(`-replace=${toReplace.address}`);
  if (scenario.approval === 'auto-approve') return { approval: ['-auto-approve', ...planFlags], planFlags };

  const args = ['plan', '-no-color', '-out=approved.tfplan', ...planFlags];
  const review = scenario.review
    ? await planForReview(stage, scenario, program, args)
    : void (await terraform(stage, args));
  return { approval: ['approved.tfplan'], planFlags, review };
}

/** Whether plain terraform, too, cannot order what is left. */
const meetsCycle = (stage, planFlags) =>
  terraform(stage, ['plan', '-no-color', ...planFlags]).then(
    () => false,
    (error) => error.message.includes('Cycle: '),
  );

/** The plan stage under `reviewed`, and then perhaps an edit of the file that takes the repairs off its list. */
async function planForReview(stage, { review, history }, program, args) {
  const { root, work, options, stateFile } = stage;
  const orphan = review.orphan === null || history === 'first-apply' ? undefined : pickObject(stage, review.orphan);
  copyFileSync(PLAYBOOK, join(work, 'orphan.mjs'));
  write(work, { '.tf-heal.yaml': `${SETTINGS}playbooks: [orphan.mjs]\n` });
  writeFileSync(options.env.TF_HEAL_BINARY, shimScript({ ...stage, events: [], orphan }), { mode: 0o755 });
  options.env.TF_HEAL = 'reviewed';
  const before = readIfPresent(stateFile);
  const { code, output } = await run(process.execPath, [program, ...args], options);
  if (code !== 0) throw new Error(`The plan stage failed:\n${output}`);
  const hasChangedState = readIfPresent(stateFile) !== before;
  // Such an apply begins with a plan of tf's own, so trouble may come before any command.
  write(root, { log: '', ...(orphan && { 'counts/applied': '' }) });

  const isListEmptied = Boolean(orphan) && review.isListEmptied;
  if (isListEmptied) emptyList(join(work, 'approved.tfplan'));
  return { orphan, isListEmptied, hasChangedState };
}

function emptyList(file) {
  const entries = unzipSync(readFileSync(file));
  const list = JSON.parse(Buffer.from(entries['tf-heal-review.json']));
  writeFileSync(
    file,
    zipSync({ ...entries, 'tf-heal-review.json': Buffer.from(JSON.stringify({ ...list, repairs: [] })) }),
  );
}

/** Returns the flag that gives the stack its variable. */
function writeVersion({ work }, scenario, version) {
  write(work, {
    ...configurationFiles(scenario, version),
    'value.txt': sourceValue(scenario, 'file', version),
    'script.txt': sourceValue(scenario, 'file', version),
    'remote.json': remoteState(sourceValue(scenario, 'data', version)),
  });
  return `-var=given=${sourceValue(scenario, 'variable', version)}`;
}

function installHooks(stage, scenario, twin, orphan) {
  const { root, options } = stage;
  const scripts = twin.changes.flatMap(({ address }) =>
    ['create', 'destroy']
      .filter((phase) => twin.log.some((script) => script.address === address && script.phase === phase))
      .map((phase) => ({ phase, address })),
  );
  const failures = scenario.failures.map((failure) => ({ ...pick(scripts, failure.pick), ...failure }));
  write(root, {
    'provisioner.sh': provisionerScript(failures.filter(({ address }) => address)),
    [scenario.hasScriptFile ? 'file/script.txt' : 'file/value.txt']: 'unapproved-file',
    'data/remote.json': remoteState('unapproved-data'),
  });
  for (const { kind } of scenario.events) {
    if (kind.startsWith('edit-')) write(join(root, kind), configurationFiles(scenario, 2, kind));
  }
  const untouchedAddress = twin.changes.find(({ action }) => action === 'no-op')?.address;
  const shim = shimScript({ ...stage, events: scenario.events, untouchedAddress, orphan });
  writeFileSync(options.env.TF_HEAL_BINARY, shim, { mode: 0o755 });
}

async function runTf({ root, options, stateFile, otherStateFile }, program, args) {
  const before = readState(stateFile);
  const otherBefore = readIfPresent(otherStateFile);
  const onStart = (pid) => write(root, { 'tf.pid': `${pid}\n` });
  const { code, signal, timedOut } = await run(process.execPath, [program, ...args], { ...options, onStart });
  // Terraform outlives a tf that was killed.
  const commands = readLog(join(root, 'log')).filter(({ type }) => type === 'command');
  const ended = await Promise.all(commands.map(({ pid }) => waitForEnd(Number(pid), root)));
  const [, ...retries] = commands.filter(({ subcommand }) => subcommand === 'apply');
  return {
    args,
    code,
    signal,
    timedOut: timedOut || ended.includes(false),
    output: readIfPresent(options.outputFile),
    log: readLog(join(root, 'log')),
    // Before the run, before each later apply, and after the run.
    states: [
      before,
      ...retries.map((_, index) => readState(join(root, 'states', String(index + 2)))),
      readState(stateFile),
    ],
    otherWorkspace: { before: otherBefore, after: readIfPresent(otherStateFile) },
  };
}

const pick = (list, position) => list[position % list.length];
const pickObject = ({ stateFile }, position) => pick(readState(stateFile).objects, position);
