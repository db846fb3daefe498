import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { loadHclParser } from '../../src/hcl/parser.js';
import { openPatcher } from '../support/patcher.js';
import { planned, planOf } from '../support/plans.js';

beforeAll(loadHclParser);

const A = 'azurerm_thing.a';
const thing = (body) => `resource "azurerm_thing" "a" {\n  ${body}\n}\n`;
const SET = { kind: 'set-argument', address: A, argument: 'b', value: 1 };
const REPLACE = { kind: 'replace-literal', address: A, argument: 'who', from: 'client-id', to: 'object-id' };
const MAIN = `variable "pin" { sensitive = true }\nvariable "ids" {}\n${thing('who = var.ids.app')}`;
const IDS = 'ids = { app = "client-id" }';
const plan = planOf(
  planned('create', A, {
    after: { who: 'client-id', name: 'rg-prod', size: 7, link: 'Server=db;hush3' },
    after_sensitive: { link: true },
  }),
);

/** Both diffs of one edit. The proved one must make that edit, by the command that it names. */
async function diffsOf(files, edit) {
  const { root, patcher, saved, add } = openPatcher(files, { plan });
  const draft = await add([edit]);
  const [{ path, after }] = draft.changes;
  const { text, applyWith } = patcher.toDiff(draft, saved);
  const preview = (await patcher.sketch([[{ edits: [edit] }]], saved)).diff;
  if (applyWith !== 'git apply') expect(spawnSync('git', ['apply'], { cwd: root, input: text }).status).toBe(1);
  if (applyWith) execFileSync('git', applyWith.split(' ').slice(1), { cwd: root, input: text });
  expect(readFileSync(join(root, path), 'utf8') === after).toBe(Boolean(applyWith));
  return { text, applyWith, preview };
}

test.for([
  [`pin = "hush"\n${IDS}\nstage = "prod"\napi = "hush2"\n`, 'git apply'],
  [`api = "hush2"\n${IDS} # the pipeline\nsize = 7\n`, 'git apply'],
  [`api = "hush2"\n${IDS}`, 'git apply'],
  [`${IDS}\r\n\r\napi = "hush2"\r\n`, 'git apply'],
  [`${IDS}\npin = 7\n`, 'git apply --unidiff-zero'],
  [`${IDS}\npin = true\n`, 'git apply --unidiff-zero'],
  [`size = 7\n${IDS}\nunmarked = "hush2"\n`, 'git apply --unidiff-zero'],
  [`${IDS}\nunmarked = 918273645\n`, 'git apply --unidiff-zero'],
  [`${IDS}\npart_of_a_secret = "hush3"\n`, 'git apply --unidiff-zero'],
  [`${IDS}\n# The password is hush.\n`, 'git apply --unidiff-zero'],
  ['ids = { app = "client-id", phrase = <<END\nhush-hush hush= too\nEND\n}\n', undefined],
  ['ids = { app = "client-id", other = "hush2" }\n', undefined],
  [`${IDS} # hush2\n`, undefined],
])('a variable file shows only what the plan shows: %j', async ([values, expected]) => {
  const { text, applyWith, preview } = await diffsOf({ 'main.tf': MAIN, 'terraform.tfvars': values }, REPLACE);
  expect(text).not.toMatch(/hush|pin|918273645/);
  expect([text, applyWith]).toEqual([expect.stringContaining('+ids = { app = "object-id"'), expected]);
  expect(preview).toMatch(
    /\+\+\+ b\/terraform.tfvars\n@@ -\d,1 \+\d,1 @@ The lines of a variable file are not shown.\n$/,
  );
});

test.for([
  ['client_secret = "hush"\n  x = 1', SET, 'git apply'],
  ['client_secret = "hush"', SET, 'git apply'],
  ['who = "client-id"\n  link = "AccountKey=hush"', REPLACE, 'git apply --unidiff-zero'],
  ['who = "client-id" # password = "hush"', REPLACE, undefined],
])('a diff of the configuration sheds or masks a secret: %j', async ([body, edit, expected]) => {
  const { text, applyWith, preview } = await diffsOf({ 'main.tf': thing(body) }, edit);
  expect([text + preview, applyWith]).toEqual([expect.not.stringContaining('hush'), expected]);
});

test('an unproved diff has no context', async () => {
  const { preview } = await diffsOf({ 'main.tf': thing('x = 1') }, SET);
  expect(preview.split('\n').slice(3)).toEqual(['@@ -2,0 +3,2 @@', '+', '+  b = 1', '']);
});
