import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { expect } from 'vitest';
import { clientCertificate } from '../azure-simulator/certificates.js';
import { issueToken } from '../azure-simulator/login.js';
import { providerBlock } from '../support/bed.js';
import { AUTO, exited, test } from '../support/e2e.js';
import { arrangeScenario } from '../support/scenarios.js';
import { connector, hurry } from '../support/stacks.js';

const inFile = (bed, text) => (bed.write({ '../credential': text }), bed.path('../credential'));

const METHODS = {
  'a certificate, ahead of a secret'(bed) {
    const { pfx, pem } = clientCertificate('pfx-password');
    bed.azure.caller.certificate = pem;
    return [
      'certificate',
      {
        ARM_CLIENT_CERTIFICATE_PATH: inFile(bed, pfx),
        ARM_CLIENT_CERTIFICATE_PASSWORD: 'pfx-password',
        ARM_CLIENT_SECRET: bed.azure.caller.secret,
      },
    ];
  },
  'a secret in a file': (bed) => [
    'secret',
    { ARM_CLIENT_SECRET_FILE_PATH: inFile(bed, `${bed.azure.caller.secret}\n`) },
  ],
  'an OIDC token': ({ azure }) => ['oidc', { ARM_USE_OIDC: 'true', ARM_OIDC_TOKEN: azure.addFederatedToken('oidc') }],
  'AKS workload identity': (bed) => [
    'aks',
    {
      ARM_USE_AKS_WORKLOAD_IDENTITY: 'true',
      AZURE_FEDERATED_TOKEN_FILE: inFile(bed, bed.azure.addFederatedToken('aks')),
      AZURE_CLIENT_ID: bed.azure.caller.clientId,
      AZURE_TENANT_ID: bed.azure.tenant,
      ARM_CLIENT_ID: undefined,
      ARM_TENANT_ID: undefined,
    },
  ],
  'GitHub OIDC': ({ azure }) => [
    'github',
    {
      ARM_USE_OIDC: 'true',
      ACTIONS_ID_TOKEN_REQUEST_URL: `${azure.url}/github/oidc`,
      ACTIONS_ID_TOKEN_REQUEST_TOKEN: azure.runnerToken,
    },
  ],
  'Azure Pipelines OIDC': ({ azure }) => [
    'pipelines',
    {
      ARM_USE_OIDC: 'true',
      SYSTEM_OIDCREQUESTURI: `${azure.url}/pipelines/oidc`,
      SYSTEM_ACCESSTOKEN: azure.runnerToken,
      ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID: 'connection',
    },
  ],
  'a managed identity on loopback': ({ azure }) => [
    'managed-identity',
    { ARM_USE_MSI: 'true', ARM_MSI_ENDPOINT: `${azure.url}/metadata/identity/oauth2/token` },
  ],
  'the Azure CLI'(bed) {
    const { azure } = bed;
    const account = {
      id: azure.subscriptionId,
      tenantId: azure.tenant,
      user: { name: 'pipeline', type: 'user' },
      isDefault: true,
    };
    const token = {
      accessToken: issueToken(azure, azure.caller, 'cli').access_token,
      expiresOn: '2099-01-01 00:00:00.000000',
      expires_on: 4070908800,
      tokenType: 'Bearer',
    };
    const answers = {
      'version*': { 'azure-cli': '2.70.0' },
      '"account show"*': account,
      '"account list"*': [account],
      '"account get-access-token"*': token,
    };
    const cases = Object.entries(answers).map(([pattern, json]) => `${pattern}) echo '${JSON.stringify(json)}';;`);
    bed.write({ '../bin/az': `#!/bin/sh\ncase "$*" in\n${cases.join('\n')}\nesac\n` }, 0o755);
    return ['cli', { ARM_USE_CLI: undefined, ARM_CLIENT_ID: undefined }];
  },
};

test.for(Object.keys(METHODS))('heals with %s', async (name, { bed }) => {
  const scenario = await arrangeScenario(bed, 'provider-not-registered');
  const [method, env] = METHODS[name](bed);
  const { stderr } = exited(await bed.tf(AUTO, { env: { ARM_CLIENT_SECRET: undefined, ...env } }), 0);
  expect(bed.azure.writes('tf')).toEqual(scenario.writes());
  expect(new Set(bed.azure.requests.filter(({ client }) => client).map(({ signIn }) => signIn))).toEqual(
    new Set([method]),
  );
  for (const secret of [...bed.azure.tokens.keys(), ...bed.azure.federatedTokens.keys(), bed.azure.caller.secret]) {
    expect(stderr + JSON.stringify(bed.journal())).not.toContain(secret);
  }
});

