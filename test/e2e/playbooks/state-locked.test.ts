import { expect } from 'vitest';
import { failure } from '../../azure-simulator/index.js';
import { ACCESS_KEY, BLOB_HOST } from '../../support/azurite-server.js';
import { useAzureBackend } from '../../support/azurite.js';
import { useHttpBackend } from '../../support/backend.js';
import { APPLY, applyWith, AUTO, exited, test, until } from '../../support/e2e.js';
import { TF } from '../../support/bed.js';
import { startInTerminal } from '../../support/pty.js';
import { data, provisioner } from '../../support/stacks.js';

async function lock(bed) {
  bed.write({ 'main.tf': 'resource "terraform_data" "a" {}\n' });
  const backend = await useHttpBackend(bed);
  backend.lock = JSON.stringify({
    ID: 'lock-1',
    Who: 'pipeline@agent',
    Operation: 'OperationTypeApply',
    Created: new Date(),
  });
  return backend;
}

/** A newer commit, which adds a database, holds the lock on the same state until the file `go` is there. */
async function holdWithNewerCommit(bed) {
  const wait = provisioner('touch ../work/started; until test -f ../work/go; do sleep 0.1; done');
  bed.write({ 'main.tf': data('app'), '../newer/main.tf': data('app') + data('database', wait) });
  await bed.arrange(APPLY);
  const holder = bed.spawn(bed.binary, ['-chdir=../newer', ...APPLY, '-state=../work/terraform.tfstate']);
  await until(() => bed.files().includes('started'));
  return holder;
}

test.for([[[]], [['-json']], [['-state=terraform.tfstate']]])(
  'an -auto-approve %j does not revert the apply whose lock it waited for',
  async ([flags], { bed }) => {
    const holder = await holdWithNewerCommit(bed);
    const waiter = bed.spawn(TF, [...APPLY, ...flags]);
    await until(() => waiter.output.stderr.includes('Waiting'));
    bed.write({ go: '' });
    exited(await holder.finished, 0);
    expect(exited(await waiter.finished, 1).stderr).toMatch(/has held it for .*, to apply[^]*from a newer commit/);
    expect(Object.keys(bed.state())).toContain('terraform_data.database');
  },
);

test('an -auto-approve goes on after a holder that wrote nothing, and prints its plan', async ({ bed }) => {
  const backend = await lock(bed);
  const { stdout } = exited(await applyWith(bed, APPLY, () => (backend.lock = undefined)), 0);
  expect([stdout, backend.addresses()]).toEqual([expect.stringContaining('a will be created'), ['terraform_data.a']]);
});

test('gives up with the unlock command, and never unlocks', async ({ bed }) => {
  const backend = await lock(bed);
  bed.write({ '.tf-heal.yaml': 'options:\n  state-locked: { wait: 100ms, patience: 1s }\n' });
  expect(exited(await bed.tf([...APPLY, '--heal=auto']), 1).stderr).toMatch(
    /gave up[^]*terraform -chdir=\S+ force-unlock lock-1/,
  );
  expect(backend.lock).toContain('lock-1');
});

test.for(['0s', '1s'])("does not wait on top of the user's own -lock-timeout=%s", async (timeout, { bed }) => {
  await lock(bed);
  const { stderr } = exited(await bed.tf([...APPLY, `-lock-timeout=${timeout}`]), 1);
  expect(stderr).toContain(`already waited your -lock-timeout of ${timeout}`);
  expect(stderr).not.toContain('Waiting');
});

const IMPATIENT = { '.tf-heal.yaml': 'options:\n  state-locked: { wait: 100ms, attempts: 2 }\n' };

test("never releases a live holder's lease unasked", async ({ bed }) => {
  const slow = provisioner('touch started; until test -f go; do sleep 0.1; done');
  bed.write({ 'main.tf': data('slow', slow), ...IMPATIENT });
  const backend = await useAzureBackend(bed);
  const holder = bed.spawn(bed.binary, APPLY);
  await until(() => bed.files().includes('started'));
  const { ID } = await backend.lock();

  const { stderr } = exited(await bed.tf([...AUTO, '--heal-allow=state-locked,state-locked:another-id']), 1);
  expect(stderr).toMatch(/has held it for .*, to apply[^]*last written .* ago/);
  expect(stderr).toContain(`,state-locked:${ID}`);
  exited(await bed.tf(['plan', '-out=p', '--heal=reviewed']), 1);
  expect(await backend.lock()).toMatchObject({ ID });
  bed.write({ go: '' });
  exited(await holder.finished, 0);
  expect(await backend.addresses()).toEqual(['terraform_data.slow']);
});

