import { expect } from 'vitest';
import { APPLY, applyWith, exited, requireCleanPlan, test } from '../support/e2e.js';
import { startInTerminal } from '../support/pty.js';
import { data, flaky } from '../support/stacks.js';

const BINARIES = ['terraform', 'terraform-1.5', 'tofu'];
const LAST = 'depends_on = [terraform_data.flaky]';
const idOf = (bed, name) => bed.state()[`terraform_data.${name}`]?.id;

test.for(BINARIES)('recovers variables and targets from a stale plan, on %s', async (binary, { startBed }) => {
  const bed = await startBed({ binary });
  const variables =
    'variable "secret" { sensitive = true }\nvariable "shape" { type = object({ list = list(string) }) }\nvariable "huge" { type = number }\n';
  flaky(
    bed,
    variables + data('last', `${LAST}\ninput = [var.secret, var.shape, tostring(var.huge)]`) + data('untargeted'),
  );
  const values = ['-var=secret=hunter2-$${x}', '-var=shape={list=["a"]}', '-var=huge=12345678901234567890123'];
  await bed.arrange(['plan', '-out=p', '-target=terraform_data.last', ...values]);
  const { stderr } = exited(await bed.tf(['apply', '--heal-report=report.json', 'p']), 0);
  expect(bed.state()['terraform_data.last'].input.value).toEqual([
    'hunter2-$${x}',
    { list: ['a'] },
    '12345678901234567890123',
  ]);
  expect(idOf(bed, 'untargeted')).toBeUndefined();
  expect(stderr + bed.read('report.json')).not.toContain('hunter2');
  expect(bed.files('../tmp')).toEqual([]);
});

test.for(['', 'default = null', 'default = "unused"'])(
  'passes on again an ephemeral variable with %j',
  async (fallback, { startBed }) => {
    for (const last of ['p', '-auto-approve', '--heal-preflight']) {
      const bed = await startBed();
      const use = 'provisioner "local-exec" {\ncommand = "echo ${coalesce(var.token, "lost")} > used"\n}';
      flaky(bed, `variable "token" {\nephemeral = true\n${fallback}\n}\n${data('last', `${LAST}\n${use}`)}`);
      await bed.arrange(['plan', '-out=p', '-var=token=first-token']);
      exited(await bed.tf([...APPLY, '-var=token=second-token', last]), 0);
      expect(bed.read('used')).toBe('second-token\n');
    }
  },
);

test("on OpenTofu, keeps a plan's exclusions, and a module source that is a variable", async ({ startBed }) => {
  const bed = await startBed({ binary: 'tofu' });
  flaky(bed, `variable "m" {}\nmodule "m" { source = "./\${var.m}" }\n${data('excluded')}${data('last', LAST)}`);
  bed.write({ 'mod/main.tf': '' });
  await bed.arrange(['init', '-var=m=mod']);
  await bed.arrange(['plan', '-out=p', '-var=m=mod', '-exclude=terraform_data.excluded']);
  exited(await bed.tf(['apply', '-var=m=mod', 'p']), 0);
  expect(Object.keys(bed.state())).toEqual(['terraform_data.flaky', 'terraform_data.last']);
});

test('stops when another workspace is selected during a wait', async ({ bed }) => {
  flaky(bed, '', { wait: '3s' });
  const result = await applyWith(bed, APPLY, () => bed.arrange(['workspace', 'new', 'production']));
  expect(exited(result, 1).stderr).toContain('Another workspace was selected');
});

test('never reports a heal over a failed action', async ({ bed }) => {
  const machine = `${bed.azure.group}/providers/Microsoft.Compute/virtualMachines/vm`;
  const action = `action "azurerm_virtual_machine_power" "a" {\nconfig {\nvirtual_machine_id = "${machine}"\npower_action = "restart"\n}\n}\n`;
  flaky(
    bed,
    action +
      data(
        'trigger',
        'lifecycle {\naction_trigger {\nevents = [after_create]\nactions = [action.azurerm_virtual_machine_power.a]\n}\n}',
      ),
  );
  bed.configure(bed.read('main.tf'));
  expect(exited(await bed.tf(APPLY), 1).stderr).toContain('An action failed');
});

test.for(BINARIES)('stays a destroy when it plans again, on %s', async (binary, { startBed }) => {
  const bed = await startBed({ binary });
  flaky(bed, data('last', LAST));
  bed.write({ 'main.tf': bed.read('main.tf').replace('command =', 'when = destroy\ncommand =') });
  await bed.arrange(['apply', '-auto-approve']);
  await bed.arrange(['plan', '-destroy', '-out=p']);
  exited(await bed.tf(['apply', 'p']), 0);
  expect(bed.state()).toEqual({});
});

test('takes a plan that was stale before the run as final, with preflight too', async ({ bed }) => {
  flaky(bed, data('other'));
  await bed.arrange(['plan', '-out=p']);
  await bed.arrange(['apply', '-auto-approve', '-target=terraform_data.other']);
  for (const flag of ['--heal=auto', '--heal-preflight'])
    expect(exited(await bed.tf(['apply', flag, 'p']), 1).stderr).toMatch(/plan is stale/);
  expect(idOf(bed, 'flaky')).toBeUndefined();
});

test.for([[['apply', 'p']], [APPLY]])(
  'stops when another writer changes state between attempts of %j',
  async ([args], { bed }) => {
    flaky(bed, data('first') + data('last', LAST), { wait: '3s' });
    await bed.arrange(['plan', '-out=p']);
    const result = await applyWith(bed, args, () => bed.arrange(['state', 'rm', 'terraform_data.first']));
    expect(exited(result, 1).stderr).toContain('Somebody else wrote the state');
    expect(idOf(bed, 'last')).toBeUndefined();
  },
);

