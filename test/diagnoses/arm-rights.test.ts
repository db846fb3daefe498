// The check of rights, against the simulator's roles and deny assignments.
import { expect, test } from 'vitest';
import { foreseeRefusedChanges } from '../../diagnoses/missing-permission/arm-rights.js';
import { AzureReader } from '../../src/azure/reader.js';
import { failure, roleId } from '../azure-simulator/index.js';
import { connect } from '../azure/connect.js';
import { azapiValues } from '../support/azapi.js';
import { planned, planOf } from '../support/plans.js';
import { toEvidence } from '../support/playbook-tester.js';

const READER = { actions: ['*/read'] };
const CONTRIBUTOR = {
  actions: ['*'],
  notActions: ['Microsoft.Authorization/*/Write', 'Microsoft.Authorization/*/Delete'],
};
const GRANTER = 'Role Based Access Control Administrator';
const NETWORK = 'azurerm_virtual_network.a';
const GRANT = 'azurerm_role_assignment.a';
const PLAN_STAGE = { isApplying: false };

const networkId = ({ group }, name = 'a') => `${group}/providers/Microsoft.Network/virtualNetworks/${name}`;
const network = (after, address = NETWORK) =>
  planned('create', address, { after: { name: 'a', resource_group_name: 'rg-app', ...after } });
const changing = (action, address, id, after) =>
  planned(action, address, { before: { id }, after: action === 'delete' ? null : { id, ...after } });
const grant = (azure, after) =>
  planned('create', GRANT, {
    after: { scope: azure.group, principal_id: azure.addPrincipal().id, role_definition_name: 'Reader', ...after },
  });
const association = (azure) =>
  planned('create', 'azurerm_subnet_route_table_association.a', {
    after: { subnet_id: `${networkId(azure)}/subnets/a` },
  });
const give = (azure, role, fields) => azure.addAssignment({ role, principalId: azure.caller.objectId, ...fields });
const deny = (azure, fields) => azure.denials.push({ scope: azure.group, name: 'Stack', ...fields });
const referring = (plan, references) => ({
  ...plan,
  configuration: {
    root_module: {
      resources: Object.entries(references).map(([address, [argument, source]]) => {
        const [type, name] = address.split('.');
        return { mode: 'managed', type, name, expressions: { [argument]: { references: [`${source}.id`, source] } } };
      }),
    },
  },
});

/** `arrange` gives the plan or its changes. The caller is a Reader until it says otherwise. */
async function foresee(arrange, run, more) {
  const { azure, connection } = await connect();
  azure.pageSize = 100;
  azure.permissions = [READER];
  const given = arrange(azure);
  const plan = given.resource_changes ? given : planOf(...[given].flat());
  const reader = new AzureReader(connection);
  const evidence = toEvidence({}, { run: run?.(azure), subscription: azure.subscriptionId, ...more });
  const seen = await foreseeRefusedChanges(plan, { ...evidence, azure: async () => reader });
  return { azure, seen };
}

const summarise = ({ unchecked, isSure, cause, next, commands = [] }) =>
  unchecked ? `unchecked: ${unchecked}` : [isSure ? 'sure:' : 'risk:', cause, next, ...commands.flat()].join(' ');

const holding = (permission, arrange) => (azure) => {
  azure.permissions = [permission];
  return arrange(azure);
};
const after =
  (prepare, arrange = () => network()) =>
  (azure) => {
    prepare(azure);
    return arrange(azure);
  };

