// Runs the manual's examples. docs/contributing/docs.md says how to write one.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { CACHE } from '../../scripts/tools.js';
import { ROOT } from '../support/bed.js';
import { exited, test, until } from '../support/e2e.js';
import { PAGES } from '../support/manual.js';
import { startInTerminal } from '../support/pty.js';
import { arrangeSample, SUBNET } from '../support/sample-project.js';
import { connector } from '../support/stacks.js';

const BLOCKS = PAGES.flatMap(({ path, blocks }) => blocks.map(({ lang, text }) => ({ path, lang, text })));
const startingWith = (pattern) => BLOCKS.filter(({ text }) => pattern.test(text));

/** The commands that build and test tf are those of package.json, which other tests run. */
const isForUsers = ({ path, text }) => !path.startsWith('docs/contributing/') && !text.startsWith('npm ');

/** GitLab's jobs, one after the other, with the pipeline's variables for tf. */
function toGitLabScript({ path, text }) {
  const { variables, plan, apply, '.tf': shared } = parse(text);
  const exports = Object.entries(variables).flatMap(([name, value]) =>
    name.startsWith('TF_') ? `export ${name}=${value}` : [],
  );
  const jobs = [plan, apply].flatMap(({ script }) => [`(${script.join(' && ')})`, ...shared.after_script]);
  return { path, text: [...exports, ...jobs].join('\n') };
}

