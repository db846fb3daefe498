import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { takeFlags } from '../../src/cli/settings/flags.js';
import { resolveSettings } from '../../src/cli/settings/resolve.js';
import { toJsonSchemas } from '../../src/cli/schemas.js';
import { readLog } from '../../src/errors/read.js';
import { GROUP, printError, SUBSCRIPTION } from '../support/logs.js';
import { directoryWith } from '../support/scratch.js';

const settingsOf = (text, argv = [], env = {}) =>
  resolveSettings(takeFlags(argv, env).given, directoryWith({ '.tf-heal.yaml': text }));

test('takes only its own flags out of the arguments', () => {
  expect(takeFlags(['--heal=auto', 'apply', '-var', 'a=--heal=x', '--healthy', '--heal-preflight'], {})).toMatchObject({
    args: ['apply', '-var', 'a=--heal=x', '--healthy'],
    given: { mode: 'auto', preflight: true },
  });
});

test('a flag beats a variable, which beats the file, and denials add up', async () => {
  const file = 'budget: 1m\nattempts: 2\nmode: dry-run\ndeny: [throttled]\n';
  const env = { TF_HEAL_BUDGET: '2m', TF_HEAL_ATTEMPTS: '3', TF_HEAL_DENY: 'pim-exists' };
  expect(await settingsOf(file, ['--heal-budget=3m', '--heal-deny=state-locked'], env)).toMatchObject({
    budget: 180_000,
    attempts: 3,
    mode: 'dry-run',
    deny: ['throttled', 'pim-exists', 'state-locked'],
  });
});

test.for(['', '# nothing\n', '\uFEFFdeny:\r\n', '---\n'])('%j sets nothing', async (text) => {
  expect(await settingsOf(text)).toMatchObject({ budget: 1_200_000, deny: [] });
});

test.for([
  ['budget: 1m\nbugdet: 2m', ':2: bugdet: "bugdet" is not a setting; the nearest is "budget"'],
  ['mode: auto', ':1: mode: a settings file cannot allow that'],
  ['\nallow: [pim-exists]', ':2: allow: a settings file cannot allow that'],
  ['deny: ["throttled:a.b@live/prod"]', ':1: deny[0]: a settings file takes no @UNIT'],
  ['mode: saef', 'the nearest is "safe"'],
  ['budget: 20', ':1: budget: expected a time'],
  [
    'deny:\n  - throttled\n  - pim-orphan',
    ':3: deny[1]: "pim-orphan" is not a playbook; the nearest is "pim-orphaned"',
  ],
  [
    'options:\n  throttled:\n    wiat: 1s',
    ':3: options.throttled.wiat: "wiat" is not an option of throttled; the nearest is "wait"',
  ],
  ['options:\n  rbac-propagation: { recent: soon }', 'expected a value like 30m'],
  [
    'retry:\n  - code: A\n    atempts: 2',
    ':3: retry[0].atempts: "atempts" is not a setting; the nearest is "attempts"',
  ],
  ['retry:\n  - wait: 1s', 'a rule needs a code or a pattern'],
  ['retry:\n  - pattern: "("', ':2: retry[0].pattern: Invalid regular expression'],
  ['retry:\n  - { name: throttled, code: A }', 'the id "throttled" is taken'],
  ['scopes:', ':1: scopes: expected a list of Azure ids'],
  ['scopes: [rg-app]', 'expected an Azure id'],
  ['playbooks: [gone.mjs]', ':1: playbooks[0]: cannot load gone.mjs'],
  ['a: 1\na: 2', ':2: not valid YAML: Map keys must be unique'],
  ['- a', 'expected settings'],
])('%j is refused', async ([text, words]) => {
  await expect(settingsOf(text)).rejects.toThrow(words);
});

test("a nearer file cannot lift a denial or widen the scopes, and Terragrunt's cache is passed over", async () => {
  const root = directoryWith({
    '.git/HEAD': '',
    '.tf-heal.yaml': `deny: [throttled]\nbudget: 1m\nscopes: [${GROUP}]`,
    'unit/.tf-heal.yaml': `deny: []\nbudget: 2m\nscopes: [${SUBSCRIPTION}]`,
    'unit/.terragrunt-cache/a/.tf-heal.yaml': 'budget: 9m',
  });
  expect(await resolveSettings({ origins: {} }, join(root, 'unit/.terragrunt-cache/a'))).toMatchObject({
    deny: ['throttled'],
    budget: 120_000,
    scopes: [GROUP],
  });
});

const OTHER_GROUP = `${GROUP}-other`;

