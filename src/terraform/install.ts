import { join } from 'node:path';
import { readText } from '../support/files.js';
import { Stop } from '../support/stop.js';
import { requireRereadableInputs } from './arguments.js';
import type { Client } from './client.js';
import { Invocation } from './invocation.js';
import { RunResult } from './result.js';

/** It leaves the backend and the lock file as they are. */
export const INSTALL = ['init', '-backend=false', '-input=false', '-lockfile=readonly'];

export async function install(client: Client): Promise<void> {
  const { invocation } = client;
  requireRereadableInputs(invocation);
  // A module's source may be set by a variable.
  const flags = [...listSourceFlags(invocation), ...invocation.pick('var', 'var-file', 'no-color')];
  // Out of sight, since stdout may be the JSON of the user's command.
  const run = await client.run([...INSTALL, ...flags], 'capture');
  if (run.exitCode === 0) return;
  new RunResult(run, client, 'capture').showErrors();
  throw new Stop({
    code: 'repair-failed',
    reason: 'Terraform could not install the modules and providers.',
    next: 'Run init yourself, and then the command again.',
    commands: [['terraform', 'init']],
  });
}

/**
 * Where the user's own init takes things from, so that a machine kept off the registry stays off it. The rest of
 * `TF_CLI_ARGS_init`, such as `-upgrade` or `-migrate-state`, is left out.
 */
function listSourceFlags({ line, env }: Invocation): string[] {
  const own = new Invocation({ ...line, subcommand: 'init', rest: [] }, env);
  if (own.values('plugin-dir').length) return own.pick('plugin-dir', 'get');
  // An earlier `init -plugin-dir` wrote these down, and a later init does not read them.
  const recorded = JSON.parse(readText(join(line.dataDirectory, 'plugin_path')) || '[]') as string[];
  return [...recorded.map((directory) => `-plugin-dir=${directory}`), ...own.pick('get')];
}