test('stops when the configuration is edited during a wait under -auto-approve', async ({ bed }) => {
  flaky(bed, '', { wait: '3s' });
  const result = await applyWith(bed, APPLY, () => bed.write({ 'more.tf': data('smuggled') }));
  expect(exited(result, 1).stderr).toContain('more.tf differs');
  expect(idOf(bed, 'smuggled')).toBeUndefined();
});

test.for(['saved', 'automatic'])('does each requested replacement exactly once: %s', async (kind, { bed }) => {
  const resources = (last) =>
    data('early') +
    data('late', last) +
    data('triggered', `${last}\nlifecycle {\nreplace_triggered_by = [terraform_data.early]\n}`);
  bed.write({ 'main.tf': resources('') });
  await bed.arrange(['apply', '-auto-approve']);
  const before = bed.state();
  const log = 'provisioner "local-exec" {\ncommand = "echo made >> early"\n}';
  flaky(
    bed,
    resources(`${LAST}\nlifecycle {\ncreate_before_destroy = true\n}`)
      .replace(/\}\nlifecycle \{\nreplace/, 'replace')
      .replace('"early" {\n', `"early" {\n${log}`),
    { after: 'terraform_data.early' },
  );
  const replace = ['-replace=terraform_data.early', '-replace=terraform_data.late'];
  await bed.arrange(['plan', '-out=p', ...replace]);
  exited(await bed.tf(kind === 'saved' ? ['apply', 'p'] : [...APPLY, ...replace]), 0);
  for (const name of ['early', 'late', 'triggered'])
    expect(idOf(bed, name)).not.toBe(before[`terraform_data.${name}`].id);
  expect(bed.read('early')).toBe('made\n');
  await requireCleanPlan(bed);
});

test('stops when a requested replacement would be lost', async ({ bed }) => {
  bed.write({ 'main.tf': data('late') });
  await bed.arrange(['apply', '-auto-approve']);
  flaky(bed, data('late', `${LAST}\nlifecycle {\ncreate_before_destroy = true\n}`));
  await bed.arrange(['plan', '-out=p', '-replace=terraform_data.late']);
  const dropsReplace = `#!/bin/sh\nfor word; do shift; case "$word" in -replace=*) ;; *) set -- "$@" "$word";; esac; done\nexec "${bed.binary}" "$@"\n`;
  bed.write({ '../bin/forgetful': dropsReplace }, 0o755);
  const { stderr } = exited(await bed.tf(['apply', 'p'], { env: { TF_HEAL_BINARY: 'forgetful' } }), 1);
  expect(stderr).toContain('terraform_data.late was to be replaced, and no longer would be');
});

test.for([[['apply', 'p']], [APPLY]])(
  'does not repeat a replacement from timestamp() under %j',
  async ([args], { bed }) => {
    const stamp = data('stamp', 'triggers_replace = timestamp()');
    bed.write({ 'main.tf': stamp });
    await bed.arrange(['apply', '-auto-approve']);
    flaky(bed, stamp, { after: 'terraform_data.stamp' });
    await bed.arrange(['plan', '-out=p']);
    const { stdout } = exited(await bed.tf(args), 0);
    expect(stdout.match(/terraform_data\.stamp: Creating/g)).toHaveLength(1);
    expect(Object.keys(bed.state())).toContain('terraform_data.flaky');
  },
);

test('at a terminal, asks once for what remains, and for typed variables again', async ({ bed }) => {
  flaky(bed, `variable "typed" {}\n${data('last', `${LAST}\ninput = var.typed`)}`, { failures: 2 });
  const terminal = startInTerminal(bed, ['apply']);
  await terminal.answer('Enter a value:', 'mine');
  await terminal.answer('Enter a value:', 'yes');
  await terminal.see('asks for them again');
  await terminal.answer('Enter a value:', 'mine');
  await terminal.answer('Apply this plan?', 'y');
  expect(exited(await terminal.finished, 0).stdout).toContain('Healed, in 3 attempts');
  expect(bed.state()['terraform_data.last'].input.value).toBe('mine');
});

test('never turns a piped yes into approval of a second plan', async ({ bed }) => {
  flaky(bed, data('last', LAST));
  expect(exited(await bed.tf(['apply', '--heal=auto'], { input: 'yes\nyes\n' }), 1).stderr).toContain(
    'no terminal at which to approve',
  );
  expect(idOf(bed, 'last')).toBeUndefined();
});

test('asks for a plan that changes only outputs', async ({ bed }) => {
  bed.write({ 'main.tf': 'output "o" { value = 1 }\n' });
  expect(exited(await bed.tf(['apply', '--heal-preflight'], { input: 'no\n' }), 1).stderr).toContain('no terminal');
  expect(bed.files()).not.toContain('terraform.tfstate');
});

test('keeps a triggered replacement that only a retry had planned', async ({ bed }) => {
  const late = (more) =>
    data(
      'late',
      `${more}\nlifecycle {\ncreate_before_destroy = true\nreplace_triggered_by = [terraform_data.trigger]\n}`,
    );
  bed.write({ 'main.tf': data('trigger') + late('') });
  await bed.arrange(['apply', '-auto-approve']);
  const before = idOf(bed, 'late');
  flaky(bed, data('trigger', 'input = file("later")') + late(LAST), { after: 'terraform_data.trigger' });
  bed.write({ '.tf-heal.yaml': `${bed.read('.tf-heal.yaml')}  - { pattern: no file exists, wait: 2s }\n` });
  exited(await applyWith(bed, APPLY, () => bed.write({ later: 'new' })), 0);
  expect(idOf(bed, 'late')).not.toBe(before);
});
