import { expect, test } from 'vitest';
import { skipChecksums } from '../../src/terraform/skip-checksums.js';
import { directoryWith } from '../support/scratch.js';

const entry = (name) => `provider "example.com/a/${name}" {\n  version = "1.0.0"\n  hashes = ["h1:a/b="]\n}\n`;
const LOCK = `# Edits may be lost.\n${entry('one')}/*\n${entry('not_valid')}*/\n# ${entry('hidden')}${entry('two')}`;

function listSkipped(lock, { type = 'azurerm', env = {} } = {}) {
  const directory = directoryWith(lock ? { '.terraform.lock.hcl': lock } : {});
  const { TF_REATTACH_PROVIDERS: skipped = '{}' } = skipChecksums(directory, { backend: { type } }, env);
  return Object.keys(JSON.parse(skipped)).map((source) => source.split('/').at(-1));
}

test.for([
  ['as terraform writes it', LOCK],
  ['with CRLF and a byte order mark', `\ufeff${LOCK.replaceAll('\n', '\r\n')}`],
])('skips each provider of a lock file %s, and none that is commented out', ([, lock]) => {
  expect(listSkipped(lock)).toEqual(['one', 'two']);
});

test("skips none without a lock file, for HCP Terraform, or beside the user's own running providers", () => {
  const env = { TF_REATTACH_PROVIDERS: '{}' };
  expect([listSkipped(), listSkipped(LOCK, { type: 'cloud' }), listSkipped(LOCK, { env })]).toEqual([[], [], []]);
});