test("releases a dead holder's lock by its id, or on a yes, and applies the saved plan", async ({ bed }) => {
  bed.write({ 'main.tf': data('a'), ...IMPATIENT });
  const backend = await useAzureBackend(bed);
  const first = await backend.hold();
  exited(await bed.tf(['plan', '-out=p', '--heal=reviewed', `--heal-allow=state-locked:${first}`]), 0);
  expect(bed.journal()[0].review.repairs).toEqual([]);

  const second = await backend.hold();
  const terminal = startInTerminal(bed, ['apply', 'p']);
  await terminal.see('pipeline@agent has held it');
  await terminal.answer('[y/N]', 'y');
  exited(await terminal.finished, 0);
  expect([await backend.lock(), await backend.addresses()]).toEqual([undefined, ['terraform_data.a']]);
  expect(bed.journal().flatMap(({ changes }) => changes)).toMatchObject(
    [first, second].map((id) => ({ action: { kind: 'release-lock', id }, status: 'done' })),
  );
});

test.for([
  ["the account's key", false],
  ['Entra ID', true],
])('breaks a lease with no metadata by its name, signed in with %s', async ([, entra], { bed }) => {
  bed.write({ 'main.tf': data('a') });
  const backend = await useAzureBackend(bed, { entra });
  await backend.hold(null);
  const { stderr } = exited(await bed.tf([...AUTO, '-lock-timeout=1s']), 1);
  expect(stderr).toContain(`az storage blob lease break --account-name tfstate --container-name ${backend.container}`);
  const [flag] = /--heal-allow=state-locked:lease-\w+/.exec(stderr);

  // Whoever takes a lease after that stop is not the one that was named.
  await backend.breakLease();
  await backend.write(await backend.state());
  await backend.hold(null);
  const again = exited(await bed.tf([...AUTO, '-lock-timeout=1s', flag]), 1).stderr;
  expect(await backend.lock()).toEqual({});

  const [name] = /state-locked:lease-\w+/.exec(again.split(flag).at(-1));
  exited(await bed.tf([...APPLY, `--heal-allow=${name}`]), 0);
  expect([await backend.lock(), await backend.addresses()]).toEqual([undefined, ['terraform_data.a']]);
  expect(backend.proxy.refused).toEqual([]);
});

test("asks Azure for the account's key as the backend does, and prints the command where it cannot", async ({
  bed,
}) => {
  bed.write({ 'main.tf': data('a') });
  const backend = await useAzureBackend(bed);
  bed.write({ 'backend.tf': bed.read('backend.tf').replace('key =', 'resource_group_name = "rg-app"\nkey =') });
  await bed.arrange(['init', '-reconfigure']);
  delete bed.env.ARM_ACCESS_KEY;
  const keys = [{ keyName: 'key1', permissions: 'FULL', value: ACCESS_KEY }];
  const properties = { primaryEndpoints: { blob: `https://${BLOB_HOST}/` }, primaryLocation: 'westeurope' };
  bed.azure.intercept({ method: 'GET', path: /storageAccounts\/tfstate$/ }, () => ({
    status: 200,
    body: { kind: 'StorageV2', location: 'westeurope', properties },
  }));
  const lift = bed.azure.intercept({ by: 'tf', path: /listKeys$/ }, () => failure(403, 'AuthorizationFailed', 'No.'));
  bed.azure.intercept({ method: 'POST', path: /rg-app\/.*\/tfstate\/listKeys$/ }, () => ({
    status: 200,
    body: { keys },
  }));
  await backend.hold(null);
  const { stderr } = exited(await bed.tf([...AUTO, '-lock-timeout=1s']), 1);
  expect(stderr).toMatch(/az storage blob lease break .* --blob-name app.tfstate .* --auth-mode key/);
  expect(stderr).not.toContain('state-locked:');

  lift();
  const terminal = startInTerminal(bed, [...APPLY, '-lock-timeout=1s']);
  await terminal.answer('[y/N]', 'y');
  exited(await terminal.finished, 0);
  expect(await backend.addresses()).toEqual(['terraform_data.a']);
});
