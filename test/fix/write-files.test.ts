import { chmodSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeFiles } from '../../src/fix/write-files.js';
import { directoryWith } from '../support/scratch.js';

const FILES = { 'a.tf': 'a', 'n.tf': 'n', 'z.tf': 'z' };
const CHANGES = [
  { path: 'a.tf', before: 'a', after: 'A' },
  { path: 'n.tf', before: 'n', after: 'N' },
];
const contentsOf = (root) =>
  Object.fromEntries(readdirSync(root).map((name) => [name, readFileSync(join(root, name), 'utf8')]));

test('writes every file, keeps its mode, and leaves nothing else', () => {
  const root = directoryWith(FILES);
  chmodSync(join(root, 'a.tf'), 0o660);
  writeFiles(CHANGES, root);
  expect(contentsOf(root)).toEqual({ 'a.tf': 'A', 'n.tf': 'N', 'z.tf': 'z' });
  expect(statSync(join(root, 'a.tf')).mode & 0o777).toBe(0o660);
});

test.for([
  ['z.tf has changed', { path: 'z.tf', before: 'older', after: 'Z' }],
  ['ENOENT', { path: 'gone/b.tf', before: 'b', after: 'B' }],
])('a failure half way leaves every file as it was: %s', ([reason, last]) => {
  const root = directoryWith(FILES);
  expect(() => writeFiles([...CHANGES, last], root)).toThrow(`no file was changed: ${reason}`);
  expect(contentsOf(root)).toEqual(FILES);
});