const CASES = {
  'a create by a Reader': [
    () => network(),
    /^sure: .*lacks Microsoft.Network\/virtualNetworks\/write at \S+rg-app\. .*--role Network Contributor --scope \S+rg-app$/,
  ],
  'the same through azapi': [
    ({ group }) =>
      planned('create', 'azapi_resource.a', {
        after: azapiValues('Microsoft.Network/virtualNetworks@2024-05-01', group, 'a'),
      }),
    /^sure: .*virtualNetworks\/write/,
  ],
  'a name that is not known yet': [() => network({ name: undefined }), /^sure:/],
  'a role on the group': [after((azure) => give(azure, 'Network Contributor'))],
  'a role on another group': [after((azure) => give(azure, 'Owner', { scope: `${azure.group}-2` })), /^sure:/],
  'a custom role with wildcards': [
    after((azure) => give(azure, azure.addRole('Custom', { actions: ['microsoft.net*/*/WRITE'] }))),
  ],
  'one role that takes away what another gives': [
    holding(
      { actions: ['*'], notActions: ['Microsoft.Network/*'] },
      after((azure) => give(azure, 'Network Contributor')),
    ),
  ],
  "a grant that is too new to show among the caller's permissions": [
    after((azure) => {
      give(azure, 'Network Contributor');
      azure.intercept({ path: /\/permissions$/ }, () => ({ status: 200, body: { value: [READER] } }));
    }),
  ],
  'a create of what exists, and is imported': [after((azure) => azure.addResource(networkId(azure)))],
  'a new group': [
    () => [
      planned('create', 'azurerm_resource_group.a', { after: { name: 'rg-new' } }),
      network({ resource_group_name: 'rg-new' }),
    ],
    /^sure: .*lacks Microsoft.Resources\/subscriptions\/resourceGroups\/write at \/subscriptions\/[\w-]+\. /,
    /^sure: .*--scope \/subscriptions\/[\w-]+$/,
  ],
  'a group that the plan creates, and that exists with a role on it': [
    after(
      (azure) => give(azure, 'Owner'),
      () => [planned('create', 'azurerm_resource_group.a', { after: { name: 'rg-app' } }), network()],
    ),
  ],
  'a group that is not there, and that the plan does not create': [
    () => network({ resource_group_name: 'rg-later' }),
    /^unchecked: .*404/,
  ],
  'a delete by a role that may only write': [
    holding({ actions: ['*'], notActions: ['*/delete'] }, (azure) => changing('delete', NETWORK, networkId(azure))),
    /^sure: .*virtualNetworks\/delete/,
  ],
  'a delete of a child, which may be a write': [
    holding({ actions: ['*'], notActions: ['*/delete'] }, (azure) =>
      changing('delete', 'azurerm_subnet.a', `${networkId(azure)}/subnets/a`),
    ),
    /^risk: .*subnets\/delete/,
  ],
  'a role on the resource itself': [
    after(
      (azure) => give(azure, 'Network Contributor', { scope: networkId(azure) }),
      (azure) => [
        changing('update', NETWORK, networkId(azure), { tags: { a: 'b' } }),
        planned('create', 'azurerm_subnet.a', {
          after: { name: 'a', resource_group_name: 'rg-app', virtual_network_name: 'a' },
        }),
      ],
    ),
  ],
  'an update of tags': [(azure) => changing('update', NETWORK, networkId(azure), { tags: { a: 'b' } }), /^sure:/],
  'an update of tags by a Tag Contributor': [
    holding({ actions: ['*/read', 'Microsoft.Resources/tags/*'] }, (azure) =>
      changing('update', NETWORK, networkId(azure), { tags: { a: 'b' } }),
    ),
    /^risk:/,
  ],
  'an update of tags that may turn out the same': [
    (azure) => {
      const update = changing('update', NETWORK, networkId(azure), { tags: {} });
      return { ...update, change: { ...update.change, after_unknown: { tags: { a: true } } } };
    },
    /^risk:/,
  ],
  'a PIM assignment by a Contributor': [
    holding(CONTRIBUTOR, ({ group }) =>
      planned('create', 'azurerm_pim_eligible_role_assignment.a', { after: { scope: group } }),
    ),
    /^unchecked: .*which permission/,
  ],
  'an association under a deny assignment': [holding(CONTRIBUTOR, after(deny, association)), /^unchecked: A deny/],
  'an association by a Contributor of its group': [after((azure) => give(azure, 'Contributor'), association)],
  'any other update': [(azure) => changing('update', NETWORK, networkId(azure), { dns_servers: ['a'] }), /^risk:/],
  'an update that Azure never sees': [(azure) => changing('update', NETWORK, networkId(azure), { timeouts: {} })],
  'a type that tf does not know': [
    () => planned('create', 'azurerm_lb_rule.a', { after: { name: 'a' } }),
    /^unchecked: .*which permission/,
  ],
  'the same by a Contributor': [
    holding(CONTRIBUTOR, () => planned('create', 'azurerm_lb_rule.a', { after: { name: 'a' } })),
  ],
  'a role definition by a Contributor': [
    holding(CONTRIBUTOR, ({ subscription }) =>
      planned('create', 'azurerm_role_definition.a', { after: { scope: subscription } }),
    ),
    /^risk: .*roleDefinitions\/write/,
  ],

  'a role assignment by a Contributor': [holding(CONTRIBUTOR, grant), new RegExp(`^sure: .*--role ${GRANTER}`)],
  'one that it would give itself': [
    holding(CONTRIBUTOR, (azure) =>
      grant(azure, { principal_id: azure.caller.objectId, role_definition_name: 'Owner' }),
    ),
    /^sure:/,
  ],
  'one that may exist': [
    holding(CONTRIBUTOR, (azure) => grant(azure, { principal_id: azure.addAssignment().principalId })),
    /^risk:/,
  ],
  'one under a condition, which limits nothing else': [
    holding({ actions: ['*'], condition: 'x' }, (azure) => [grant(azure), network()]),
    /^unchecked: .*condition/,
  ],
  'one on a new resource': [
    holding(CONTRIBUTOR, (azure) =>
      referring(planOf(grant(azure, { scope: undefined }), network()), { [GRANT]: ['scope', NETWORK] }),
    ),
    /^risk: .*roleAssignments\/write at \S+rg-app\./,
  ],
  'one on a new resource, by an owner of its group': [
    after(
      (azure) => give(azure, 'Owner'),
      (azure) => referring(planOf(grant(azure, { scope: undefined }), network()), { [GRANT]: ['scope', NETWORK] }),
    ),
  ],
  'one whose scope is not known': [
    holding(CONTRIBUTOR, (azure) => grant(azure, { scope: undefined })),
    /^unchecked: .*scope/,
  ],

  'a right that the plan grants': [
    after(
      (azure) => give(azure, GRANTER),
      (azure) => [
        grant(azure, { principal_id: azure.caller.objectId, role_definition_name: 'Network Contributor' }),
        network(),
      ],
    ),
    /^unchecked: .*may give it/,
  ],
  'a right that the plan grants to what may be its group': [
    after(
      (azure) => give(azure, GRANTER),
      (azure) => [grant(azure, { role_definition_id: roleId(azure.group, 'Owner') }), network()],
    ),
    /^unchecked: .*may give it/,
  ],
  'a planned grant of a role that does not help': [
    after(
      (azure) => give(azure, GRANTER),
      (azure) => [grant(azure, { principal_id: azure.caller.objectId }), network()],
    ),
    /^sure:/,
  ],
  'a plan that adds a member to a group': [
    () => [planned('create', 'azuread_group_member.a', { after: {} }), network()],
    /^unchecked: .*may give it/,
  ],
  'a refused list of assignments': [
    after((azure) => azure.intercept({ path: /\/roleAssignments$/ }, () => failure(403, 'AuthorizationFailed', 'No.'))),
    /^unchecked: .*403/,
  ],

  'a deny assignment': [
    holding(CONTRIBUTOR, after(deny)),
    /^sure: The deny assignment "Stack" at \S+rg-app forbids Microsoft.Network\/virtualNetworks\/write\./,
  ],
  'one on the resource itself': [
    holding(CONTRIBUTOR, (azure) => {
      deny(azure, { scope: networkId(azure), actions: ['*/delete'], doNotApplyToChildScopes: true });
      return [
        changing('delete', NETWORK, networkId(azure)),
        changing('delete', 'azurerm_subnet.a', `${networkId(azure)}/subnets/a`),
      ];
    }),
    /^sure: .*virtualNetworks\/delete\./,
  ],
  ...Object.fromEntries(
    Object.entries({
      'of other actions': [() => ({ actions: ['*/delete'] })],
      'that spares children': [() => ({ doNotApplyToChildScopes: true })],
      'that excludes the caller': [
        ({ caller }) => ({ excludePrincipals: [{ id: caller.objectId, type: 'ServicePrincipal' }] }),
      ],
      'that excludes a group': [() => ({ excludePrincipals: [{ id: 'a', type: 'Group' }] }), /^unchecked: A deny/],
      'with a condition': [() => ({ condition: 'x' }), /^unchecked: A deny/],
      'that may only audit': [() => ({ isSystemProtected: false }), /^unchecked: A deny/],
    }).map(([name, [fields, ...said]]) => [
      `a deny assignment ${name}`,
      [
        holding(
          CONTRIBUTOR,
          after((azure) => deny(azure, fields(azure))),
        ),
        ...said,
      ],
    ]),
  ),
  'a deny assignment whose owner the plan deletes': [
    holding(
      CONTRIBUTOR,
      after(deny, (azure) => [
        network(),
        changing(
          'delete',
          'azurerm_managed_application.a',
          `${azure.group}-2/providers/Microsoft.Solutions/applications/a`,
        ),
      ]),
    ),
    /^unchecked: A deny/,
  ],
};

