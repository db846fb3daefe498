// What tf must leave alone after a killed apply, and what it says of it.
import { expect } from 'vitest';
import { failure, ok } from '../azure-simulator/replies.js';
import { useAzureBackend } from '../support/azurite.js';
import { APPLY, exited, test } from '../support/e2e.js';
import { changeAfter, injectFault } from '../support/faults.js';
import { startInTerminal } from '../support/pty.js';
import { listInstances, paste, readManual, shortenLockWait } from '../support/recovery.js';
import { connector, connectorId, data } from '../support/stacks.js';
import { stopApply } from '../support/stopped-apply.js';

const HOUR = 3_600_000;
const addressOf = (name) => `azurerm_databricks_access_connector.${name}`;
const after = (name) => `depends_on = [${addressOf(name)}]`;
const listNames = async (backend) => (await listInstances(backend)).map(({ address }) => address.split('.')[1]).sort();
const findingOn = (bed, name) =>
  bed
    .journal()
    .at(-1)
    .findings.findLast(({ address }) => address === addressOf(name));

/** Kills an apply while it creates these blocks. `more` has what it never began. */
async function kill(bed, blocks, more = '') {
  bed.configure(blocks.join('') + more);
  const backend = await useAzureBackend(bed);
  await stopApply(bed, { isInFlight: () => true, count: blocks.length });
  shortenLockWait(bed);
  return { backend, lock: await backend.lock() };
}

const applyUnderAuto = (bed, lock) => paste(bed, readManual('In a pipeline with no review')[1], { LOCK_ID: lock.ID });

test("auto adopts the killed apply's own, waits for one that is being created, and skips a stranger's and a failed one", async ({
  bed,
}) => {
  const { azure } = bed;
  const rest = connector('rest', after('slow')) + connector('behind', after('theirs'));
  const { backend, lock } = await kill(
    bed,
    ['own', 'slow', 'theirs', 'failed'].map((name) => connector(name)),
    rest,
  );
  const setState = (name, state) => (azure.resource(connectorId(bed, name)).properties.provisioningState = state);
  azure.history.made(connectorId(bed, 'theirs'), { by: 'pat@payments.example' });
  setState('failed', 'Failed');
  setState('slow', 'Creating');
  changeAfter(bed, 2, { method: 'GET', by: 'tf', path: /\/slow$/ }, () => setState('slow', 'Succeeded'));

  const { stderr } = exited(await applyUnderAuto(bed, lock), 1);
  expect([await backend.lock(), await listNames(backend)]).toEqual([undefined, ['own', 'rest', 'slow']]);
  expect(azure.writes()).toEqual([`PUT ${connectorId(bed, 'rest')}`]);
  expect(['own', 'slow', 'theirs'].map((name) => findingOn(bed, name).ownership)).toMatchObject([
    { owner: 'stopped-apply' },
    { owner: 'stopped-apply' },
    { owner: 'other', maker: 'pat@payments.example' },
  ]);
  expect(stderr).toMatch(/slow is Creating[^]*Waiting/);
  for (const words of ['Created by pat@payments.example', 'another name', 'Azure has it as Failed'])
    expect(stderr).toContain(words);
});

