import { expect } from 'vitest';
import { failure } from '../../azure-simulator/index.js';
import { providerBlock } from '../../support/bed.js';
import { APPLY, AUTO, exited, test } from '../../support/e2e.js';
import { startInTerminal } from '../../support/pty.js';
import { expireEligibilities, granted, teamMember } from '../../support/stacks.js';

test('leaves state alone in safe and dry-run, on a 403 or a licence error, and when Azure has the schedule', async ({
  bed,
}) => {
  const [principalId] = await expireEligibilities(bed);
  const before = bed.read('terraform.tfstate');
  expect(exited(await bed.tf(APPLY), 1).stderr).toContain(`-chdir=${bed.directory} state rm '${teamMember('p0')}'`);
  exited(await bed.tf([...APPLY, '--heal=dry-run', '--heal-allow=pim-orphaned']), 1);
  const schedule = { properties: { ...bed.azure.schedules[0], principalId } };
  for (const [reply, words] of [
    [failure(403, 'AuthorizationFailed', 'No.'), '403 AuthorizationFailed'],
    [failure(400, 'AadPremiumLicenseRequired', 'No licence.'), 'AadPremiumLicenseRequired'],
    [{ status: 200, body: {} }, 'without a list'],
    [{ status: 200, body: { value: [schedule] } }, 'Azure still has this assignment'],
  ]) {
    const lift = bed.azure.intercept({ by: 'tf', path: /Schedules$/ }, () => reply);
    expect(exited(await bed.tf(AUTO), 1).stderr).toContain(words);
    lift();
  }
  expect(bed.read('terraform.tfstate')).toBe(before);
});

test('under plan, edits state on an allow, and neither on auto nor without the lock', async ({ bed }) => {
  await expireEligibilities(bed);
  exited(await bed.tf(['plan', '--heal=auto']), 1);
  exited(await bed.tf(['plan', '-lock=false', '--heal-allow=pim-orphaned']), 1);
  expect(Object.keys(bed.state())).toHaveLength(3);
  exited(await bed.tf(['plan', '-detailed-exitcode', '--heal-allow=pim-orphaned']), 2);
  expect(Object.keys(bed.state())).toEqual([teamMember('p2')]);
  expect(bed.azure.writes()).toEqual([]);

  exited(await bed.tf(['heal', 'undo', '--yes']), 0);
  expect(Object.keys(bed.state())).toHaveLength(3);
});

test('restores state and stops when the removal would replace a dependant', async ({ bed }) => {
  await expireEligibilities(bed, {
    more: `resource "terraform_data" "user" {\n triggers_replace = ${teamMember('p0')}.id\n}\n`,
  });
  const before = bed.state();
  expect(exited(await bed.tf(AUTO), 1).stderr).toContain(
    'terraform_data.user would be replaced only because of the repair',
  );
  expect(bed.state()).toEqual(before);
  expect(bed.azure.writes()).toEqual([]);
});

test('heals a destroy', async ({ bed }) => {
  await expireEligibilities(bed);
  bed.azure.schedules[0].startDateTime = '2025-01-01T00:00:00Z';
  const { stderr } = exited(await bed.tf(['destroy', '-auto-approve', '--heal=auto']), 0);
  expect(stderr).not.toContain('granted again');
  expect([bed.state(), bed.azure.schedules]).toEqual([{}, []]);
});

/** Moves the secret to where the provider can read it and tf cannot. */
function hideCredential(bed) {
  bed.write({ secret: bed.env.ARM_CLIENT_SECRET });
  bed.configure(bed.read('main.tf'), providerBlock('client_secret = trimspace(file("secret"))'));
  delete bed.env.ARM_CLIENT_SECRET;
}

test('with no credential, forgets nothing that would not be made again', async ({ bed }) => {
  // The provider fails to see a schedule that Azure still has.
  bed.azure.intercept({ path: /^\/live-schedules$/ }, () => ({ status: 200, body: [] }));
  await expireEligibilities(bed, { count: 1, expired: 0 });
  hideCredential(bed);
  const [main, before] = [bed.read('main.tf'), bed.read('terraform.tfstate')];
  for (const [args, configuration] of [
    [['destroy', '-auto-approve', '-no-color', '--heal=auto'], main],
    [[...AUTO, '-destroy=1'], main],
    [AUTO, ''],
    [AUTO, main.replace('each.value', `"${bed.azure.addPrincipal({ type: 'user' }).id}"`)],
  ]) {
    bed.write({ 'main.tf': configuration });
    expect(exited(await bed.tf(args), 1).stderr).toContain("tf does not rely on the provider's error alone");
    expect(bed.read('terraform.tfstate')).toBe(before);
  }
});

test("takes the provider's word when az is not installed, and not when az fails", async ({ bed }) => {
  const gone = await expireEligibilities(bed, { count: 1, expired: 1 });
  hideCredential(bed);
  delete bed.env.ARM_USE_CLI;
  bed.write({ '../broken/az': '#!/bin/sh\necho "az: python: not found" >&2\nexit 1\n' }, 0o755);
  const env = { PATH: `${bed.env.PATH}:${bed.path('../broken')}` };
  expect(exited(await bed.tf(AUTO, { env }), 1).stderr).toContain('Azure could not be asked');
  expect(bed.journal().flatMap(({ changes }) => changes)).toEqual([]);

  expect(exited(await bed.tf(AUTO), 0).stderr).toContain('the Azure CLI is not installed');
  expect(granted(bed)).toEqual(gone);
});

test('at a terminal, Ctrl-C at the second question puts the entries back', async ({ bed }) => {
  await expireEligibilities(bed);
  const before = bed.state();
  const terminal = startInTerminal(bed, ['apply']);
  await terminal.answer('Make these 2 repairs? [y/N]', 'yes');
  await terminal.see('Apply this plan?');
  expect(Object.keys(bed.state())).toHaveLength(1);
  terminal.type('\x03');
  expect(exited(await terminal.finished, 1).stdout).toContain('The run was interrupted');
  expect(bed.state()).toEqual(before);
});

test('at a terminal there is no choice among repairs that every plan needs', async ({ bed }) => {
  await expireEligibilities(bed);
  const terminal = startInTerminal(bed, ['plan']);
  await terminal.answer('Make these 2 repairs? [y/N] ', 'c');
  expect(exited(await terminal.finished, 1).stdout).toContain('You declined the repairs.');
  expect(bed.journal()[0].changes).toEqual([]);
});
