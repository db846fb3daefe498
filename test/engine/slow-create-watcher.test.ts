import { expect, test, vi } from 'vitest';
import principal from '../../playbooks/principal-not-replicated.js';
import { WATCHED_TYPES } from '../../playbooks/shared/launcher-hints.js';
import { SlowCreateWatcher } from '../../src/engine/investigate/slow-create-watcher.js';
import { Capture } from '../../src/terraform/capture.js';
import { readPrintedValues } from '../../src/terraform/printed-values.js';
import { State } from '../../src/terraform/state.js';
import { readTranscript } from '../../src/terraform/transcript.js';
import { ASSIGNMENT_TYPE } from '../support/azapi.js';
import { PRINCIPAL } from '../support/logs.js';

const [GRANT, AZAPI] = ['azurerm_role_assignment.a', 'module.m["x"].azapi_resource.a'];
const [ABSENT, FORBIDDEN] = [{ status: 'absent' }, { status: 'unknown', reason: '403' }];
const found = (value) => ({ status: 'found', value });
const CLIENT = { object: ABSENT, client: found({ id: 'right', displayName: 'deployer' }) };
const IDENTITY = { client_id: PRINCIPAL, principal_id: 'right' };

const printed = (address, body) => `  # ${address} will be created\n  + resource "t" "a" {\n${body}\n    }\n\n`;
const azurerm = (value = `"${PRINCIPAL}"`, more = '') => printed(GRANT, `      + principal_id = ${value}\n${more}`);
const azapi = (type) =>
  printed(
    AZAPI,
    `      + body      = {
          + properties = {
              + principalId      = "${PRINCIPAL}"
            }
        }
      + type      = "${type}"`,
  );

/** Looks twice at an apply that has printed this plan. `onAsk` runs as Graph is asked. */
async function look({ plan = azurerm(), address = GRANT, time = '30s', graph = {}, held, onAsk, ...ports }) {
  const [stdout, aborter, told] = [new Capture(), new AbortController(), []];
  const print = (text) => stdout.add(Buffer.from(`${text}\n`));
  print(`${plan}Plan: 1 to add\n${address}: Creating...\n${address}: Still creating... [${time} elapsed]`);
  const reader = {
    identity: async () => found({ tenantId: 'home' }),
    async directoryObject(as) {
      onAsk?.({ print, aborter });
      return graph[as] ?? FORBIDDEN;
    },
  };
  const resources = held && [
    { mode: 'managed', type: 'azurerm_user_assigned_identity', name: 'app', instances: [{ attributes: held }] },
  ];
  const state = vi.fn(async () => new State(JSON.stringify({ resources })));
  const azure = vi.fn(async () => ({ reader, isCertain: ports.isCertain ?? true }));
  const watch = new SlowCreateWatcher({
    ...{ playbooks: [principal], deny: [], types: WATCHED_TYPES, signal: aborter.signal, state, azure },
    ...{ learnSecrets: async () => {}, tell: (alarm) => told.push(alarm), ...ports },
  });
  const apply = {
    progress: () => readTranscript(stdout).progress,
    valuesOf: (addresses) => readPrintedValues(stdout.text(), addresses),
  };
  await Promise.all([watch.look(apply), watch.look(apply)]);
  return { told, pulls: state.mock.calls.length, signIns: azure.mock.calls.length };
}

const application = found({ type: 'application', appId: 'c' });
test.for([
  ['a client id', { graph: CLIENT }, 'is a client id', 'object id right'],
  ['one under azapi', { graph: CLIENT, plan: azapi(ASSIGNMENT_TYPE), address: AZAPI }, 'is a client id', 'id right'],
  ['one that only state knows', { held: IDENTITY }, 'is a client id', 'object id right'],
  ['an app registration', { graph: { ...CLIENT, object: application } }, 'is an app registration', 'object id right'],
  ['a deleted principal', { graph: { object: ABSENT, deleted: found({}) } }, 'has been deleted', 'that exists'],
])('names %s, once', async ([, options, cause, next]) => {
  expect((await look(options)).told).toMatchObject([
    { address: options.address ?? GRANT, cause: expect.stringContaining(cause), next: expect.stringContaining(next) },
  ]);
});

test('says where it asked, when the provider may sign in elsewhere', async () => {
  const [{ evidence }] = (await look({ graph: CLIENT, isCertain: false })).told;
  expect(evidence.at(-1)).toBe("tf asked in the tenant home, which may not be the provider's.");
});

test.for([
  ['Graph refuses to answer', {}],
  ['Graph does not have it yet', { graph: { object: ABSENT, client: ABSENT, deleted: ABSENT } }],
  ['its client id is its object id', { graph: { client: found({ id: PRINCIPAL }) } }],
  ['state cannot be read', { state: () => Promise.reject(new Error('locked')) }],
  ['it is made meanwhile', { graph: CLIENT, onAsk: ({ print }) => print(`${GRANT}: Creation complete after 31s`) }],
  ['the apply ends meanwhile', { graph: CLIENT, onAsk: ({ aborter }) => aborter.abort() }],
])('is silent when %s', async ([, options]) => {
  expect(await look(options)).toMatchObject({ told: [], signIns: 1 });
});

test('reads no state for a principal that Graph has', async () => {
  expect(await look({ graph: { object: found({ type: 'user' }) } })).toMatchObject({ told: [], pulls: 0 });
});

test.for([
  ['it has run for 20 s', { time: '00m20s' }],
  ['the playbook is denied', { deny: [principal.id] }],
  ['it is denied there', { deny: [`${principal.id}:${GRANT}`] }],
  ['the id is not known yet', { plan: azurerm('(known after apply)') }],
  ['the id is sensitive', { plan: azurerm('(sensitive value)') }],
  ['no plan was printed', { plan: '' }],
  ['it is in another tenant', { plan: azurerm(undefined, '      + delegated_managed_identity_resource_id = "/a"') }],
  ['azapi makes something else', { plan: azapi('Microsoft.Sql/servers@2023-08-01'), address: AZAPI }],
])('asks nobody when %s', async ([, options]) => {
  expect(await look({ graph: CLIENT, ...options })).toEqual({ told: [], pulls: 0, signIns: 0 });
});

test('reads the new values of a replacement, and nothing from a list, a heredoc or the next resource', () => {
  const plan = `  # ${GRANT} must be replaced
-/+ resource "azurerm_role_assignment" "a" {
      ~ principal_id = "old" -> "new" # forces replacement
      ~ id           = "old" -> (known after apply)
      - condition    = "old" -> null
        name         = "same"
      + description  = <<-EOT
            principal_id = "inner"
        EOT
      + list         = [
          + {
              + principal_id = "inner"
            },
        ]
      + body         = jsonencode(
            {
              + properties = {
                  + principalId = "encoded"
                }
            }
        )
    }

${printed('a.b', '      + principal_id = "next"')}`;
  expect([...readPrintedValues(plan, [GRANT])]).toEqual([
    [GRANT, { principal_id: 'new', name: 'same', body: { properties: { principalId: 'encoded' } } }],
  ]);
});
