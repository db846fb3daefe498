import { beforeAll, expect, test } from 'vitest';
import { findViolations } from '../../src/engine/approval/rules/index.js';
import { History } from '../../src/engine/run/history.js';
import { loadHclParser } from '../../src/hcl/parser.js';
import { readCommandLine } from '../../src/terraform/command-line.js';
import { Invocation } from '../../src/terraform/invocation.js';
import { Sources } from '../../src/terraform/sources.js';
import { Tracer } from '../../src/terraform/tracer.js';
import { NO_DEPENDENCIES } from '../support/fake-directory.js';
import { planned, planOf } from '../support/plans.js';
import { directoryWith } from '../support/scratch.js';

beforeAll(loadHclParser);

const MODULES = JSON.stringify({
  Modules: [
    { Key: '', Dir: '.' },
    { Key: 'm', Dir: 'm' },
  ],
});
const block = (name, body) => `resource "t" "${name}" {\n${body}\n}\n`;
const both = (body) => block('a', body) + block('b', body);

/** The violations of the create of `left`, once `done` has been created. Every value is unknown. */
function judge(files, { done = 't.a', left = 't.b', outputs, effect = 'created', role = 'whole' } = {}) {
  const root = directoryWith({ '.terraform/modules/modules.json': MODULES, ...files });
  const sources = new Sources(new Invocation(readCommandLine([`-chdir=${root}`, 'apply'], {}), {}));
  const create = (address) => planned('create', address, { after: {}, after_unknown: { v: true, tags: true } });
  const history = new History();
  history.record([{ kind: effect, address: done }]);
  return findViolations({
    approved: { plan: { ...planOf(create(done), create(left)), output_changes: outputs } },
    candidate: { plan: { ...planOf(create(left)), output_changes: outputs } },
    ...{ role, history, dependencies: NO_DEPENDENCIES, findChangedFile: () => undefined },
    tracer: new Tracer(sources, {}),
  }).map(({ address, rule }) => `${rule} ${address}`);
}

const EPHEMERAL = (type) => `ephemeral "${type}" "p" {}\n${both(`v_wo = ephemeral.${type}.p.result`)}`;

test.for([
  ['a local', `locals { p = uuid() }\n${both('v = local.p')}`, true],
  ['a time stamp in a name', `locals { p = "n-\${timestamp()}" }\n${both('v = lower(local.p)')}`, true],
  [
    "the plan's time, beside a value that is not yet known",
    `locals { p = plantimestamp() }\n${both('v = local.p')}`,
    true,
  ],
  ["the plan's time in tags", `locals { p = plantimestamp() }\n${both('tags = { at = local.p }')}`, false],
  ['a uuid in tags', `locals { p = uuid() }\n${both('tags = { id = local.p }')}`, true],
  ['a provisioner', `locals { p = uuid() }\n${both('provisioner "x" {\ncommand = local.p\n}')}`, true],
  ['a for_each', `locals { p = { k = uuid() } }\n${both('for_each = local.p\nv = each.value')}`, true],
  ['a data source', `data "d" "sas" { start = timestamp() }\n${both('v = data.d.sas.token')}`, true],
  ['a template', `locals { p = templatefile("template", {}) }\n${both('v = local.p')}`, true],
  ['an ephemeral password', EPHEMERAL('random_password'), true],
  ['an ephemeral resource that tf does not know', EPHEMERAL('vault_token'), true],
  ['an ephemeral read of a secret', EPHEMERAL('azurerm_key_vault_secret'), false],
  ['a call of its own in each', both('v = uuid()'), false],
  ['a time stamp in tags', `locals { p = { at = timestamp() } }\n${both('tags = merge(local.p, {})')}`, false],
  ['another part of an object', `locals { p = { a = uuid(), b = "x" } }\n${both('v = local.p.b')}`, false],
  ['a value that a resource keeps', block('a', 'v = uuid()') + block('b', 'v = t.a.v'), false],
])('%s is shared: $2', ([, main, isShared]) => {
  expect(judge({ 'main.tf': main, template: '${uuid()}' })).toEqual(isShared ? ['one-value t.b'] : []);
});

test('follows a value into a module and out of it, also in JSON', () => {
  const call = 'module "m" {\nsource = "./m"\nfor_each = {}\np = uuid()\n}\n';
  const module = {
    variable: { p: {} },
    output: { p: { value: '${var.p}' } },
    resource: { t: { a: { v: '${var.p}' } } },
  };
  const files = { 'main.tf': call + block('b', 'v = module.m["x"].p'), 'm/main.tf.json': JSON.stringify(module) };
  expect(judge(files, { done: 'module.m["x"].t.a' })).toEqual(['one-value t.b']);
});

test.for([
  ['module.m[0].t.b', true],
  ['module.m[1].t.b', false],
])('a local of module.m[0] is shared with %s: %s', ([left, isShared]) => {
  const files = { 'main.tf': 'module "m" { count = 2 }', 'm/main.tf': `locals { p = uuid() }\n${both('v = local.p')}` };
  expect(judge(files, { done: 'module.m[0].t.a', left })).toHaveLength(isShared ? 1 : 0);
});

test('the instances of one block share no call that is written in it', () => {
  expect(judge({ 'main.tf': block('a', 'count = 2\nv = uuid()') }, { done: 't.a[0]', left: 't.a[1]' })).toEqual([]);
});

test('an output must not get another value than the resource', () => {
  const main = `locals { p = uuid() }\n${block('a', 'v = local.p')}output "p" { value = local.p }\n`;
  const outputs = { p: { actions: ['create'], after_unknown: true } };
  expect(judge({ 'main.tf': main }, { outputs })).toEqual(['one-value output.p']);
});

test.for([
  ['a stage', { effect: 'began', role: 'targeted' }],
  ['a partial heal', { effect: 'blocked' }],
])('%s must not leave one that shares the value for later', ([, how]) => {
  expect(judge({ 'main.tf': `locals { p = uuid() }\n${both('v = local.p')}` }, how)).toEqual(['one-value t.b']);
  expect(judge({ 'main.tf': both('v = uuid()') }, how)).toEqual([]);
});

test('a stage must not take a value that an output shares', () => {
  const main = `locals { p = uuid() }\n${block('b', 'v = local.p')}output "p" { value = local.p }\n`;
  expect(judge({ 'main.tf': main }, { role: 'targeted' })).toEqual(['one-value t.b']);
  expect(judge({ 'main.tf': main })).toEqual([]);
});
