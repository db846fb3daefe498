import fc from 'fast-check';
import { expect, test } from 'vitest';
import { NEVER_MASKED } from '../../src/journal/new-record.js';
import { loadHclParser } from '../../src/hcl/parser.js';
import { Secrets } from '../../src/support/secrets.js';
import { quoteCommand } from '../../src/support/shell.js';
import { readCommandLine } from '../../src/terraform/command-line.js';
import { Invocation } from '../../src/terraform/invocation.js';
import { findSensitiveValues } from '../../src/terraform/sensitive.js';
import { Sources } from '../../src/terraform/sources.js';
import { State } from '../../src/terraform/state.js';
import { planned, planOf } from '../support/plans.js';
import { directoryWith } from '../support/scratch.js';

const ID = '/subscriptions/11111111-4821-1111-1111-111111111111/resourceGroups/prod';
const invoke = (...args) => new Invocation(readCommandLine(args, {}), {});

function knowing(values) {
  const secrets = new Secrets({ ARM_CLIENT_SECRET: 'client-secret' });
  secrets.addSensitive(values);
  return secrets;
}

test('masks a secret of any size, among any number', () => {
  const [long, many] = ['Q'.repeat(200_000), Array.from({ length: 30_000 }, (_, index) => `secret-${index}-x`)];
  const secrets = knowing([long, ...many]);
  expect(secrets.mask(`a ${long} b secret-29999-x c client-secret`)).toBe('a *** b *** c ***');
  secrets.addPartsQuotedIn(['No such value: 12345-x.']);
  expect(secrets.mask('12345-x')).toBe('***');
});

test('no character of a secret is left, where secrets overlap or hold each other', () => {
  const text = (minLength, maxLength) =>
    fc.string({ unit: fc.constantFrom('a', 'b'), minLength, maxLength, size: 'max' });
  const property = fc.property(fc.array(text(6, 9), { maxLength: 9 }), text(0, 60), (values, given) => {
    const isSecret = (at) =>
      values.some((value) => [...value].some((_, back) => back <= at && given.startsWith(value, at - back)));
    const expected = [...given].map((letter, at) => (isSecret(at) ? '*' : letter)).join('');
    expect(knowing(values).mask(given)).toBe(expected.replace(/\*+/g, '***'));
  });
  fc.assert(property, { seed: 18, numRuns: 300 });
});

test.for([
  ["'AccountName=st;AccountKey=abc123==' is invalid", "'AccountName=st;AccountKey=***' is invalid"],
  ['Server=db;Password=two words&more;Encrypt=true', 'Server=db;Password=***;Encrypt=true'],
  [`Pwd={a;b};Uid=me, password="c;d" or PASSWORD='e f'.`, 'Pwd=***;Uid=me, password=*** or PASSWORD=***.'],
  ['SharedAccessKeyName=root;SharedAccessKey=abc=.', 'SharedAccessKeyName=root;SharedAccessKey=***.'],
  ['SharedAccessSignature=sv=2020&sig=abc', 'SharedAccessSignature=***'],
  ['sv=2020\\u0026sig=abc and sv%3D2020%26sig%3Dabc', 'sv=2020\\u0026sig=*** and sv%3D2020%26sig%3D***'],
  ['{\\"adminPassword\\":\\"abc\\","primaryKey": "d"}', '{\\"adminPassword\\":\\"***\\","primaryKey": "***"}'],
  ['git::https://ghp_abc@a.invalid/b?ref=0123456789abcdef', 'git::https://***@a.invalid/b?ref=0123456789abcdef'],
  ['postgres://me:p@ss@a.invalid/db', 'postgres://me:***@a.invalid/db'],
  ['Get "https://a.invalid/f?code=0123456789ab==": EOF', 'Get "https://a.invalid/f?code=***": EOF'],
  ['-----BEGIN PRIVATE KEY----- 0123456789 abcdef -----END', '-----BEGIN PRIVATE KEY-----***-----END'],
])('masks what nobody marked in %s', ([text, masked]) => {
  expect([knowing([]).mask(text), knowing([]).mask(masked)]).toEqual([masked, masked]);
});

