import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { listDirectory } from '../support/files.js';
import { Stop } from '../support/stop.js';
import { namesInheritedPipe, resolveDescriptor } from './descriptors.js';
import type { Invocation } from './invocation.js';
import type { PlanArchive } from './plan-archive.js';

/** Flags that say how a command runs and prints, and not what it does. */
export const MANNER =
  'lock lock-timeout no-color json compact-warnings concise consolidate-warnings consolidate-errors deprecation show-sensitive'.split(
    ' ',
  );

const PLANNING =
  'input parallelism var var-file target exclude target-file exclude-file replace destroy refresh refresh-only invoke';

const UNDERSTOOD: Partial<Record<string, string>> = {
  plan: `${PLANNING} out detailed-exitcode`,
  apply: `${PLANNING} auto-approve backup`,
  destroy: `${PLANNING} auto-approve backup`,
  refresh: `${PLANNING} backup`,
  import: `${PLANNING} backup`,
};

const READS_FILE = ['var-file', 'target-file', 'exclude-file', 'backend-config'];
const AUTOMATIC_VARIABLES = /(?:^terraform|\.auto)\.tfvars(?:\.json)?$/;

/** An argument that tf could not carry over into a plan of its own. A plan without it might do far more. */
export function findUnknownArgument(invocation: Invocation): string | undefined {
  const { command, positionals } = invocation;
  const flag = invocation.findFlagBeyond([...MANNER, ...(UNDERSTOOD[command]?.split(' ') ?? [])]);
  return flag ?? (command === 'import' ? undefined : positionals[command === 'apply' ? 1 : 0]);
}

/** A second read of a stream is empty, and terraform would go on with default variables, no targets or another backend. */
export function requireRereadableInputs(invocation: Invocation): void {
  const stream = findStream(invocation);
  if (!stream) return;
  throw new Stop({
    code: 'cannot-repeat',
    reason: `tf has to run terraform itself to go on, and ${stream} is a pipe or a descriptor, which can be read only once.`,
    next: 'Give it as an ordinary file. Variables can also be given as TF_VAR_ variables.',
  });
}

function findStream(invocation: Invocation): string | undefined {
  const { line, env } = invocation;
  const files = [
    ...READS_FILE.flatMap((flag) => invocation.values(flag)),
    ...listDirectory(line.directory).filter((name) => AUTOMATIC_VARIABLES.test(name)),
  ];
  const file = files.find((name) => isStream(resolve(line.directory, name)));
  if (file) return file;
  // Terraform or a provider may take any of these for the name of a file to read.
  const settings = Object.entries(env).filter(([name]) => /^(?:TF_(?!LOG|CLI_ARGS)|ARM_|AZURE_)/.test(name));
  const values = [
    ...invocation.values('var'),
    ...invocation.values('backend-config'),
    ...settings.map((pair) => pair.join('=')),
  ];
  return values.find(namesInheritedPipe)?.replace(/=.*/s, '');
}

/** A descriptor counts even when it is a file's: macOS goes on from where the last read ended, and tf's plans get no stdin. */
function isStream(path: string): boolean {
  try {
    return Boolean(resolveDescriptor(path)) || (path !== '/dev/null' && !statSync(path).isFile());
  } catch {
    // It is a `-backend-config` of one setting, or is missing, which terraform will say.
    return false;
  }
}

/** What the command is limited to. `saved` is the plan file that it applies, if it has one. */
export const targetFlags = (invocation: Invocation, saved: PlanArchive | undefined): string[] =>
  saved
    ? [...saved.targets.map((one) => `-target=${one}`), ...saved.exclusions.map((one) => `-exclude=${one}`)]
    : invocation.pick('target', 'exclude', 'target-file', 'exclude-file');

export const parallelismFlags = (invocation: Invocation, lowered: number | undefined): string[] =>
  lowered ? [`-parallelism=${lowered}`] : invocation.pick('parallelism');
