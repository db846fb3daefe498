import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { diffChars } from 'diff';
import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { tool } from '../../../scripts/tools.js';
import { readSource } from '../../../src/hcl/blocks.js';
import { loadHclParser } from '../../../src/hcl/parser.js';
import { openPatcher, SUBSCRIPTION } from '../../support/patcher.js';
import { directoryWith } from '../../support/scratch.js';

beforeAll(loadHclParser);

const SEED = 14;
const address = 'azurerm_thing.target';
const words = fc.constantFrom(
  'é😀',
  '}',
  '{',
  ']',
  'resource \\"azurerm_thing\\" \\"target\\" {',
  '日本語',
  'depends_on = [',
  '# no',
  'a',
);
const comment = words.chain((text) => fc.constantFrom(`# ${text}`, `// ${text}`, `/* ${text} */`, `/*\n${text}\n*/`));
const heredoc = words.chain((text) =>
  fc.constantFrom(`<<EOT\n${text}\n}\n\nEOT`, `<<-EOT\n    ${text} \${var.x}\n  EOT`),
);
const value = fc.oneof(
  words.map((text) => `"${text}"`),
  heredoc,
  fc.constantFrom('[\n1, # one\n]', '{ a = "}" }', '1e3'),
);
const fillers = (prefix) =>
  fc
    .array(
      fc.oneof(
        comment,
        fc.constant(''),
        value.map((text) => `NAME = ${text}`),
        fc.constant('inner {\nx = 1\n}'),
      ),
      { maxLength: 4 },
    )
    .map((lines) => lines.map((line, index) => `${line.replace('NAME', prefix + index)}\n`).join(''));
const list = fc.constantFrom(
  '[]',
  '[a.b]',
  '[a.b,]',
  '[\na.b\n]',
  '[\na.b, # ]\n# [\n]',
  '[\na.b /* , */\n]',
  '[a.b,\nc.d]',
  '[\n]',
);
const maybe = (arbitrary) => fc.oneof(fc.constant(''), arbitrary);
const lifecycle = fc.oneof(
  fc.constantFrom('lifecycle {}\n', 'lifecycle { prevent_destroy = true }\n', 'lifecycle { # }\n}\n'),
  list.map((text) => `lifecycle {\nignore_changes = ${text}\n}\n`),
);
const json = fc.constantFrom(
  'jsonencode({\na = { value = "é" }, # c\n})',
  '<<EOT\n{"a": "😀"}\nEOT',
  'var.json',
  'file("a.json")',
);

const files = fc
  .tuple(
    fillers('a'),
    fillers('b'),
    fillers('c'),
    maybe(list.map((text) => `depends_on = ${text}\n`)),
    maybe(lifecycle),
    json,
    maybe(comment),
  )
  .map(
    ([before, top, bottom, dependsOn, life, parameters, last]) =>
      `locals {\n${before.replaceAll(/inner \{\nx = 1\n\}/g, '')}who = a.b.client_id\n}\n\nresource "azurerm_thing" "target" {\n${top}name = "né"\nresource_group_name = var.group\n` +
      `principal_id = local.who\n${parameters.startsWith('<<') ? '\n' : ''}values = ${parameters}\n\n${dependsOn}${life}${bottom}}${last && ` ${last}`}`,
  );
const manners = fc.record({
  lineEnd: fc.constantFrom('\n', '\r\n'),
  bom: fc.constantFrom('', '\ufeff'),
  end: fc.constantFrom('', '\n', '\n\n'),
});

const id = `/subscriptions/${SUBSCRIPTION}/resourceGroups/rg/providers/A.B/things/né`;
const edits = fc.shuffledSubarray(
  [
    { kind: 'set-argument', address, argument: 'principal_type', value: 'a "${b}"\n' },
    { kind: 'depend-on', address, on: 'x.y' },
    { kind: 'ignore-changes', address, path: ['tags', 'cost centre'] },
    {
      kind: 'add-json-members',
      address,
      argument: 'values',
      id,
      members: { 'é b': { value: [1, {}] }, longer: { value: null } },
    },
    { kind: 'replace-reference', address, argument: 'principal_id', attribute: 'client_id_2' },
  ],
  { minLength: 1 },
);

const fmt = (directory, ...flags) =>
  spawnSync(tool('terraform'), ['fmt', '-no-color', ...flags], {
    cwd: directory,
    encoding: 'utf8',
    env: { CHECKPOINT_DISABLE: '1' },
  });
const named = (texts) => Object.fromEntries(texts.map((text, index) => [`case${index}.tf`, text]));

test('an edit leaves every other byte alone, parses, is made once, and its diff applies', async () => {
  const results = [];
  const property = fc.asyncProperty(files, manners, edits, async (text, { lineEnd, bom, end }, chosen) => {
    const before = bom + (text + end).replaceAll('\n', lineEnd);
    const { root, patcher, saved, add } = openPatcher({ 'main.tf': before });
    const draft = await add(chosen);
    const [{ after }] = draft.changes;
    // Only a block on one line loses anything: the spaces inside its braces.
    const lost = diffChars(before, after).filter(({ removed }) => removed);
    expect(lost.map((part) => part.value).join('')).toMatch(before.includes('lifecycle { prevent') ? /^ {0,2}$/ : /^$/);
    expect(after.startsWith(`${bom}locals`)).toBe(true);
    expect(after.replaceAll(lineEnd, '')).not.toMatch(/[\r\n]/);
    expect(readSource('main.tf', after).hasError).toBe(false);
    expect((await add(chosen, draft)).changes[0].after).toBe(after);

    execFileSync('git', ['apply', '--whitespace=nowarn'], { cwd: root, input: patcher.toDiff(draft, saved).text });
    expect(readFileSync(join(root, 'main.tf'), 'utf8')).toBe(after);
    results.push(after);
  });
  await fc.assert(property, { seed: SEED, numRuns: 120 });
  expect(fmt(directoryWith(named(results)), '-write=false').stderr).toBe('');
});

test('a file that terraform has formatted stays formatted', async () => {
  const cases = fc.sample(fc.tuple(files, edits), { seed: SEED, numRuns: 120 });
  const directory = directoryWith(named(cases.map(([text]) => `${text}\n`)));
  expect(fmt(directory).stderr).toBe('');
  for (const [index, [, chosen]] of cases.entries()) {
    const path = join(directory, `case${index}.tf`);
    writeFileSync(path, (await openPatcher({ 'main.tf': readFileSync(path, 'utf8') }).edit(...chosen))['main.tf']);
  }
  const readAll = () => cases.map((_, index) => readFileSync(join(directory, `case${index}.tf`), 'utf8'));
  const edited = readAll();
  expect(fmt(directory).stderr).toBe('');
  for (const [index, formatted] of readAll().entries()) expect(edited[index]).toBe(formatted);
});