test('auto leaves what is older than the lock, was written later by another, or has no history to read', async ({
  bed,
}) => {
  const { azure } = bed;
  const logs = {
    unlogged: ok({ value: [] }),
    forbidden: failure(403, 'AuthorizationFailed', 'The client may not read the log.'),
  };
  const inOwnGroup = Object.keys(logs).map((name) => {
    azure.ensureGroup(`${azure.subscription}/resourceGroups/rg-${name}`);
    injectFault(
      bed,
      { path: /\/eventtypes\// },
      ({ query }) => query.get('$filter').includes(`rg-${name}`) && logs[name],
    );
    return connector(name).replace('rg-app', `rg-${name}`);
  });
  const { backend, lock } = await kill(bed, [
    ...['own', 'older', 'rewritten'].map((name) => connector(name)),
    ...inOwnGroup,
  ]);
  azure.history.made(connectorId(bed, 'older'), { at: Date.parse(lock.Created) - HOUR });
  azure.history.wrote(connectorId(bed, 'rewritten'), { by: 'pat@payments.example' });

  exited(await applyUnderAuto(bed, lock), 1);
  expect([await listNames(backend), azure.writes()]).toEqual([['own'], []]);
  const reasons = {
    older: 'before the lock was taken',
    rewritten: 'Changed by pat@payments.example',
    unlogged: 'the activity log does not show its creation',
    forbidden: 'the activity log answered 403',
  };
  for (const [name, words] of Object.entries(reasons))
    expect(findingOn(bed, name).ownership).toMatchObject({ owner: 'unknown', summary: expect.stringContaining(words) });
});

test('a lock that changes hands between the look and the release is left alone', async ({ bed }) => {
  const { backend, lock } = await kill(bed, [connector('own')]);
  const terminal = startInTerminal(bed, ['apply']);
  await terminal.see(`Release the state lock ${lock.ID}`);
  await terminal.see('[y/N');
  await backend.breakLease();
  const ID = await backend.hold({ Who: 'colleague@laptop' });
  terminal.type('y\r');

  expect(exited(await terminal.finished, 1).stdout).toMatch(/released nothing[^]*most likely alive/);
  expect(await backend.lock()).toMatchObject({ ID, Who: 'colleague@laptop' });
  expect([await listNames(backend), bed.azure.writes()]).toEqual([[], []]);
});

test('the question shows the tags that the code lacks, and a no advises another name', async ({ bed }) => {
  bed.configure(connector('app'));
  bed.azure.addResource(connectorId(bed, 'app'), { tags: { owner: 'payments-team' } });
  const terminal = startInTerminal(bed, APPLY);
  await terminal.see('owner=payments-team');
  await terminal.answer('[y/N', 'n');

  const advice = exited(await terminal.finished, 1).stdout.split('[y/N')[1];
  expect(advice).toMatch(/Next .* another name/);
  expect(advice).not.toMatch(/import it once|import it, into this state|--heal-allow/);
  expect([bed.state(), bed.azure.writes()]).toEqual([{}, []]);
});

test('a lost password and a resource under a lost name are reported, and nothing is deleted', async ({ bed }) => {
  const { azure } = bed;
  const application = azure.addPrincipal({ type: 'application' }).id;
  azure.managesApplications = true;
  azure.addResource(`${azure.group}/providers/Microsoft.Automation/automationAccounts/robots`);
  // The id of a terraform_data is drawn as a random_id is.
  const named = connector('named').replace('name = "named"', 'name = "app-${terraform_data.suffix.id}"');
  bed.configure(`${data('suffix')}${named}
resource "azuread_application_password" "robot" {
  application_id = "/applications/${application}"
}
resource "azurerm_automation_credential" "robot" {
  name = "robot"
  resource_group_name = "rg-app"
  automation_account_name = "robots"
  username = "robot"
  password = azuread_application_password.robot.value
}`);
  bed.install('azuread');
  const backend = await useAzureBackend(bed);
  const made = await stopApply(bed, { isInFlight: () => true, count: 2 });
  const before = structuredClone(made.map((id) => azure.resource(id)));

  const { stderr } = exited(await applyUnderAuto(bed, await backend.lock()), 1);
  expect(stderr).toContain(`This identity created ${made.find((id) => id.includes('/app-'))} in the six hours`);
  expect(stderr).toMatch(/password comes from azuread_application_password.robot.* an import does not bring that back/);
  expect(made.map((id) => azure.resource(id))).toEqual(before);
  expect(azure.requests.filter(({ method, path }) => method === 'DELETE' || path.endsWith('/removePassword'))).toEqual(
    [],
  );
});
