import {
  copyFileSync,
  lstatSync,
  mkdirSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, parse, relative, resolve } from 'node:path';
import { parseAddress, quoteHcl } from '../support/address.js';
import { listDirectory } from '../support/files.js';
import { groupBy, unique } from '../support/values.js';
import { temporaryName } from './leftovers.js';
import type { Sources } from './sources.js';

/** Configuration that exists for one plan only. */
export interface Additions {
  imports?: readonly { address: string; id: string }[];
  /** Resources to plan with `ignore_changes = all`. */
  ignoreChanges?: readonly string[];
  /** The new text of files, by their path from the working directory. */
  files?: Readonly<Record<string, string>>;
}

// Data sources of other providers may write files, as `archive_file` does, and in a temporary copy those would be lost.
const ONLY_READS = /^(?:azurerm_|azuread_|azapi_|terraform_remote_state$|http$)/;

/**
 * Builds, inside `root`, the working directory with these additions, and returns its path. Other runs share the
 * real one, and would read whatever was put there. Each ancestor is a real folder of links, so `../` paths resolve.
 */
export function buildTemporaryCopy(additions: Additions, sources: Sources, root: string): string {
  const { imports = [], ignoreChanges = [], files = {} } = additions;
  const real = realpathSync(sources.invocation.line.directory);
  const toCopy = (path: string) => join(root, relative(parse(path).root, path));
  const makeReal = (path: string): string => {
    const copy = toCopy(path);
    if (dirname(path) !== path) makeReal(dirname(path));
    if (lstatSync(copy, { throwIfNoEntry: false })?.isDirectory()) return copy;
    rmSync(copy, { force: true });
    linkEntries(path, copy);
    return copy;
  };

  const directory = makeReal(real);
  // Terraform would take a link to state for state to migrate. It is given the real one by name instead.
  for (const name of listDirectory(directory).filter((entry) => entry.startsWith('terraform.tfstate'))) {
    rmSync(join(directory, name), { recursive: true });
  }
  const add = (folder: string, name: string, blocks: string[]) =>
    writeFileSync(join(makeReal(folder), name), unique(blocks).join(''), { mode: 0o600, flag: 'wx' });
  if (imports.length) add(real, temporaryName('imports.tf'), imports.map(toImportBlock));
  for (const [folder, addresses] of groupBy(ignoreChanges, (address) => sources.folderOf(address))) {
    add(resolve(real, folder), temporaryName('hold_override.tf'), addresses.map(toOverrideBlock));
  }
  for (const [name, text] of Object.entries(files)) {
    const path = resolve(real, name);
    rmSync(join(makeReal(dirname(path)), basename(path)), { force: true });
    add(dirname(path), basename(path), [text]);
  }
  return directory;
}

/** Whether a plan made in a temporary copy is the plan that the working directory would give, and so may be applied. */
export function isTemporaryCopyFaithful(sources: Sources): boolean {
  const dataTypes = sources.modules.flatMap(({ Key }) => sources.blocks(Key, 'data').map(({ labels }) => labels[0]));
  return dataTypes.every((type = '') => ONLY_READS.test(type)) && !sources.mentions(/\babspath\s*\(/);
}

function linkEntries(source: string, copy: string): void {
  mkdirSync(copy);
  for (const name of listDirectory(source)) {
    const [from, to] = [join(source, name), join(copy, name)];
    // Windows allows junctions to anyone, but links to files only with a privilege.
    const isCopied = name === '.terraform.lock.hcl' || (process.platform === 'win32' && isFile(from));
    try {
      if (isCopied) copyFileSync(from, to);
      else symlinkSync(from, to, 'junction');
    } catch (error) {
      // An ancestor may hold files that are not this user's to read, and no business of the plan's.
      if (!isCopied) throw error;
    }
  }
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

const toImportBlock = ({ address, id }: { address: string; id: string }) =>
  `import {\n  to = ${address}\n  id = ${quoteHcl(id)}\n}\n`;

function toOverrideBlock(address: string): string {
  const { type, name } = parseAddress(address);
  return `resource "${type}" "${name}" {\n  lifecycle {\n    ignore_changes = all\n  }\n}\n`;
}