const expectSaid = (seen, said) =>
  expect(seen.map(summarise)).toEqual(said.map((pattern) => expect.stringMatching(pattern)));

test.for(Object.entries(CASES))('in the run that applies: %s', async ([, [arrange, ...said]]) => {
  expectSaid((await foresee(arrange)).seen, said);
});

const ASSUMES = /^unchecked: .*TF_HEAL_APPLY_IDENTITY/;

test.for([
  ['a Reader', () => network(), ASSUMES],
  [
    'a Reader that may write the containers which hold state',
    holding({ actions: ['*/read', 'Microsoft.Storage/storageAccounts/blobServices/containers/*'] }, ({ group }) => [
      network(),
      planned('create', 'azurerm_storage_container.a', {
        after: { name: 'a', storage_account_id: `${group}/providers/Microsoft.Storage/storageAccounts/a` },
      }),
    ]),
    ASSUMES,
  ],
  ['a Contributor', holding(CONTRIBUTOR, grant), /^sure: .*If another identity will apply/],
  ['a deny assignment that binds all', after(deny), /^sure: The deny/],
  [
    'one that excludes somebody',
    after((azure) => deny(azure, { excludePrincipals: [{ id: 'a', type: 'ServicePrincipal' }] })),
    ASSUMES,
  ],
])('in a plan stage with no setting: %s', async ([, arrange, ...said]) => {
  expectSaid((await foresee(arrange, () => PLAN_STAGE)).seen, said);
});

