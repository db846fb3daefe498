import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { listPlaybooks } from '../../playbooks/index.js';
import { ACTION_KINDS } from '../../src/actions/index.js';

const readLines = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((file) => file.endsWith('.ts'))
    .flatMap((file) => linesOf(join(folder, file)));
const linesOf = (file) =>
  readFileSync(file, 'utf8')
    .split('\n')
    .map((text) => ({ file, text }));

const LAUNCHER = ['main', 'slow-creates', 'declared-types'].flatMap((name) => linesOf(`src/cli/${name}.ts`));
const lines = [...readLines('src/engine'), ...LAUNCHER];

const findLines = (pattern) => lines.filter(({ text }) => new RegExp(pattern).test(text));
const quoted = (names) => `['"\`](?:${names.join('|')})['"\`]`;

test('the engine and the launcher name no playbook', () => {
  const ids = listPlaybooks([], []).map(({ id }) => id);
  expect(ids.length).toBeGreaterThan(0);
  expect(findLines(`(?<![\\w-])(?:${ids.join('|')})(?![\\w-])`)).toEqual([]);
});

test('they name no resource type', () => {
  expect(findLines(/azurerm_|azapi_|azuread_|Microsoft\./i)).toEqual([]);
});

test('they name no kind of action but wait', () => {
  const kinds = ACTION_KINDS.map(({ name }) => name).filter((name) => name !== 'wait');
  // Terraform has these words too, for what a plan does. They count only beside a `kind` or a `name`.
  const shared = ['forget', 'import'];
  const asKind = (names) => `\\b(?:kind|name)\\)?(?::| [!=]==) ${quoted(names)}`;
  expect(findLines(asKind(['wait']))).not.toEqual([]);
  expect(findLines(asKind(kinds))).toEqual([]);
  expect(findLines(quoted(kinds.filter((name) => !shared.includes(name))))).toEqual([]);
  expect(findLines(`actions/(?:${kinds.join('|')})\\.js`)).toEqual([]);
});

test('no two exported types have the same name', () => {
  const all = ['src', 'playbooks', 'diagnoses', 'knowledge'].flatMap(readLines);
  const names = all.flatMap(({ text }) => /^export (?:interface|type|class) (\w+)/.exec(text)?.[1] ?? []);
  expect(names).toContain('Step');
  expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
});