const withoutComments = ({ path, text }) => [text.replace(/ +#.*/g, ''), path];
const SCRIPTS = new Map(
  [
    ...BLOCKS.filter(({ lang }) => lang === 'sh').filter(isForUsers),
    ...startingWith(/^# \.gitlab-ci\.yml\n/).map(toGitLabScript),
  ].map(withoutComments),
);

/** A script that allows the subnet's import, or that applies a reviewed plan of its own, must heal the sample. */
const mustHeal = (script) =>
  !/terragrunt|DENY/.test(script) &&
  (script.includes(`--heal-allow=already-exists:${SUBNET}`) || /^(?=[^]*reviewed)[^]*tf plan[^]*tf apply/.test(script));

/** An apply with neither a plan file nor -auto-approve asks, so it gets a terminal. */
async function runScript(bed, script) {
  const args = ['--norc', '-e', '-c', script];
  const cwd = bed.path(script.includes('terragrunt ') ? '../units' : '.');
  if (!/^tf apply(?: --heal\S*)*$/m.test(script)) return bed.spawn('/bin/bash', args, { cwd }).finished;
  bed.write({ 'more.tf': 'resource "terraform_data" "more" {}\n' });
  const terminal = startInTerminal(bed, args, {}, { program: '/bin/bash' });
  await until(() => /Enter a value:|\[y\/N/.test(terminal.text()));
  terminal.type(terminal.text().includes('[y/N') ? 'y\r' : 'yes\r');
  return terminal.finished;
}

const PARTS = [0, 1, 2];

test.for(PARTS)('each shell example succeeds in the sample project: part %i', async (part, { bed }) => {
  const { beforeHeal, afterHeal } = await arrangeSample(bed);
  const scripts = [...SCRIPTS].filter((_, index) => index % PARTS.length === part);
  expect(scripts.length).toBeGreaterThan(10);
  const failures = [];
  for (const [script, path] of scripts) {
    (mustHeal(script) ? beforeHeal : afterHeal)();
    const { code, stdout, stderr } = await runScript(bed, script);
    const isHealed = /Healed/.test(stdout + stderr) && SUBNET in bed.state();
    if (code !== 0 || (mustHeal(script) && !isHealed))
      failures.push(`${path}:\n${script}\nexit ${code}\n${stdout}${stderr}`);
  }
  expect(failures.join('\n\n')).toBe('');
});

const MODULES = startingWith(/^\/\/ (?:playbooks|diagnoses)\/[\w-]+\.mjs\n/).map(({ path, text }) => ({
  ...{ path, text },
  file: /\S+\.mjs/.exec(text)[0],
}));

function writeModules(bed) {
  const example = readFileSync(join(ROOT, 'examples/playbooks/locked-scope.mjs'), 'utf8');
  bed.write({ 'playbooks/locked-scope.mjs': example });
  for (const { file, text } of MODULES) bed.write({ [file]: text });
}

test('tf accepts each example of a settings file', async ({ bed }) => {
  writeModules(bed);
  const examples = startingWith(/^# \.tf-heal\.yaml\n/);
  expect(examples.map(({ path }) => path)).toContain('docs/reference/settings.md');
  for (const { path, text } of examples) {
    bed.write({ '.tf-heal.yaml': text });
    expect({ path, ...(await bed.tf(['heal', 'playbooks'])) }).toMatchObject({ path, code: 0, stderr: '' });
  }
});

test("each whole playbook and diagnosis loads, and knows its page's error", async ({ bed }) => {
  writeModules(bed);
  let recognised = 0;
  for (const { path, text, file } of MODULES) {
    const [, id] = /id: '([\w-]+)'/.exec(text);
    bed.write({ '.tf-heal.yaml': `${file.split('/')[0]}: [${file}]\n` });
    expect(exited(await bed.tf(['heal', 'explain', id]), 0).stdout).toContain('It comes from your settings file');
    const input = startingWith(/^Error: /).find((block) => block.path === path)?.text;
    if (!input) continue;
    expect(exited(await bed.tf(['heal', 'explain'], { input }), 0).stdout).toContain(`[${id}]`);
    recognised++;
  }
  expect(recognised).toBeGreaterThan(1);
});

test("the example of a playbook that checks a plan finds the group's tag", async ({ bed }) => {
  writeModules(bed);
  bed.configure(connector('app'));
  bed.write({ '.tf-heal.yaml': 'playbooks: [playbooks/frozen-group.mjs]\n' });
  bed.azure.resource(bed.azure.group).tags = { freeze: 'yes' };
  expect(exited(await bed.tf(['heal', 'check']), 2).stdout).toContain('rg-app is frozen.');
});

test('each command of tf that the manual names exists, with its options', async ({ bed }) => {
  const help = async (...words) => exited(await bed.tf(['heal', ...words, '--help']), 0).stdout;
  const commands = (await help()).split('Commands:')[1].match(/(?<=^ {2})[a-z][\w-]+/gm);
  const options = {};
  for (const name of commands.filter((one) => one !== 'help')) options[name] = (await help(name)).match(/--[\w-]+/g);
  const mentions = PAGES.flatMap(({ path, code }) =>
    code.flatMap((line) => {
      const [, name, rest] = /(?:^|\btf |-- )heal ([a-z][\w-]*)([^#]*)/.exec(line) ?? [];
      return name ? { path, line, name, named: rest.match(/--(?!heal)[a-z][\w-]*/g) ?? [] } : [];
    }),
  );
  expect(
    mentions.filter(({ name, named }) => !options[name] || named.some((one) => !options[name].includes(one))),
  ).toEqual([]);
  const inReference = mentions.filter(({ path }) => path === 'docs/reference/commands.md').map(({ name }) => name);
  expect(Object.keys(options).filter((name) => !inReference.includes(name))).toEqual([]);
});

test("the README's picture is recorded from a heal", async ({ bed }) => {
  const tsx = join(ROOT, 'node_modules/tsx/dist/cli.mjs');
  const options = { cwd: ROOT, env: { TF_HEAL_TOOLS: CACHE } };
  exited(
    await bed.spawn(process.execPath, [tsx, 'scripts/demo-picture.js', bed.path('demo.svg')], options).finished,
    0,
  );
  const picture = bed.read('demo.svg');
  for (const words of ['Make this repair?', 'Healed, in 2 attempts', 'Wrote main.tf']) expect(picture).toContain(words);
  expect(picture).not.toContain('tf-heal-bed-');
});