const APPLIER = '0a0a0a0a-1111-4222-8333-444444444444';
const giving = (role, fields) => after((azure) => give(azure, role, { principalId: APPLIER, ...fields?.(azure) }));

test.for([
  ['that holds the role', giving('Network Contributor')],
  ['that holds it at the root', giving('Contributor', () => ({ scope: '/' }))],
  [
    'that holds it through a group',
    giving('Contributor', (azure) => ({ principalId: azure.addPrincipal({ type: 'group', members: [APPLIER] }).id })),
  ],
  [
    'that lacks it',
    giving('Reader'),
    new RegExp(`^sure: The identity that applies, ${APPLIER}, lacks.*object-id ${APPLIER}`),
  ],
  ['that lacks what the caller holds', holding(CONTRIBUTOR, giving('Reader')), /^sure:/],
  ['that has no role at all', () => network(), /^sure: .*not its client id/],
])('in a plan stage, an identity that the setting names, %s', async ([, arrange, ...said]) => {
  expectSaid((await foresee(arrange, () => ({ ...PLAN_STAGE, applyIdentity: APPLIER }))).seen, said);
});

test('the run that applies goes by its own rights, whatever the setting says', async () => {
  const { seen } = await foresee(giving('Owner'), () => ({ applyIdentity: APPLIER }));
  expectSaid(seen, [/^sure: The caller/]);
});

