import {
  accessSync,
  chmodSync,
  constants,
  existsSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { messageOf, UserError } from '../support/errors.js';
import type { FileChange } from './draft.js';

/** Writes all of the files or none. It is synchronous, so that no signal is handled between two of them. */
export function writeFiles(changes: readonly FileChange[], directory: string): void {
  const files = changes.map((change) => {
    const target = resolve(directory, change.path);
    // Terraform passes over names that begin with a dot.
    const beside = (end: string) => join(dirname(target), `.${basename(target)}.tf-heal-${process.pid}.${end}`);
    return { ...change, target, next: beside('new'), old: beside('old') };
  });
  const replaced: typeof files = [];
  let isRestored = true;
  try {
    for (const file of files) prepare(file);
    for (const file of files) {
      const now = existsSync(file.target) ? readFileSync(file.target, 'utf8') : undefined;
      if (now !== file.before) throw new Error(`${file.path} has changed since tf read it`);
      renameSync(file.next, file.target);
      replaced.push(file);
    }
  } catch (error) {
    isRestored = false;
    for (const { old, target } of replaced) renameSync(old, target);
    isRestored = true;
    throw new UserError(`no file was changed: ${messageOf(error)}`);
  } finally {
    for (const { next, old } of files) {
      for (const path of isRestored ? [next, old] : [next]) if (existsSync(path)) rmSync(path);
    }
  }
}

/** The new text, and the old to go back to, are on disk before the first file is replaced. */
function prepare({
  before,
  after,
  target,
  next,
  old,
}: FileChange & { target: string; next: string; old: string }): void {
  accessSync(target, constants.W_OK);
  const { mode } = statSync(target);
  for (const [path, text] of [
    [next, after],
    [old, before],
  ] as const) {
    writeFileSync(path, text, { flag: 'wx', flush: true, mode });
    chmodSync(path, mode);
  }
}
