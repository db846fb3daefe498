import { expect } from 'vitest';
import { APPLY, exited, test } from '../support/e2e.js';
import { startInTerminal } from '../support/pty.js';
import { connector, connectorId } from '../support/stacks.js';

const TYPE = 'azurerm_databricks_access_connector';
const UNDO = ['heal', 'undo', '--yes'];
const LONG_AGO = { systemData: { createdAt: '2024-01-01T00:00:00Z' } };

async function heal(bed, bodies, options) {
  bed.configure(
    Object.keys(bodies)
      .map((name) => connector(name))
      .join(''),
  );
  for (const [name, body] of Object.entries(bodies)) bed.azure.addResource(connectorId(bed, name), body);
  exited(await bed.tf([...APPLY, '--heal-allow=already-exists'], options), 0);
}

const move = (name) =>
  `${connector(name).replace(`"${name}" {`, `"${name}_moved" {`)}moved {\n from = ${TYPE}.${name}\n to = ${TYPE}.${name}_moved\n}\n`;

test("edits nothing without a yes, and names the run's workspace where another is selected", async ({ bed }) => {
  bed.write({ 'terraform.tfstate.d/dev/.keep': '' });
  await heal(bed, { c: {} });
  const dev = { TF_WORKSPACE: 'dev' };
  const before = bed.read('terraform.tfstate');
  const unasked = await bed.tf(['heal', 'undo'], { input: 'yes\n' });
  expect(bed.read('terraform.tfstate')).toBe(before);
  expect(exited(unasked, 1).stderr).toMatch(/Workspace +default[^]*To do +Remove[^]*heal undo \S+ --yes/);

  const [{ id }] = bed.journal();
  expect(exited(await bed.tf(UNDO, { env: dev }), 1).stderr).toContain(`name it: ${id}`);

  for (const [reply, code, left] of [
    ['n', 1, 1],
    ['y', 0, 0],
  ]) {
    const terminal = startInTerminal(bed, ['heal', 'undo', id], dev);
    await terminal.see('default, which the run changed, and not the selected one, dev');
    await terminal.answer('Undo it?', reply);
    exited(await terminal.finished, code);
    expect(Object.keys(bed.state())).toHaveLength(left);
  }
});

test('follows a moved object, and leaves one that a later apply made or may have', async ({ bed }) => {
  await heal(bed, { old: LONG_AGO, remade: LONG_AGO, undated: {} });
  bed.write({ 'main.tf': move('old') + connector('remade') + move('undated') });
  await bed.arrange([...APPLY, `-replace=${TYPE}.remade`]);

  const result = await bed.tf(UNDO);
  expect(Object.keys(bed.state())).toEqual([`${TYPE}.remade`, `${TYPE}.undated_moved`]);
  const { stderr } = exited(result, 1);
  expect(stderr).toMatch(/Not all of it[^]*Done +Remove \S+old_moved .*moved from \S+old\)/);
  expect(stderr).toMatch(/No need +Remove \S+remade .*a newer one[^]*Left +Remove \S+undated_moved .*does not say/);
  expect(
    bed
      .journal()[0]
      .changes.map(({ action, status }) => `${action.address} ${status}`)
      .sort(),
  ).toEqual(['old undone', 'remade superseded', 'undated done'].map((line) => `${TYPE}.${line}`));

  exited(await bed.spawn('sh', ['-c', stderr.trimEnd().split('\n').at(-1)], { cwd: bed.root }).finished, 0);
  expect(exited(await bed.tf(UNDO), 0).stderr).toMatch(/Nothing was undone[^]*state does not have it/);
  expect(Object.keys(bed.state())).toEqual([`${TYPE}.remade`]);
});
