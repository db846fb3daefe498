import { truncateSync } from 'node:fs';
import { expect } from 'vitest';
import { exited, test } from '../support/e2e.js';
import { DIALECTS, GROUP, printError } from '../support/logs.js';
import { pageAt } from '../support/manual.js';
import { arrangeScenario } from '../support/scenarios.js';

test("explains the real provider's error from a file or stdin, with no terraform and no Azure", async ({ bed }) => {
  const { fix } = await arrangeScenario(bed, 'already-exists');
  const { stdout, stderr } = await bed.terraform(['apply', '-auto-approve']);
  bed.write({ 'apply.log': Buffer.from(`\uFEFF${stdout}${stderr}`, 'utf16le') });
  bed.azure.requests.length = 0;
  const env = { TF_HEAL_BINARY: 'none' };

  const [[, address]] = fix;
  expect(JSON.parse(exited(await bed.tf(['heal', 'explain', 'apply.log', '--json'], { env }), 0).stdout)).toMatchObject(
    {
      schema: 1,
      errors: [{ address, code: null, summary: expect.stringContaining('already exists') }],
      findings: [{ playbook: 'already-exists', address }],
    },
  );
  expect(exited(await bed.tf(['heal', 'explain', '-'], { env, input: stderr }), 0).stdout).toContain(
    `terraform ${fix[0].join(' ')}`,
  );
  expect(bed.azure.requests).toEqual([]);
});

test('leaves out a command whose id may have been cut, and says so', async ({ bed }) => {
  const input = printError('azapi_resource.a', 'Resource already exists', {
    detail: `a resource with the ID\n"${GROUP}/providers/Microsoft.Insights/metricAlerts/High\nload" already exists - to be managed via Terraform`,
  });
  const { stdout, stderr } = exited(await bed.tf(['heal', 'explain'], { input }), 0);
  expect(stdout).toContain('already-exists');
  expect(stdout).not.toContain('terraform import');
  expect(stderr).toContain('A command is left out');
});

test.for([1, 60])('reads the error after 50 MB on %i lines, in a heap of 200 MB', async (lines, { bed }) => {
  const error = printError('azurerm_subnet.a', DIALECTS.sdk(429, 'TooManyRequests', 'No.'));
  bed.write({ 'long.log': `Error: ${`${'a b\x1b[0m '.repeat((50 * 2 ** 20) / 8 / lines)}\n`.repeat(lines)}${error}` });
  const env = { NODE_OPTIONS: '--max-old-space-size=200' };
  expect(exited(await bed.tf(['heal', 'explain', 'long.log'], { env }), 0).stdout).toContain('throttled');
});

test("prints the manual's page for an id or an error code, with no terraform", async ({ bed }) => {
  const explain = async (...args) =>
    exited(await bed.tf(['heal', 'explain', ...args], { env: { TF_HEAL_BINARY: 'none' } }), 0).stdout;
  expect(await explain('not-permitted')).toMatch(/^tf: not-permitted \[stop code\]\n[^]+\nWhat to do\n/);
  expect(await explain('quota')).toMatch(/^tf: quota \[diagnosis\]\n/);
  expect(await explain('RoleAssignmentExists')).toContain('tf: role-assignment-exists [playbook]');
  expect(await explain('status 429')).toContain('tf: throttled [playbook]');
  const pageOf = (kind, folder) => ({
    ...{ kind, id: 'state-not-saved' },
    markdown: pageAt(`docs/${folder}/state-not-saved.md`).text,
  });
  expect(JSON.parse(await explain('state-not-saved', '--json'))).toEqual({
    schema: 1,
    pages: [pageOf('stop', 'stops'), pageOf('playbook', 'playbooks')],
  });
  expect(exited(await bed.tf(['heal', 'explain', 'not-permited']), 1).stderr).toContain('nearest id is not-permitted.');

  bed.write({ 'quota/main.tf': '', refused: '' });
  expect(await explain('quota')).toContain('[diagnosis]');
  expect(await explain('refused')).toContain('no terraform error');
});

test("prints what a team's own playbook declares, as text", async ({ bed }) => {
  const declared = {
    id: 'own',
    title: 'A *b* <c> & [d](e) https://a.b/c_d_e',
    permissions: ['F/*/read'],
    lastingFix: 'G\x1b[2J `h`.',
  };
  bed.write({
    '.tf-heal.yaml': 'playbooks: [own.mjs]\n',
    'own.mjs': `export default { ...${JSON.stringify(declared)}, recognise() {}, investigate: () => [] };`,
  });
  const { stdout } = exited(await bed.tf(['heal', 'explain', 'own']), 0);
  for (const words of [declared.title, 'F/*/read', 'G [2J `h`.']) expect(stdout).toContain(words);
});

test('exits 0 on any log that it could read, and 1 with the cause on any other', async ({ bed }) => {
  bed.write({ empty: '', binary: Buffer.alloc(100, 1), huge: '' });
  truncateSync(bed.path('huge'), 257 * 2 ** 20);
  expect(exited(await bed.tf(['heal', 'explain', 'empty']), 0).stdout).toContain('no terraform error');
  for (const [file, cause] of Object.entries({
    missing: 'no such file',
    '.': 'a directory',
    binary: 'binary',
    huge: '256 MB',
    ['x'.repeat(300)]: 'no such file',
  })) {
    expect(exited(await bed.tf(['heal', 'explain', file]), 1).stderr).toContain(cause);
  }
});