test.for([
  [GROUP, undefined, undefined, [GROUP]],
  [GROUP, undefined, SUBSCRIPTION, [GROUP]],
  [GROUP, SUBSCRIPTION, undefined, [GROUP]],
  [SUBSCRIPTION, undefined, GROUP, [GROUP]],
  [`${GROUP}, ${OTHER_GROUP}`, OTHER_GROUP, SUBSCRIPTION, [OTHER_GROUP]],
  [`${SUBSCRIPTION.toUpperCase()}//`, undefined, `${GROUP.toUpperCase()}/`, [`${GROUP.toUpperCase()}/`]],
  [GROUP, undefined, OTHER_GROUP, []],
  [GROUP, OTHER_GROUP, SUBSCRIPTION, []],
  ['none', GROUP, GROUP, []],
])('TF_HEAL_SCOPES=%s, with the flag %s and the file %s, leaves %j', async ([variable, flag, file, scopes]) => {
  const argv = flag ? [`--heal-scopes=${flag}`] : [];
  const settings = await settingsOf(file ? `scopes: [${file}]` : '', argv, { TF_HEAL_SCOPES: variable });
  expect(settings.scopes).toEqual(scopes);
  expect(settings.origins.scopes.replace(/ and \S*\.yaml$/, ' and file').split(' and ')).toEqual(
    ['TF_HEAL_SCOPES', flag && '--heal-scopes', file && 'file'].filter(Boolean),
  );
});

test.for([
  ...['', ' ', ',', '/', 'rg-app', '/subscriptions/', '/providers', `${GROUP},none`, `${GROUP}*`, '$(scopes)'],
  ...[`${SUBSCRIPTION}/resourceGroups/`, `${SUBSCRIPTION}/resourceGroups/$GROUP`, '${{ vars.SCOPES }}'],
])('TF_HEAL_SCOPES=%j is refused', (text) => {
  expect(() => takeFlags([], { TF_HEAL_SCOPES: text })).toThrow(/^TF_HEAL_SCOPES (?:is .*Azure ids|.*not expanded)/);
});

test('outside a repository, a file further up is not read', async () => {
  const root = directoryWith({ '.tf-heal.yaml': 'budget: 1m', 'stack/main.tf': '' });
  expect((await resolveSettings({ origins: {} }, join(root, 'stack'))).budget).toBe(1_200_000);
});

test("retry rules match other clouds' codes and Terragrunt's patterns", async () => {
  const { retryRules } = await settingsOf(
    'retry:\n  - { code: InvalidGroup.NotFound, resource_type: aws_instance }\n  - pattern: "(?s).*Error: creating.*timeout.*"',
  );
  const matches = (address, summary) =>
    retryRules.map((rule) => Boolean(rule.recognise(readLog(printError(address, summary))[0])));
  expect(matches('aws_instance.a', 'api error InvalidGroup.NotFound: no group')).toEqual([true, false]);
  expect(matches('aws_subnet.a', 'creating: InvalidGroup.NotFound:\ntimeout')).toEqual([false, true]);
});

test('the published schemas are those of the code', () => {
  for (const [name, schema] of Object.entries(toJsonSchemas()))
    expect(JSON.parse(readFileSync(`schemas/${name}`, 'utf8'))).toEqual(schema);
});

test.for([
  [['apply', '-heal-alow=x'], {}, '--heal-alow is not a flag of tf'],
  [['--heal-allow=$(allowed)'], {}, '--heal-allow holds $(allowed), a pipeline variable that was not expanded'],
  [[], { TF_HEAL_REPORT: '$(Build.Staging)/report.json' }, 'TF_HEAL_REPORT holds $(Build.Staging)'],
  [[], { TF_HEAL_DIR: '${{ env.DIR }}' }, 'TF_HEAL_DIR holds ${{ env.DIR }}'],
])('%j with %j is a mistake', ([argv, env, words]) => {
  expect(() => takeFlags(argv, env)).toThrow(words);
});

test('the key in an address may look like a pipeline variable', () => {
  const entry = 'already-exists:a.b["$(x)"]';
  expect(takeFlags([`--heal-allow=${entry}`], {}).given.allow).toEqual([entry]);
});

test("off runs none of the team's code, whichever ids are allowed or denied", async () => {
  const root = directoryWith({ '.tf-heal.yaml': 'playbooks: [own.mjs]\n', 'own.mjs': 'throw new Error("It ran.");' });
  const given = { allow: ['own'], deny: ['quota'], origins: {} };
  await expect(resolveSettings(given, root)).rejects.toThrow('It ran.');
  expect(await resolveSettings({ ...given, mode: 'off' }, root)).toMatchObject({ mode: 'off', ownPlaybooks: [] });
});

test('the applying identity comes from the file or from a variable, and must be an object id', async () => {
  const [filed, given] = ['0a0a0a0a', '0b0b0b0b'].map((start) => `${start}-1111-4222-8333-444444444444`);
  const file = `apply_identity: ${filed}\n`;
  expect(await settingsOf(file)).toMatchObject({
    applyIdentity: filed,
    origins: { applyIdentity: expect.stringContaining('.tf-heal.yaml') },
  });
  expect((await settingsOf(file, [], { TF_HEAL_APPLY_IDENTITY: `${given}\r` })).applyIdentity).toBe(given);
  expect(() => takeFlags(['--heal-apply-identity=pipeline'], {})).toThrow('expected the object id of an identity');
});