test.for([
  `${ID}?api-version=2021-07-01-preview`,
  "https://a.invalid/table(PartitionKey='a',RowKey='b')",
  'abfss://container@account.invalid and ssh://git@a.invalid/b',
  ...['posix', 'powershell', 'cmd'].map((shell) =>
    quoteCommand(['terraform', 'import', { prefix: '-var=password=', variable: 'TF_VAR_password' }], {
      environment: { TF_VAR_token: { prefix: '', variable: 'TF_VAR_token' } },
      shell,
    }),
  ),
])('leaves %s', (text) => {
  expect(knowing([]).mask(text)).toBe(text);
});

test('masks a short value as a word, and a common one only between quotes', () => {
  const secrets = knowing(['Qx7z', '4821', 'prod', '1', 'true', '{"pin":90210}']);
  expect(secrets.mask(`Qx7z, st-prod, 4821 and 90210; '1', \\"true\\"`)).toBe(
    `***, st-***, *** and ***; '***', \\"***\\"`,
  );
  const plain = `1 of 48210 products is true, at module.prod.azurerm_thing.a["1"], ${ID} and ${ID.split('/')[2]}`;
  expect(secrets.mask(plain)).toBe(plain);
});

test('a record keeps its commands, and what an undo reads', () => {
  const secrets = knowing(['state', 'Basic', 'azureuser']);
  secrets.spare('/home/azureuser/app');
  const change = {
    undo: ['terraform -chdir=/home/azureuser/app state rm a.b'],
    action: { sku: { name: 'Basic' } },
  };
  expect(secrets.maskAll({ ...change, summary: 'Basic, azureuser' }, NEVER_MASKED)).toEqual({
    ...change,
    summary: '***, ***',
  });
});

test('a plain word inside a sensitive JSON value is masked in prose, and not in a command', () => {
  const secrets = knowing([JSON.stringify({ user: 'terraform', role: 'primary', key: 'S3cret-key' })]);
  const commands = ['terraform import a.b["primary"] S3cret-key'];
  expect(secrets.maskAll({ commands, cause: 'terraform, primary' })).toEqual({
    commands: ['terraform import a.b["primary"] ***'],
    cause: '***, ***',
  });
});

test('a sensitive number is learned from variables, a plan and state', async () => {
  await loadHclParser();
  const root = directoryWith({
    'main.tf': 'variable "a" { sensitive = true }',
    'terraform.tfvars': 'a = { b = 918273645 }',
  });
  const plan = planOf(planned('create', 'a.b', { after: { pin: 4821 }, after_sensitive: { pin: true } }));
  const state = new State(JSON.stringify({ version: 4, outputs: { a: { value: 90210, sensitive: true } } }));
  expect(new Sources(invoke(`-chdir=${root}`, 'plan')).sensitiveValues()).toContain('918273645');
  expect([findSensitiveValues(plan), state.sensitiveValues()]).toEqual([['4821'], ['90210']]);
});

test.for([
  ['-from-module=git::https://tok@a.invalid/b?ref=v1', '-from-module=git::https://***@a.invalid/b?ref=v1'],
  ['https://me:a/b@c@a.invalid/b.zip?t=tok&depth=1', 'https://***@a.invalid/b.zip?t=***&depth=1'],
  ['-from-module=me:tok@a.invalid/b', '-from-module=***@a.invalid/b'],
  ['git@a.invalid:b/c?sshkey=tok', 'git@a.invalid:b/c?sshkey=***'],
  ['-target=a.b["user:me@a.invalid"]', '-target=a.b["user:me@a.invalid"]'],
])('the argument %s is recorded as %s', ([given, recorded]) => {
  expect(invoke('init', given).describe()).toEqual(['init', recorded]);
});
