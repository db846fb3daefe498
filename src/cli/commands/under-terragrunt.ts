// Terragrunt gives a unit's extra_arguments to the commands that they list, and so not to tf's own.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Block } from '../../hcl/blocks.js';
import { loadHclParser } from '../../hcl/parser.js';
import { UserError } from '../../support/errors.js';
import { listDirectory } from '../../support/files.js';
import { findRepository } from '../../support/repository.js';
import type { CommandLine } from '../../terraform/command-line.js';
import { Invocation } from '../../terraform/invocation.js';
import { findCache, walkFolders } from '../../terraform/terragrunt/cache.js';
import { KEEP_CACHE } from '../../terraform/terragrunt/command.js';
import { isGivenTo, listEnvVars, listExtraArguments, readUnitFiles, toText } from '../../terraform/terragrunt/files.js';
import { findUnit } from '../../terraform/unit.js';
import type { Launch } from '../launch.js';

const RUN = `terragrunt run --tf-path=tf ${KEEP_CACHE} --tf-forward-stdout --`;

/** In a unit's own directory there is no backend, no inputs and perhaps no code. */
export function requireTerragruntIfUnit({ directory, dataDirectory }: CommandLine, name: string): void {
  if (!existsSync(join(directory, 'terragrunt.hcl')) || existsSync(dataDirectory) || findCache(directory)) return;
  throw new UserError(`this is a Terragrunt unit, so Terragrunt must run the command: ${RUN} heal ${name}`);
}

/** A plan without the unit's variables would be of another configuration, and might show nothing wrong. */
export async function requireExtraArguments(launch: Launch, name: string): Promise<void> {
  await loadHclParser();
  const { files, blocks, top } = readExtraArguments(launch);
  const fileNames = () => [...walkFolders(top)].flatMap(listDirectory);
  const invocation = new Invocation(launch.line, launch.env);
  // Arguments that are not written in place may hold either flag.
  const isComputed = blocks.some(({ attributes }) => (attributes.get('arguments')?.kind ?? 'tuple') !== 'tuple');
  // An optional file that is nowhere to be seen cannot be given.
  const withoutAbsent = (block: Block) => {
    const optional = toText(block.attributes.get('optional_var_files'));
    const names = [...optional.matchAll(/([^"/]*)"(?=\s*[,\])])/g)].map(([, name = '']) => name);
    const mayExist = names.length === 0 || names.some((name) => /[{}]/.test(name) || fileNames().includes(name));
    return mayExist ? toText(block) : toText(block).replace('optional_var_files', '');
  };
  const text = [...blocks.map(withoutAbsent), ...(isComputed ? files.map((file) => file.text) : [])].join('\n');
  const flags = Object.entries({ 'var-file': /_var_files\b|-var-file\b/, var: /-var[="]/ });
  const lacking = [
    ...flags.flatMap(([flag, sign]) => (sign.test(text) && !invocation.values(flag).length ? `-${flag}` : [])),
    ...listEnvVars(blocks, files).filter((one) => one.startsWith('TF_VAR_') && launch.env[one] === undefined),
  ];
  if (lacking.length)
    throw new UserError(
      `Terragrunt does not give heal ${name} the unit's extra_arguments, so its plan would lack their ${lacking.join(' and ')}. Pass them yourself, or pass a saved plan: ${RUN} plan -out=tfplan && ${RUN} heal ${name} tfplan`,
    );
}

/** For a backend that does not answer. */
export function adviseOnEnvVars(launch: Launch): string | undefined {
  const { files, blocks } = readExtraArguments(launch);
  const lacking = listEnvVars(blocks, files).filter((name) => !name.startsWith('TF_VAR_') && !launch.env[name]);
  if (lacking.length === 0) return undefined;
  return `Terragrunt does not give this command the env_vars of extra_arguments. Set ${lacking.join(', ')} as the unit does, and run this again.`;
}

function readExtraArguments({ line, env }: Launch) {
  const unit = findUnit(line.directory, env);
  const files = unit?.isTerragrunt ? readUnitFiles(unit.directory) : [];
  const directory = unit?.directory ?? line.directory;
  return {
    files,
    top: findRepository(directory) ?? directory,
    blocks: listExtraArguments(files).filter((block) => !isGivenTo(block, 'heal')),
  };
}
