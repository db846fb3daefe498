// Stands in for the Azure CLI: each command that a stop prints becomes the requests that the CLI sends for it.
import { request } from 'node:https';
import { text } from 'node:stream/consumers';
import { parseArgs } from 'node:util';
import { loopbackCertificates } from '../azure-simulator/certificates.js';
import { issueToken } from '../azure-simulator/login.js';
import { ACCOUNT } from '../support/azurite-server.js';
import { until } from '../support/e2e.js';

const SCRIPT = `#!/usr/bin/env node
fetch(\`https://\${process.env.ARM_METADATA_HOSTNAME}/az\`, {
  method: 'POST',
  body: JSON.stringify({ args: process.argv.slice(2) }),
}).then(async (reply) => {
  console.error(await reply.text());
  process.exitCode = reply.ok ? 0 : 1;
});
`;

/** Every flag of a command is required, so that none rests on the defaults of whoever pastes it. */
const COMMANDS = {
  'role assignment delete': {
    flags: ['ids'],
    run: ({ ids }, { send }) => send('DELETE', `${ids}?api-version=2022-04-01`),
  },
  'provider register': {
    flags: ['namespace', 'subscription', 'wait'],
    async run({ namespace, subscription }, { send }) {
      const path = `/subscriptions/${subscription}/providers/${namespace}`;
      await send('POST', `${path}/register?api-version=2022-09-01`);
      await until(async () => (await send('GET', `${path}?api-version=2022-09-01`)).registrationState === 'Registered');
    },
  },
  'keyvault recover': {
    flags: ['name', 'subscription', 'location'],
    async run({ name, subscription, location }, { send, azure }) {
      const deleted = `/subscriptions/${subscription}/providers/Microsoft.KeyVault/locations/${location}/deletedVaults/${name}`;
      const { vaultId } = (await send('GET', `${deleted}?api-version=2023-07-01`)).properties;
      const properties = { tenantId: azure.tenant, sku: { family: 'A', name: 'standard' }, createMode: 'recover' };
      await send('PUT', `${vaultId}?api-version=2023-07-01`, { location, properties });
    },
  },
  'storage blob lease break': {
    flags: ['account-name', 'container-name', 'blob-name', 'lease-break-period', 'auth-mode', 'subscription'],
    async run(flags, { backend }) {
      const blob = [flags['account-name'], flags['container-name'], flags['blob-name']].join('/');
      if (blob !== [ACCOUNT, backend.container, backend.key].join('/')) throw new Error(`There is no blob ${blob}`);
      if (!['key', 'login'].includes(flags['auth-mode'])) throw new Error('--auth-mode is key or login');
      await backend.breakLease(flags['lease-break-period']);
    },
  },
};

/** Puts `az` on the bed's PATH, signed in as the pipeline is. It refuses any other command or flag. */
export function installAz(bed, backend) {
  const { azure } = bed;
  bed.write({ '../bin/az': SCRIPT }, 0o755);
  azure.intercept({ method: 'POST', path: /^\/az$/ }, ({ body }) =>
    runAz(body.args, { azure, backend, send: (...what) => sendToArm(azure, ...what) }).then(
      () => ({ status: 200 }),
      ({ message }) => ({ status: 400, body: message }),
    ),
  );
}

async function runAz(args, tools) {
  const words = args.slice(
    0,
    args.findIndex((word) => word.startsWith('-')),
  );
  const command = COMMANDS[words.join(' ')];
  if (!command) throw new Error(`The stand-in does not know az ${args.join(' ')}`);
  const options = command.flags.map((name) => [name, { type: name === 'wait' ? 'boolean' : 'string' }]);
  const { values } = parseArgs({ args: args.slice(words.length), options: Object.fromEntries(options) });
  const missing = command.flags.find((name) => !values[name]);
  if (missing) throw new Error(`--${missing} is missing`);
  await command.run(values, tools);
}

async function sendToArm(azure, method, path, body) {
  const headers = { authorization: `Bearer ${issueToken(azure, azure.caller, 'cli').access_token}` };
  const response = await new Promise((resolve, reject) => {
    request(azure.url + path, { method, headers, ca: loopbackCertificates().ca, agent: false }, resolve)
      .on('error', reject)
      .end(JSON.stringify(body));
  });
  const content = await text(response);
  if (response.statusCode >= 300) throw new Error(`${method} ${path}: ${response.statusCode} ${content}`);
  return JSON.parse(content || '{}');
}
