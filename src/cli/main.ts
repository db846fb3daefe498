// All that a successful command loads. Whatever needs a dependency is imported only when it is called for.
import { resolve } from 'node:path';
import { CHECKED_AFTER_SUCCESS, mayDeclareChecked } from '../../playbooks/shared/launcher-hints.js';
import { isUserError, UserError } from '../support/errors.js';
import { findBinary, withDepth } from '../terraform/binary.js';
import {
  type CommandLine,
  isHealable,
  mayPrintJson,
  readCommandLine,
  requireWorkingDirectory,
} from '../terraform/command-line.js';
import { Interrupts } from '../terraform/interrupts.js';
import { readConfiguration } from '../terraform/modules.js';
import { readOrigin } from '../terraform/origin.js';
import { mayHoldReview } from '../terraform/review-entry.js';
import { type Execution, runTerraform, type StreamUse } from '../terraform/run.js';
import { hasSucceeded } from '../terraform/user-command.js';
import { describeCrash } from './crash.js';
import { addHelp } from './help.js';
import type { Launch } from './launch.js';
import { takeFlags } from './settings/flags.js';
import { narrowToUnit } from './settings/for-unit.js';
import { resolveSettings } from './settings/resolve.js';
import { mayComeThroughShim, rejoinArguments } from './shim-arguments.js';
import { runWatched } from './slow-creates.js';

const HOLDS_NO_LOCK = /^(?:fmt|validate|show|output|providers|graph|metadata|modules)$/;

type Exit = Pick<Execution, 'exitCode'> & Partial<Execution>;

async function main(): Promise<Exit> {
  requireWorkingDirectory();
  const [, script, ...argv] = process.argv;
  const words = mayComeThroughShim(script, process.env) ? rejoinArguments(argv) : argv;
  const { args, given: forAllUnits } = takeFlags(words, process.env);
  const line = readCommandLine(args, process.env);
  const given = narrowToUnit(forAllUnits, line, process.env);
  if (line.subcommand === 'heal' && !process.env.COMP_LINE) {
    const { runHealCommand } = await import('./commands/heal-commands.js');
    return { exitCode: await runHealCommand(line, given) };
  }
  const settings = await resolveSettings(given, line.directory, { isHealing: isHealable(line) });
  const { path, unwrapped } = findBinary(process.env);
  const [env, interrupts] = [withDepth(process.env), new Interrupts(settings.deadline)];
  if (!isHealable(line)) {
    const run = await passThrough(path, line, env, interrupts);
    // Atlantis, like `2>&1`, merges stderr into the JSON.
    const isShown = line.subcommand === 'show' && run.exitCode === 0 && !mayPrintJson(line, env);
    if (isShown && settings.mode !== 'off') await showRepairs(line);
    if (settings.mode !== 'off') addHelp(line);
    return run;
  }

  const launch = {
    binary: unwrapped ?? path,
    line,
    env,
    origin: readOrigin(line.dataDirectory, env),
    interrupts,
    settings,
    replacesWrapper: Boolean(unwrapped),
  };
  if (!unwrapped) return runReported(launch);
  const { standInForWrapper } = await import('./setup-wrapper.js');
  return { exitCode: await standInForWrapper(async () => (await runReported(launch)).exitCode, env) };
}

function passThrough(
  binary: string,
  line: CommandLine,
  env: NodeJS.ProcessEnv,
  interrupts: Interrupts,
  use: StreamUse = 'inherit',
): Promise<Execution> {
  const isHarmless = line.isInformational || HOLDS_NO_LOCK.test(line.subcommand ?? '');
  return runTerraform(binary, line.args, { env, interrupts, stdout: use, stderr: use, isHarmless });
}

async function showRepairs({ rest, directory }: CommandLine): Promise<void> {
  const name = rest.findLast((word) => !word.startsWith('-') || word.startsWith('-plan='))?.replace(/^-plan=/, '');
  const path = name && resolve(directory, name);
  if (path && mayHoldReview(path)) (await import('./show-review.js')).showReview(path, !rest.includes('-no-color'));
}

