import { expect } from 'vitest';
import { APPLY, exited, requireCleanPlan, test } from '../support/e2e.js';
import { assignment } from '../support/stacks.js';

const PRINCIPAL = 'azuread_service_principal.app';
const principalOf = (client, body = '') =>
  `resource "azuread_service_principal" "app" {\n client_id = ${client}\n${body}\n}\n`;

function configure(bed, main) {
  bed.azure.managesApplications = true;
  bed.configure(main);
  bed.install('azuread');
}

test('heals a new application, its service principal and a role for it, through a replication lag', async ({ bed }) => {
  const { azure } = bed;
  const made = () => azure.directory.filter(({ displayName }) => displayName === 'app');
  azure.intercept({ method: 'POST', path: /servicePrincipals$/ }, (_, proceed) => {
    proceed();
    made().at(-1).armSeesAt = Infinity;
  });
  azure.intercept({ by: 'tf', path: /directoryObjects/ }, () => void (made().at(-1).armSeesAt = 0));
  configure(
    bed,
    'resource "azuread_application" "app" {\n display_name = "app"\n}\n' +
      principalOf('azuread_application.app.client_id') +
      // Long enough for the pause that the provider makes after it has created an assignment.
      assignment(bed, 'reader', `${PRINCIPAL}.object_id`, 'timeouts {\n create = "28s"\n }'),
  );
  const { stderr } = exited(await bed.tf(APPLY), 0);
  expect(stderr).toContain(`This run created it, with ${PRINCIPAL}`);
  expect(made().map(({ type }) => type)).toEqual(['application', 'servicePrincipal']);
  expect(azure.assignments).toMatchObject([{ principalId: made()[1].id }]);
  await requireCleanPlan(bed);
});

test('imports a service principal by the id that the importer wants, unless that would overwrite it', async ({
  bed,
}) => {
  const existing = bed.azure.addPrincipal({ properties: { notes: 'Of another team' } });
  const allow = [...APPLY, '--heal-allow=already-exists'];
  const writes = () => bed.azure.requests.filter(({ method, path }) => method !== 'GET' && path.includes('Principals'));
  configure(bed, principalOf(`"${existing.appId}"`));
  expect(exited(await bed.tf(allow), 1).stderr).toContain('importing it would overwrite its notes');
  expect([bed.state(), writes()]).toEqual([{}, []]);

  configure(bed, principalOf(`"${existing.appId}"`, 'notes = "Of another team"'));
  exited(await bed.tf(allow), 0);
  expect(bed.state()[PRINCIPAL].id).toBe(`/servicePrincipals/${existing.id}`);
  await requireCleanPlan(bed);

  exited(await bed.tf(['heal', 'undo', '--yes', bed.journal().at(-1).id]), 0);
  expect(bed.state()).toEqual({});
});