test.for([4, 400])('one missing role on %i resources has one text, and costs 7 requests', async (count) => {
  const { azure, seen } = await foresee((azure) => {
    azure.ensureGroup(`${azure.group}-2`);
    return Array.from({ length: count }, (_, index) =>
      network(
        { name: `a${index}`, resource_group_name: index % 2 ? 'rg-app' : 'rg-app-2' },
        `azurerm_${index % 3 ? 'virtual_network' : 'route_table'}.a[${index}]`,
      ),
    );
  });
  expect([seen.length, new Set(seen.map(summarise)).size]).toEqual([count, 1]);
  expect(seen[0].commands).toHaveLength(2);
  expect(azure.requests.filter(({ path }) => path.startsWith('/subscriptions/'))).toHaveLength(7);
});

test('a provider whose sign-in tf cannot resolve is not judged by the identity of the environment', async () => {
  const { seen } = await foresee(() => network(), undefined, { signIn: { isCertain: false } });
  expectSaid(seen, [/^unchecked: .*signs in as/]);
});

test.for([
  ['a plan file keeps', 'tfplan', []],
  ['the apply may give another value', undefined, [/^sure: The identity that applies/]],
])("the setting, beside a provider block's client id that %s", async ([, planFile, said]) => {
  const run = () => ({ ...PLAN_STAGE, applyIdentity: APPLIER, planFile });
  const { seen } = await foresee(holding(CONTRIBUTOR, giving('Reader')), run, { signIn: { namesClient: true } });
  expectSaid(seen, said);
});

const inBothGroups = (azure) => {
  azure.ensureGroup(`${azure.group}-2`);
  return [network(), network({ resource_group_name: 'rg-app-2' }, 'azurerm_virtual_network.b')];
};

test('a Reader of some groups does not take an identity that lacks one of them for a wrong id', async () => {
  const arrange = (azure) => {
    azure.intercept({ path: /^\/subscriptions\/[^/]+\/providers\// }, () => failure(403, 'AuthorizationFailed', 'No.'));
    give(azure, 'Contributor', { principalId: APPLIER });
    return inBothGroups(azure);
  };
  const { seen } = await foresee(arrange, () => ({ ...PLAN_STAGE, applyIdentity: APPLIER }));
  expectSaid(seen, [/^sure: .*rg-app-2\. Have an owner/]);
});

test('an address that is denied has no part in the advice', async () => {
  const { seen } = await foresee(inBothGroups, undefined, { denied: ['azurerm_virtual_network.b'] });
  expect(seen.map(summarise)).toEqual([expect.not.stringContaining('rg-app-2')]);
});

test('no command hands out the right to grant roles in a whole subscription, for the sake of a new group', async () => {
  const { seen } = await foresee(
    holding(CONTRIBUTOR, (azure) => [
      planned('create', 'azurerm_resource_group.a', { after: { name: 'rg-app-new' } }),
      grant(azure, { scope: `${azure.group}-new` }),
    ]),
  );
  expectSaid(seen, [/can also grant any role.*make the group first and grant the role on it\.$/]);
});

test('refused assignments on 60 resources of one group take one list of that group', async () => {
  const onEach = (azure) =>
    Array.from({ length: 60 }, (_, index) => ({
      ...grant(azure, { scope: networkId(azure, index) }),
      address: `${GRANT}[${index}]`,
    }));
  const { azure, seen } = await foresee(holding(CONTRIBUTOR, onEach));
  expect(seen.filter(({ isSure }) => isSure)).toHaveLength(60);
  expect(azure.requests.filter(({ path }) => path.includes('/virtualNetworks/'))).toEqual([]);
});