async function runReported(launch: Launch): Promise<Exit> {
  const { settings, env } = launch;
  if (!settings.report && (settings.mode === 'off' || !(env.GITHUB_ACTIONS || env.TF_BUILD)))
    return runHealable(launch);
  const { reportStart, reportPlainRun } = await import('./plain-report.js');
  const started = { ...launch, start: await reportStart(launch) };
  return runHealable(started).catch((error: unknown) => {
    if (isUserError(error)) reportPlainRun(started);
    throw error;
  });
}

async function runHealable(launch: Launch): Promise<Exit> {
  const { binary, line, env, interrupts, settings } = launch;
  const isOn = settings.mode !== 'off';
  const isApply = line.subcommand === 'apply';
  if (isApply && !isOn && settings.finish.length)
    throw new UserError('--heal-finish makes a repair, which --heal=off forbids. Leave out one of them.');
  const reviewed = settings.mode === 'reviewed' ? await import('./reviewed.js') : undefined;
  if (reviewed?.findFileToList(launch)) {
    // What fails to load here fails again where it is needed, and terraform is not cut short.
    import('./healing.js').then(({ loadAhead }) => loadAhead(launch)).catch(() => undefined);
    return reviewed.planForReview(launch, takeOver);
  }
  if (isApply && reviewed?.mustPrepare(launch)) return takeOver(launch);
  // Preflight asks its own question, so a variable or a file that is meant for applies does not reach a destroy.
  const isDestroyChecked = line.subcommand === 'destroy' && settings.origins.preflight === '--heal-preflight';
  const hasPreflight = settings.preflight && (isApply || isDestroyChecked);
  if (isOn && (hasPreflight || (isApply && settings.finish.length))) return takeOver(launch);

  const use = launch.replacesWrapper ? 'relay' : 'inherit';
  const running = isOn ? runWatched(launch) : passThrough(binary, line, env, interrupts, use);
  // While terraform runs, this costs no time.
  const [run, isChecked] = await Promise.all([running, isOn && needsHealthCheck(launch)]);
  if (isOn && !hasSucceeded(run, line)) return takeOver(launch, run);
  if (isOn && isApply && run.stdout.includes('forces replacement'))
    (await import('./churn-note.js')).noteChurn(launch, run);
  if (isChecked) return takeOver(launch, run);
  if (launch.start) (await import('./plain-report.js')).reportPlainRun(launch, run);
  return run;
}

async function takeOver(launch: Launch, run?: Execution): Promise<Exit> {
  return { ...run, exitCode: await (await import('./healing.js')).takeOver(launch, run) };
}

/** Terraform saves a failed update of some types as done. With such a type, a success is checked against Azure. */
async function needsHealthCheck(launch: Launch): Promise<boolean> {
  const { line, env, settings } = launch;
  if (!['plan', 'apply'].includes(line.subcommand ?? '') || settings.deny.includes(CHECKED_AFTER_SUCCESS.playbook))
    return false;
  const mayHavePlanFile =
    line.subcommand === 'apply' && (line.rest.some((word) => !word.startsWith('-')) || env.TF_CLI_ARGS_apply);
  if (!mayHavePlanFile && ![...readConfiguration(line).values()].some(mayDeclareChecked)) return false;
  return (await import('./declared-types.js')).declaresCheckedType(launch);
}

function end({ exitCode, signal }: Exit): void {
  process.exitCode = exitCode;
  if (signal) process.once('exit', () => process.removeAllListeners(signal).kill(process.pid, signal));
  // Fires only if something, such as an abandoned Azure call, keeps tf alive. Output must not be cut short even then.
  const flush = (stream: NodeJS.WriteStream) => new Promise((done) => stream.write('', done));
  setTimeout(
    () => void Promise.all([process.stdout, process.stderr].map(flush)).then(() => process.exit()),
    20,
  ).unref();
}

function say(text: string): void {
  process.stderr.write(`tf: ${text}\n`);
}

/** Nothing may go on after an error that escaped, and Node itself would print it unmasked. */
function crash(error: unknown): void {
  void describeCrash(error)
    .then(say)
    .finally(() => process.exit(1));
}

process.on('uncaughtException', crash).on('unhandledRejection', crash);
main().then(end, async (error: unknown) => {
  say(await describeCrash(error));
  end({ exitCode: isUserError(error) ? error.exitCode : 1 });
});
