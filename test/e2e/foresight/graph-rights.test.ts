import { expect } from 'vitest';
import { APPLY, exited, test } from '../../support/e2e.js';

const APPLICATIONS = 'resource "azuread_application_registration" "app" {\n count = 2\n display_name = "app"\n}\n';

test('warns once of a Graph permission that the token lacks, and not when it has one that is enough', async ({
  bed,
}) => {
  const { azure } = bed;
  bed.env.GO_AZURE_SDK_SKIP_POLLING_DELAY = 'true';
  bed.configure(APPLICATIONS);
  bed.install('azuread');
  const check = async (code) => exited(await bed.tf(['heal', 'check', '--json']), code).stdout;
  const gapsIn = (json) => JSON.parse(json).unchecked.filter(({ playbook }) => playbook === 'missing-permission');

  expect(gapsIn(await check(0))).toMatchObject([{ reason: expect.stringContaining('another identity will apply') }]);

  azure.caller.graphPermissions = ['Group.ReadWrite.All'];
  const warned = await check(2);
  expect(JSON.parse(warned).findings).toMatchObject([
    { verdict: 'warning', cause: expect.stringContaining('permission Application.ReadWrite.All.') },
  ]);
  expect([...azure.tokens.keys()].filter((token) => warned.includes(token.split('.')[1]))).toEqual([]);
  expect(azure.requests.filter(({ by, path }) => by === 'tf' && path.startsWith('/v1.0'))).toEqual([]);
  expect(exited(await bed.terraform(APPLY), 1).stderr).toContain('Authorization_RequestDenied');

  azure.managesApplications = true;
  expect(gapsIn(await check(0))).toEqual([]);
  exited(await bed.terraform(APPLY), 0);
});
