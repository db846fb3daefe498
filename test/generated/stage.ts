import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { tool } from '../../scripts/tools.js';
import { MODULE_LIST } from './configuration.js';
import { run } from './processes.js';

export const SETTINGS =
  'attempts: 10\nretry:\n  - { name: known, pattern: "exit status 7", wait: 1ms, attempts: 10 }\n';

/** The folders and the environment of a run. */
export function setStage(root, { workspace, style }) {
  for (const name of ['work/terraform.tfstate.d/blue', 'home', 'tmp', 'counts', 'states']) {
    mkdirSync(join(root, name), { recursive: true });
  }
  const work = join(root, 'work');
  write(work, { '.tf-heal.yaml': SETTINGS, '.terraform/modules/modules.json': MODULE_LIST });
  if (workspace === 'selected') write(work, { '.terraform/environment': 'blue' });
  const [own, other] = workspace === 'default' ? ['default', 'blue'] : ['blue', 'default'];
  const stateOf = (name) => join(work, name === 'default' ? '' : `terraform.tfstate.d/${name}`, 'terraform.tfstate');
  const binary = tool(style.binary);
  const env = {
    PATH: '/usr/bin:/bin',
    HOME: join(root, 'home'),
    TMPDIR: join(root, 'tmp'),
    CHECKPOINT_DISABLE: '1',
    // Each command is over in a moment, and would spend much of it on threads and garbage.
    GOGC: 'off',
    GOMAXPROCS: '1',
    TF_HEAL_DIR: join(root, 'journal'),
    TF_HEAL_BINARY: join(root, style.binary),
    RUN: root,
    PROVISIONER: join(root, 'provisioner.sh'),
    ...(workspace === 'variable' && { TF_WORKSPACE: own }),
  };
  const options = { cwd: work, env, outputFile: join(root, 'output') };
  return {
    root,
    work,
    binary,
    options,
    stateFile: stateOf(own),
    otherWorkspace: other,
    otherStateFile: stateOf(other),
  };
}

/** Runs plain terraform, which must succeed. */
export async function terraform({ binary, options }, args) {
  const { code, output } = await run(binary, args, options);
  if (code !== 0) throw new Error(`Setting up failed at terraform ${args.join(' ')}:\n${output}`);
  return output;
}

export function write(directory, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), content);
  }
}
