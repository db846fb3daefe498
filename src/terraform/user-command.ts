import { isatty } from 'node:tty';
import { type HealableCommandLine, mayPrintJson } from './command-line.js';
import type { Interrupts } from './interrupts.js';
import { type Origin, usesRemoteRuns } from './origin.js';
import { type Execution, type RunOptions, runTerraform } from './run.js';

export interface UserCommand {
  binary: string;
  line: HealableCommandLine;
  env: NodeJS.ProcessEnv;
  /** As it was before the command first ran. */
  origin: Origin;
  interrupts: Interrupts;
  onOutput?: RunOptions['onOutput'];
  heldPlan?: RunOptions['heldPlan'];
}

/** Runs the user's own command untouched, and keeps a copy of the streams that a failure would be read from. */
export function runUserCommand(
  { binary, line, env, origin, interrupts, onOutput, heldPlan }: UserCommand,
  answer?: RunOptions['answer'],
): Promise<Execution> {
  const needsStdout =
    line.subcommand === 'apply' ||
    line.subcommand === 'destroy' ||
    !isatty(1) ||
    heldPlan !== undefined ||
    mayPrintJson(line, env) ||
    usesRemoteRuns(origin);
  return runTerraform(binary, line.args, {
    env,
    interrupts,
    stdout: needsStdout ? 'relay' : 'inherit',
    stderr: 'relay',
    answer,
    onOutput,
    heldPlan,
  });
}

/** Exit code 2 is how `plan -detailed-exitcode` says that there are changes. */
export const hasSucceeded = ({ exitCode }: Pick<Execution, 'exitCode'>, { subcommand }: HealableCommandLine): boolean =>
  exitCode === 0 || (exitCode === 2 && subcommand === 'plan');
