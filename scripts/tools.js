import { execFileSync, execSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { fromHashicorp, toGoPlatform } from './releases.js';

export const PROVIDERS = { azurerm: '4.74.0', azuread: '3.8.0' };
export const CACHE = resolve(process.env.TF_HEAL_TOOLS || join(homedir(), '.cache', 'tf-heal-tools'));

/** The filesystem mirror that holds a provider. */
export const mirrorOf = (name) => join(CACHE, `${name}-${PROVIDERS[name]}`, 'plugins');
export const sourceOf = (name) => `registry.terraform.io/hashicorp/${name}`;

const provider = (name) => ({
  product: `terraform-provider-${name}`,
  version: PROVIDERS[name],
  folder: `${name}-${PROVIDERS[name]}`,
  path: join('plugins', sourceOf(name), PROVIDERS[name], toGoPlatform(process)),
  condaFlags: ['--no-deps'],
});

/**
 * `path` is the program in the tool's folder, or the folder of a provider's program. A tool with `unzipTo` can be
 * downloaded where there is no micromamba. Conda-forge keeps few patch releases of Node and PowerShell, so any will do.
 */
const TOOLS = {
  terraform: { product: 'terraform', version: '1.15.5', path: 'bin/terraform', unzipTo: 'bin' },
  azurerm: { ...provider('azurerm'), unzipTo: provider('azurerm').path },
  azuread: provider('azuread'),
  'terraform-1.5': { product: 'terraform', version: '1.5.7', path: 'bin/terraform' },
  'terraform-0.13': { product: 'terraform', version: '0.13.7', path: 'bin/terraform' },
  tofu: { product: 'opentofu', version: '1.11.5', path: 'bin/tofu' },
  terragrunt: { product: 'terragrunt', version: '1.0.6', path: 'bin/terragrunt' },
  'node-22': { product: 'nodejs', version: '22', path: 'bin/node' },
  'node-24': { product: 'nodejs', version: '24', path: 'bin/node' },
  pwsh: { product: 'powershell', version: '7.6', path: 'powershell/pwsh' },
  // A script, for node-22 to run.
  azurite: { product: 'azurite', version: '3.37.0', path: 'node_modules/azurite/dist/src/blob/main.js', isOnNpm: true },
};

const folderOf = ({ product, version, folder = `${product}-${version}` }) => join(CACHE, folder);
const pathOf = (name) => join(folderOf(TOOLS[name]), TOOLS[name].path);

export const isInstalled = (name) => existsSync(pathOf(name));

/** The path of a pinned tool. A test that needs a missing one fails here. */
export function tool(name) {
  if (isInstalled(name)) return pathOf(name);
  throw new Error(`${name} is missing from ${CACHE}. Run "npm run tools -- ${name}".`);
}

/** Puts the named tools in the cache, unless they are there. The name `all` stands for every tool. */
export async function installTools(wanted) {
  if (wanted.length === 0) return;
  if (process.platform === 'win32') throw new Error('the tests and the demo need Linux or macOS. On Windows, use WSL.');
  const names = wanted.includes('all') ? Object.keys(TOOLS) : wanted;
  const unknown = names.find((name) => !TOOLS[name]);
  if (unknown) throw new Error(`"${unknown}" is not a tool. They are ${Object.keys(TOOLS).join(', ')}.`);

  const missing = names.filter((name) => !isInstalled(name));
  const hasConda = !spawnSync('micromamba', ['--version']).error;
  const condaOnly = missing.filter((name) => !TOOLS[name].unzipTo && !TOOLS[name].isOnNpm);
  if (!hasConda && condaOnly.length)
    throw new Error(`micromamba is not on PATH, and is needed to install ${condaOnly.join(', ')}.`);

  for (const pinned of missing.map((name) => TOOLS[name])) {
    if (pinned.isOnNpm) await installFromNpm(pinned);
    else if (hasConda) installFromConda(pinned);
    else await download(pinned);
  }
}

/** Ends a set-up script with what went wrong, in one line and with no stack. */
export function giveUp(error) {
  console.error(`Set-up failed: ${error.message} See docs/contributing/tools.md.`);
  process.exitCode = 1;
}

function installFromConda(pinned) {
  const [prefix, spec] = [folderOf(pinned), `${pinned.product}=${pinned.version}`];
  console.error(`Installing ${spec}`);
  rmSync(prefix, { recursive: true, force: true });
  const args = ['create', '--quiet', '--yes', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
  execFileSync('micromamba', [...args, ...(pinned.condaFlags ?? []), spec], { stdio: ['ignore', 'ignore', 'inherit'] });
}

function installFromNpm(pinned) {
  const spec = `${pinned.product}@${pinned.version}`;
  console.error(`Installing ${spec}`);
  return fill(folderOf(pinned), (partial) => {
    writeFileSync(join(partial, 'package.json'), '{ "private": true }\n');
    execSync(`npm install --prefix . --ignore-scripts --no-audit --no-fund --loglevel=error ${spec}`, {
      cwd: partial,
      stdio: ['ignore', 'ignore', 'inherit'],
    });
  });
}

async function download(pinned) {
  const release = fromHashicorp(pinned.product, pinned.version, process);
  console.error(`Downloading ${release.file}`);
  // It needs a package, which a fresh clone lacked when this file was loaded.
  const { downloadRelease } = await import('./download.js');
  await fill(folderOf(pinned), (partial) =>
    downloadRelease(release, join(partial, pinned.unzipTo), process.env.TF_HEAL_TOOLS_MIRROR),
  );
}

/** Into another folder first, so that an install that was cut short is never taken for a whole one. */
async function fill(folder, install) {
  const partial = `${folder}.partial`;
  rmSync(partial, { recursive: true, force: true });
  mkdirSync(partial, { recursive: true });
  try {
    await install(partial);
    rmSync(folder, { recursive: true, force: true });
    renameSync(partial, folder);
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
}
