import { rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { loadHclParser } from '../../src/hcl/parser.js';
import { commitAll, openPatcher, SUBSCRIPTION } from '../support/patcher.js';
import { planned, planOf } from '../support/plans.js';
import { directoryWith } from '../support/scratch.js';

beforeAll(loadHclParser);

const A = 'azurerm_thing.a';
const thing = (body = '', name = 'a') => `resource "azurerm_thing" "${name}" {\n  ${body}\n}\n`;
const ID = `/subscriptions/${SUBSCRIPTION}/resourceGroups/rg/providers/A.B/things/one`;
const STATE = 'terraform.tfstate.d/blue/terraform.tfstate';
const IN_MODULE = { modules: { m: 'm' } };

describe('following a value', () => {
  const replace = (address = A) => ({ kind: 'replace-literal', address, argument: 'who', from: 'WRONG', to: 'right' });
  const VARIABLE = `variable "who" { default = "wrong" }\n${thing('who = var.who')}`;

  test.for([
    ['main.tf', {}, {}],
    ['terraform.tfvars', { 'terraform.tfvars': 'who = "wrong"' }, {}],
    ['b.auto.tfvars', { 'terraform.tfvars': 'who = "wrong"', 'b.auto.tfvars': 'who = "wrong"' }, {}],
    [
      'env/p.tfvars',
      { 'b.auto.tfvars': 'who = "wrong"', 'env/p.tfvars': 'who = "wrong"' },
      { args: ['-var-file=env/p.tfvars'] },
    ],
  ])('edits %s, which gives the variable', async ([name, files, options]) => {
    expect(Object.keys(await openPatcher({ 'main.tf': VARIABLE, ...files }, options).edit(replace()))).toEqual([name]);
  });

  test.for([{ args: ['-var', 'who=wrong'] }, { env: { TF_VAR_who: 'wrong' } }])(
    'leaves the default when %j wins',
    async (options) => {
      expect(await openPatcher({ 'main.tf': VARIABLE }, options).edit(replace())).toContain('no file');
    },
  );

  test('says so when a saved plan fixes the variable', async () => {
    const { edit } = openPatcher({ 'main.tf': VARIABLE }, { command: 'apply', args: ['tfplan'] });
    expect(await edit(replace())).toContain('cannot change in a saved plan');
  });

  test('takes the right instance through a keyed module, each.value and an output', async () => {
    const files = {
      'main.tf':
        'module "m" {\n  for_each = { "x.y" = { ids = module.n.ids }, z = { ids = {} } }\n  given = each.value.ids\n}\nmodule "n" {}\n',
      'm/main.tf': `variable "given" {}\n${thing('for_each = var.given\n  who = each.value[0]')}`,
      'n/main.tf': 'output "ids" {\n  value = { p = ["wrong"], q = ["wrong"] }\n}\n',
    };
    const { edit } = openPatcher(files, { modules: { m: 'm', n: 'n' } });
    expect(await edit(replace(`module.m["x.y"].${A}["q"]`))).toEqual({
      'n/main.tf': files['n/main.tf'].replace('q = ["wrong"]', 'q = ["right"]'),
    });
  });

  test('refuses a value that something else reads, but not one whose neighbour is read', async () => {
    const reading = (key) =>
      openPatcher({
        'main.tf': `locals {\n  ids = { a = "wrong", b = "b" }\n}\n${thing('who = local.ids.a')}${thing(`setting = local.ids${key}`, 'b')}`,
      }).edit(replace());
    expect(await reading('.b')).toHaveProperty(['main.tf']);
    for (const key of ['.a', '', '[var.k]']) expect(await reading(key)).toContain('local.ids has other uses');
  });
});

test('an import is never written, and gets the command that makes it once', () => {
  expect(openPatcher({ 'main.tf': thing() }).add([{ kind: 'import', address: A, id: ID }])).toEqual({
    reason: expect.stringContaining('every environment of this root'),
    commands: [['terraform', 'import', A, ID]],
  });
});

test("members are kept to the resource's own subscription, where its group is under another provider", async () => {
  const main =
    thing(
      'provider = azurerm.hub\n  name = "one"\n  resource_group_name = azurerm_resource_group.g.name\n  values = "{}"',
    ) + 'resource "azurerm_resource_group" "g" {}\ndata "azurerm_client_config" "default" {}\n';
  const members = { kind: 'add-json-members', address: A, argument: 'values', id: ID, members: { a: 1 } };
  const { 'main.tf': edited } = await openPatcher({ 'main.tf': main }).edit(members);
  expect(edited).toContain('/subscriptions/${data.azurerm_client_config.environment_hub.subscription_id}/');
  expect(edited).toContain('"environment_hub" {\n  provider = azurerm.hub\n}');
});

test('a sensitive value is never written', async () => {
  const { edit } = openPatcher(
    { 'main.tf': `variable "s" { sensitive = true }\n${thing()}` },
    { env: { TF_VAR_s: 'rg-hush' } },
  );
  expect(await edit({ kind: 'set-argument', address: A, argument: 'b', value: `${ID}/RG-HUSH` })).toContain(
    'a sensitive value',
  );
});

test('members for a second application join the table, and a delayed module gets advice', async () => {
  const members = (id, added, address = A) => ({
    kind: 'add-json-members',
    address,
    argument: 'values',
    id,
    members: added,
  });
  const text = thing(
    'name = var.n\n  resource_group_name = azurerm_resource_group.g.name\n  values = jsonencode(local.v)',
  );
  const edited = await openPatcher({ 'main.tf': text }).edit(
    members(ID, { a: 1 }),
    members(`${ID}2`, { a: 2 }),
    members(ID, { a: 1, b: 3 }),
  );
  expect(edited['main.tf']).toContain(
    'merge(lookup(local.a_values_from_azure, lower("${azurerm_resource_group.g.id}/${var.n}"), {}), local.v)',
  );
  expect(edited['main.tf']).toMatch(/rg\/one" = \{\s+a = 1\s+b = 3\s+\}\s+".*rg\/one2" = \{\s+a = 2/);

  const files = {
    'main.tf': 'module "m" {\n  depends_on = [a.b]\n}\n',
    'm/main.tf': text.replace('azurerm_resource_group.g.name', '"rg"'),
  };
  expect(await openPatcher(files, IN_MODULE).edit(members(ID, { a: 1 }, `module.m.${A}`))).toContain(
    'its module has depends_on',
  );
  const twice = openPatcher({ ...files, 'more.tf': 'module "n" {}\n' }, { modules: { m: 'm', n: 'm' } });
  expect(await twice.edit(members(ID, { a: 1 }, `module.n.${A}`))).toContain('its module has depends_on');

  // Neither an id that may be read late, nor a data source that goes with the imports.
  const late = openPatcher({
    'main.tf': text.replace('azurerm_resource_group', 'data.azurerm_resource_group'),
    'imports.tf': 'data "azurerm_client_config" "environment" {}\n',
  });
  expect((await late.edit(members(ID, { a: 1 })))['main.tf']).toContain(
    'environment_2.subscription_id}/resourceGroups/${data.azurerm_resource_group.g.name}/',
  );
});

test.for([
  ['is JSON', { 'main.tf.json': '{"resource":{"azurerm_thing":{"a":{}}}}' }, A],
  ['a downloaded module', { '.terraform/modules/d/main.tf': thing() }, `module.d.${A}`],
  ['both declare it', { 'main.tf': thing(), 'override.tf': thing() }, A],
  ['not UTF-8', { 'main.tf': Buffer.from(thing('# caf\xe9'), 'latin1') }, A],
  ['is generated', { 'main.tf': `# Generated by Terragrunt. Sig: abc\n${thing()}` }, A],
  ['is a link', { 'shared/main.tf': thing() }, A],
])('gives no edit where "%s"', async ([reason, files, address]) => {
  const { root, edit } = openPatcher(files, { modules: { d: '.terraform/modules/d' } });
  if (files['shared/main.tf']) symlinkSync('shared/main.tf', join(root, 'main.tf'));
  expect(await edit({ kind: 'set-argument', address, argument: 'b', value: 1 })).toContain(reason);
});

describe('a file that the repository does not keep gets no edit', () => {
  const set = { kind: 'set-argument', address: `module.m.${A}`, argument: 'b', value: 1 };
  const open = (folder, more = {}) =>
    openPatcher(
      { 'repo/main.tf': '', [join('repo', folder, 'main.tf')]: thing(), ...more },
      { chdir: 'repo', modules: { m: folder } },
    );

  test.for([
    ['not a file of this repository', '../beside', ['repo'], {}],
    ['not a file of this repository', 'submodule', ['repo/submodule', 'repo'], {}],
    ['git ignores vendor/main.tf', 'vendor', ['repo'], { 'repo/.gitignore': 'vendor\n' }],
  ])('%s: %s', async ([reason, folder, repositories, more]) => {
    const { root, edit } = open(folder, more);
    for (const repository of repositories) commitAll(join(root, repository));
    expect(await edit(set)).toContain(reason);
  });

  test('but one above the working directory does', async () => {
    const { root, edit } = open('../beside');
    commitAll(root);
    expect(await edit(set)).toHaveProperty(['../beside/main.tf']);
  });

  test('nor one that terraform would read past the temporary copy', async () => {
    const elsewhere = directoryWith({ 'main.tf': thing() });
    expect(await openPatcher({}, { modules: { m: elsewhere } }).edit(set)).toContain('reached by a link');
  });
});

test('depends_on reaches into a module, and is never put on one', async () => {
  const { edit } = openPatcher({ 'main.tf': thing(), 'm/main.tf': thing() }, IN_MODULE);
  expect((await edit({ kind: 'depend-on', address: A, on: `module.m.${A}` }))['main.tf']).toContain(
    'depends_on = [module.m]',
  );
  expect(await edit({ kind: 'depend-on', address: `module.m.${A}`, on: A })).toContain('delays every data source');
});

describe('a real change is never hidden', () => {
  const ignore = { kind: 'ignore-changes', address: A, path: ['tags', 'owner'] };

  test('by ignoring what the code changes, or another environment sets', async () => {
    const plan = planOf(planned('update', A, { before: { tags: { owner: 'a' } }, after: { tags: { owner: 'b' } } }));
    expect(await openPatcher({ 'main.tf': thing() }, { plan }).edit(ignore)).toContain('gives owner a new value');
    const files = { 'main.tf': thing(), 'dev.tfvars': 'tags = { "owner" = "me" }' };
    expect(await openPatcher(files).edit(ignore)).toContain('dev.tfvars sets something named owner');
  });

  test.for([
    ['../dev/main.tf', { 'dev/main.tf': 'module "m" {\n  tags = { owner = "me" }\n}\n' }],
    ['../values/dev.tfvars', { 'values/dev.tfvars': 'tags = { owner = "me" }' }],
    ['dev.yaml', { 'prod/dev.yaml': 'tags:\n  owner: me', 'prod/main.tf': 'locals { a = yamldecode(var.a) }' }],
  ])('by ignoring a key that %s sets', async ([name, files]) => {
    const { root, edit } = openPatcher({ 'm/main.tf': thing(), ...files }, { chdir: 'prod', modules: { m: '../m' } });
    commitAll(root);
    expect(await edit({ ...ignore, address: `module.m.${A}` })).toContain(`${name} sets something named owner`);
  });

  test('by putting back what a commit, or an edit since the last apply, took out', async () => {
    const files = { 'main.tf': thing('tags = {\n    owner = "me"\n  }'), [STATE]: '' };
    const attempt = (prepare) => {
      const { root, add } = openPatcher(files);
      prepare(root);
      const added = add([{ kind: 'set-argument', address: A, argument: 'b', value: 1 }], undefined, {
        assumesNeverSet: ['owner'],
      });
      return added.reason ?? added;
    };
    expect(await attempt(commitAll)).toHaveProperty('changes');
    const removing = (root) => [commitAll(root), writeFileSync(join(root, 'main.tf'), thing()), commitAll(root)];
    expect(await attempt(removing)).toMatch(/^commit \w+ took owner out/);
    const later = (root) => [
      removing(root),
      writeFileSync(join(root, 'b.tf'), thing('owner = 1', 'b')),
      commitAll(root),
    ];
    expect(await attempt(later)).toMatch(/^commit \w+ took owner out/);
    const remote = (root) => rmSync(join(root, STATE));
    const shallow = (root) => [remote(root), commitAll(root), writeFileSync(join(root, '.git/shallow'), '')];
    expect(await attempt(remote)).toContain('no history in git shows whether the code once set owner');
    expect(await attempt(shallow)).toContain('a shallow clone does not show');
    expect(await attempt((root) => utimesSync(join(root, STATE), 1, 1))).toContain(
      'main.tf has changed since the last apply',
    );
  });
});