test('repairs each of two subscriptions as its own alias, within the allowed scopes only', async ({ bed }) => {
  const { azure } = bed;
  const other = `/subscriptions/${crypto.randomUUID()}`;
  const client = azure.addClient({ only: other });
  azure.caller.only = azure.subscription;
  azure.ensureGroup(`${other}/resourceGroups/rg-app`);
  for (const subscription of [azure.subscription, other]) azure.unregister('Microsoft.Databricks', subscription);
  const alias = providerBlock(
    `alias = "other"\nsubscription_id = "${other.split('/')[2]}"\nclient_id = "${client.clientId}"\nclient_secret = var.secret`,
  );
  bed.configure(
    `variable "secret" {}\n${connector('here')}${connector('there', 'provider = azurerm.other')}`,
    providerBlock() + alias,
  );
  const env = { TF_VAR_secret: client.secret };

  bed.write({ '.tf-heal.yaml': `scopes: [${azure.subscription}]\n` });
  expect(exited(await bed.tf(AUTO, { env }), 1).stderr).toContain(`${other} is outside the scopes`);
  expect(azure.writes('tf')).toEqual([`POST ${azure.subscription}/providers/Microsoft.Databricks/register`]);

  bed.write({ '.tf-heal.yaml': '' });
  const { stderr } = exited(await bed.tf(AUTO, { env }), 0);
  const registrations = azure.requests
    .filter(({ path }) => path.endsWith('/register'))
    .map((request) => [request.path.split('/providers')[0], request.client]);
  expect(new Map(registrations)).toEqual(
    new Map([
      [azure.subscription, azure.caller],
      [other, client],
    ]),
  );
  expect(stderr).not.toContain(client.secret);
});

test('signs in as a provider block that picks its values out of maps, objects and locals', async ({ bed }) => {
  const { azure } = bed;
  const id = crypto.randomUUID();
  const other = `/subscriptions/${id}`;
  const client = azure.addClient({ only: other });
  azure.caller.only = azure.subscription;
  azure.ensureGroup(`${other}/resourceGroups/rg-app`);
  azure.unregister('Microsoft.Databricks', other);
  const declarations = `
variable "subscription_ids" { type = map(string) }
variable "account" {
  type = object({ secret = string, client = optional(string, "${client.clientId}") })
}
locals {
  accounts = { management = var.account, unused = lower("X") }
}
`;
  const settings = `subscription_id = try(var.subscription_ids["connectivity"], var.subscription_ids["management"])
client_id = try(local.accounts["management"].client, "${azure.caller.clientId}")
client_secret = var.account.secret`;
  bed.configure(declarations + connector('app'), providerBlock(settings));
  const env = {
    TF_VAR_subscription_ids: `{ management = "${id}" }`,
    TF_VAR_account: `{ secret = "${client.secret}" }`,
  };

  const { stderr } = exited(await bed.tf(AUTO, { env }), 0);
  const registrations = azure.requests.filter(({ path }) => path.endsWith('/register'));
  expect(registrations.map((request) => [request.path.split('/providers')[0], request.client])).toEqual([
    [other, client],
  ]);
  expect(stderr).not.toContain(client.secret);
});

test("writes nothing unattended when it cannot resolve the provider block's credentials", async ({ bed }) => {
  bed.azure.unregister('Microsoft.Databricks');
  bed.configure(connector('app'), providerBlock(`client_id = lower("${bed.azure.caller.clientId}")`));
  const { stderr } = exited(await bed.tf([...AUTO, '--heal-allow=provider-not-registered']), 1);
  expect(stderr).toMatch(/az provider register[^]*cannot tell which identity the provider block signs in as/);
  expect(bed.azure.writes('tf')).toEqual([]);
});

test('doctor says plainly that a fixed OIDC token has expired', async ({ bed }) => {
  const env = {
    ARM_CLIENT_SECRET: undefined,
    ARM_USE_OIDC: 'true',
    ARM_OIDC_TOKEN: bed.azure.addFederatedToken('oidc', { expired: true }),
  };
  expect(exited(await bed.tf(['heal', 'doctor'], { env }), 1).stdout).toContain('the OIDC token has expired');
});

test('doctor names the identity, the missing permissions, each origin and another tf, through a proxy', async ({
  bed,
}) => {
  const tunnels = [];
  const proxy = createServer().on('connect', (request, socket) => {
    tunnels.push(request.url);
    const upstream = connect(Number(bed.azure.host.split(':')[1]), '127.0.0.1', () =>
      socket.write('HTTP/1.1 200 OK\r\n\r\n'),
    );
    socket
      .on('error', () => {})
      .pipe(upstream.on('error', () => {}))
      .pipe(socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  bed.onStop(() => proxy.close());
  bed.azure.permissions = [
    { actions: ['*'], notActions: ['Microsoft.Authorization/*/Delete', 'Microsoft.Authorization/*/Write'] },
  ];
  bed.write({ '.tf-heal.yaml': 'budget: 5m\n' });
  bed.write({ '../bin/tf': '#!/bin/sh\n' }, 0o755);
  const env = { HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}`, TF_HEAL: 'auto' };
  const { stdout } = exited(await bed.tf(['heal', 'doctor'], { env }), 0);
  for (const words of [
    'Another tf comes first',
    'mode: auto (TF_HEAL)',
    `budget: 5m (${bed.path('.tf-heal.yaml')})`,
    `client ${bed.azure.caller.clientId}`,
    'managed-app-role-exists lacks Microsoft.Authorization/roleAssignments/delete',
  ]) {
    expect(stdout).toContain(words);
  }
  expect(new Set(tunnels)).toEqual(new Set([bed.azure.host]));
});

test('says plainly that a fixed OIDC token expired during a wait', async ({ bed }) => {
  const token = bed.azure.addFederatedToken('oidc');
  bed.azure.intercept({ method: 'PUT' }, () => void (bed.azure.federatedTokens.get(token).expired = true));
  await arrangeScenario(bed, 'operation-in-progress');
  hurry(bed, 'operation-in-progress');
  const env = { ARM_CLIENT_SECRET: undefined, ARM_USE_OIDC: 'true', ARM_OIDC_TOKEN: token };
  expect(exited(await bed.tf(AUTO, { env }), 1).stderr).toContain('Stopped. The OIDC token has expired');
});
