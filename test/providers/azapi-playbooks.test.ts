// What each playbook makes of azapi's plans, state and errors. Whole heals are in test/providers/azapi-heals.test.ts.
import {
  APPLICATION_TYPE,
  azapiAssignment,
  azapiExists,
  azapiFailure,
  azapiValues,
  logOf,
  stored,
} from '../support/azapi.js';
import { GROUP, PRINCIPAL, ROLE, SUBSCRIPTION } from '../support/logs.js';
import { creating, planned, planOf } from '../support/plans.js';
import { ABSENT, found, testCases } from '../support/playbook-tester.js';

const [A, B] = ['azapi_resource.a', 'azapi_resource.b'];
const CLIENT = '99999999-9999-9999-9999-999999999999';
const GRANT = { scope: GROUP, roleDefinitionId: ROLE, principalId: PRINCIPAL };
const ASSIGNMENT = `${GROUP}/providers/Microsoft.Authorization/roleAssignments/ours`;
const APPLICATION = `${GROUP}/providers/Microsoft.Solutions/applications/a`;
const VAULT = `${GROUP}/providers/Microsoft.KeyVault/vaults/a`;
const EXISTS = ['RoleAssignmentExists', 'The role assignment already exists.'];

const failing = (...error) => logOf(A, azapiFailure(...error));
const declare = (address, expressions = {}, more) => {
  const [type, name] = address.split('.').slice(-2);
  return { address, mode: address.startsWith('data.') ? 'data' : 'managed', type, name, expressions, ...more };
};
const configured = (plan, ...resources) => ({ ...plan, configuration: { root_module: { resources } } });
const request = (family, grant, requestType = 'AdminAssign') => ({
  ...azapiAssignment(grant, 'request', { requestType }),
  type: `Microsoft.Authorization/role${family}ScheduleRequests@2020-10-01`,
});
const application = (more) => azapiValues(APPLICATION_TYPE, GROUP, 'a', {}, more);

const theirs = { ...GRANT, id: ASSIGNMENT.replace('ours', 'theirs'), principalType: 'ServicePrincipal' };
const taken = { azure: { assignments: found([theirs]), assignment: found(theirs) } };
const IGNORES_NAME = 'resource "azapi_resource" "a" {\n lifecycle {\n ignore_changes = [name]\n }\n}';

testCases('role-assignment-exists', {
  verdicts: {
    'refuses what state has through azapi': {
      ...taken,
      log: failing(ASSIGNMENT, 409, ...EXISTS),
      plan: creating(A, azapiAssignment(GRANT, 'ours')),
      state: { [B]: stored(theirs.id, azapiAssignment(GRANT, 'theirs')) },
      refusal: `already has this assignment as ${B}`,
      next: 'Declare it once',
    },
  },
  foresees: {
    'an assignment whose name is ignored': {
      ...taken,
      plan: creating(A, azapiAssignment(GRANT, 'ours')),
      sources: IGNORES_NAME,
      findings: [{ actions: [{ kind: 'import', id: `${theirs.id}?api-version=2022-04-01` }] }],
    },
    'one whose name differs': {
      ...taken,
      plan: creating(A, azapiAssignment(GRANT, 'ours')),
      sources: 'resource "azapi_resource" "a" {\n}',
      findings: [{ refusal: 'its name differs', next: 'Set its name to theirs' }],
    },
    'a principal that is not known yet': {
      plan: creating(A, azapiAssignment({ ...GRANT, principalId: undefined }, 'ours')),
      findings: [],
      unchecked: ['only after apply'],
    },
    'another type': { plan: creating(A, application()), findings: [] },
  },
});

const scheduled = { azure: { schedules: found([{ ...GRANT, family: 'eligible', memberType: 'Direct' }]) } };

testCases('pim-exists', {
  foresees: {
    'a request for what exists': {
      ...scheduled,
      plan: creating(A, request('Eligibility', GRANT)),
      findings: [{ refusal: 'is a request for an assignment', next: 'AdminUpdate' }],
    },
    'a request that extends it': {
      ...scheduled,
      plan: creating(A, request('Eligibility', GRANT, 'AdminExtend')),
      findings: [],
    },
  },
});

const held = {
  ...{ id: `${APPLICATION}/providers/Microsoft.Authorization/roleAssignments/1`, scope: APPLICATION },
  ...{ principalId: PRINCIPAL, principalType: 'ServicePrincipal', createdBy: 'deployer' },
  roleDefinitionId: 'c7393b34-138c-406f-901b-d8cf2b17e6ae',
};
const colliding = (state) => ({
  log: failing(APPLICATION, 200, ...EXISTS),
  state: { [A]: stored(APPLICATION, application()), ...state },
  azure: {
    application: found({
      managedGroup: `${SUBSCRIPTION}/resourceGroups/m`,
      principalIds: [PRINCIPAL],
      publisherIds: [],
    }),
    ...{ identitiesIn: found([]), assignments: found([held]), assignment: found(held), directoryObject: ABSENT },
    ...{ allows: found(true), denials: found([]) },
  },
});
const updating = (before) => planOf(planned('update', A, { before, after: before }));
const owned = (holder) => ({
  refusal: 'No assignment that tf may delete',
  next: 'Find the assignment',
  also: { evidence: [`${held.id} is left alone: terraform manages it as ${B}.`] },
  ...colliding({ [B]: holder }),
});

testCases('managed-app-role-exists', {
  verdicts: {
    'deletes the duplicate': { ...colliding(), actions: ['delete-role-assignment', 'redeploy'] },
    'spares an assignment that state has': owned(stored(held.id, azapiAssignment(held, '1'))),
    'spares one that a PIM request in state made': owned(stored('request', request('Assignment', held))),
    'deletes nothing under azapi 1, which it cannot make deploy again': {
      ...colliding({ [A]: { id: APPLICATION, type: APPLICATION_TYPE, body: '{}' } }),
      refusal: 'this version of the provider',
      next: 'Find the assignment',
    },
  },
  foresees: {
    'an update': {
      ...colliding(),
      plan: updating({ ...application(), id: APPLICATION }),
      deletedBefore: [held],
      findings: [{ actions: ['delete-role-assignment'] }],
    },
    'an update of another type': {
      plan: updating({ ...azapiAssignment(GRANT, 'ours'), id: ASSIGNMENT }),
      findings: [],
    },
  },
});

const identity = { [B]: stored('identity', { output: { properties: { clientId: CLIENT, principalId: PRINCIPAL } } }) };
const unseen = (id, subject = ASSIGNMENT) =>
  failing(subject, 400, 'PrincipalNotFound', `Principal ${id.replaceAll('-', '')} does not exist in the directory x.`);
const USE_OBJECT_ID = {
  refusal: 'is a client id',
  next: 'Use the object id',
  also: { next: `Use the object id ${PRINCIPAL} instead.` },
};
const LONG = { elapsed: new Map([[A, 30 * 60_000]]) };

testCases('principal-not-replicated', {
  verdicts: {
    "names the right id from an identity's output": { log: unseen(CLIENT), state: identity, ...USE_OBJECT_ID },
    'waits for an identity of this run': {
      log: unseen(PRINCIPAL),
      state: identity,
      run: { ...LONG, created: new Set([B]) },
      actions: ['wait'],
    },
    'does not wait after a long retry of a grant': {
      log: unseen(PRINCIPAL),
      run: LONG,
      refusal: 'already tried',
      next: 'object id of a principal',
    },
    'waits after a long create of anything else': { log: unseen(PRINCIPAL, VAULT), run: LONG, actions: ['wait'] },
  },
  foresees: {
    'a client id': {
      plan: creating(A, azapiAssignment({ ...GRANT, principalId: CLIENT }, 'a')),
      state: identity,
      findings: [USE_OBJECT_ID],
    },
    'a principal': {
      plan: creating(A, azapiAssignment(GRANT, 'a')),
      azure: { directoryObjects: found([{ id: PRINCIPAL }]) },
      findings: [],
    },
  },
});

const DENIED = `The client 'c' with object id '${PRINCIPAL}' does not have authorization to perform action 'Microsoft.KeyVault/vaults/write' over scope '${VAULT}'.`;
const after = (values) => ({
  log: failing(VAULT, 403, 'AuthorizationFailed', DENIED),
  state: { [B]: stored('id', values) },
  run: { created: new Set([B]) },
});
const MISSING = { refusal: 'no recent role assignment', next: 'Have the role granted' };

testCases('rbac-propagation', {
  verdicts: {
    'waits for an assignment of this run': { ...after(azapiAssignment(GRANT, 'a')), actions: ['wait'] },
    'waits for one at the root': { ...after(azapiAssignment({ ...GRANT, scope: '/' }, 'a')), actions: ['wait'] },
    "waits for a vault's access policy": {
      ...after(
        azapiValues('Microsoft.KeyVault/vaults@2023-07-01', GROUP, 'a', {
          properties: { accessPolicies: [{ objectId: PRINCIPAL }] },
        }),
      ),
      actions: ['wait'],
    },
    'not for one of another principal': {
      ...after(azapiAssignment({ ...GRANT, principalId: CLIENT }, 'a')),
      ...MISSING,
    },
    'not for one elsewhere': { ...after(azapiAssignment({ ...GRANT, scope: `${GROUP}2` }, 'a')), ...MISSING },
    'not for an eligibility': { ...after(request('Eligibility', GRANT)), ...MISSING },
  },
});

const READ = 'data.azapi_resource.identity';
function churning(forcing, unknown, principalId) {
  const change = {
    after: azapiAssignment({ ...GRANT, principalId }),
    replace_paths: [[forcing]],
    after_unknown: unknown,
  };
  const replacement = { ...planned(['delete', 'create'], A, change), action_reason: 'replace_because_cannot_update' };
  const fromRead = { references: [READ] };
  return configured(
    planOf(replacement, planned('read', READ), planned('update', B, { before: {}, after: { tags: {} } })),
    ...[declare(A, { body: fromRead, [forcing]: fromRead }), declare(READ, {}, { depends_on: [B] }), declare(B)],
  );
}
const AVOIDS = [{ actions: [{ kind: 'avoid-churn', reads: [READ] }] }];
const TRIGGERS = 'replace_triggers_external_values';

testCases('role-assignment-churn', {
  foresees: {
    'a name made from a principal that is read late': { plan: churning('name', { name: true }), findings: AVOIDS },
    'a trigger that holds it': { plan: churning(TRIGGERS, { [TRIGGERS]: [true, false] }), findings: AVOIDS },
    'a new name': { plan: churning('name', {}), findings: [] },
    'a random name for a known principal': { plan: churning('name', { name: true }, PRINCIPAL), findings: [] },
    'an unknown scope': { plan: churning('parent_id', { parent_id: true }), findings: [] },
  },
});

const gaining = (unknown) => ({
  ...planOf(
    planned('update', A, {
      before: { identity: [] },
      after: { identity: [{ type: 'SystemAssigned' }] },
      after_unknown: unknown,
    }),
  ),
  errored: true,
});

testCases('identity-not-yet-known', {
  foresees: {
    'a principal that is planned as missing': { plan: gaining({}), findings: [{ actions: ['apply-first'] }] },
    'one that is planned as unknown': { plan: gaining({ identity: [{ principal_id: true }] }), findings: [] },
  },
});

const suspecting = (id, values, flags) => ({
  suspects: [{ address: A, type: 'azapi_resource', id, ...flags }],
  state: { [A]: stored(id, values) },
  azure: { application: found({ provisioningState: 'Failed' }), resource: found({ provisioningState: 'Failed' }) },
});
const VERSIONED = { sensitive_body_version: { 'properties.parameters.key': '1' } };

testCases('resource-failed', {
  examines: {
    'an application whose secrets an update would leave out': {
      ...suspecting(APPLICATION, application(VERSIONED), { isTargeted: true }),
      findings: [{ refusal: 'parts of sensitive_body', next: 'Repair it in Azure' }],
    },
    'another type, with no approved change left': {
      ...suspecting(VAULT, application(), { isTouched: true }),
      findings: [{ refusal: 'does not know how', next: 'Repair it in Azure' }],
    },
    'another type that this run did not touch': { ...suspecting(VAULT, application(), {}), findings: [] },
  },
});

function halfMade({ values, declaration, state = 'Failed' } = {}) {
  const { detail: text } = azapiFailure(VAULT, 200, 'InternalServerError', 'Oops.');
  return {
    ...suspecting(VAULT, { ...application(values), isTainted: true }, { isHalfMade: true, error: { text } }),
    unrefreshedPlan: configured(planOf(), declare(A, {}, declaration)),
    sources: 'resource "azapi_resource" "a" {\n}',
    azure: { resource: found({ provisioningState: state }) },
  };
}

testCases('half-created', {
  examines: {
    'sends the request again': { ...halfMade(), findings: [{ actions: ['untaint', 'redeploy'] }] },
    'a provisioner': { ...halfMade({ declaration: { provisioners: [{}] } }), findings: [{ warning: 'provisioner' }] },
    'a header of the create': {
      ...halfMade({ values: { create_headers: { a: 'b' } } }),
      findings: [{ warning: 'create_headers' }],
    },
    'a create that goes on': { ...halfMade({ state: 'Creating' }), findings: [{ warning: 'as Creating' }] },
    'what is whole': { ...suspecting(VAULT, application(), {}), findings: [] },
  },
});

testCases('already-exists', {
  verdicts: {
    'refuses an object in a data plane': {
      log: logOf('azapi_data_plane_resource.a', azapiExists('store.azconfig.io/kv/a')),
      refusal: 'what an import of this type takes',
      next: 'Import it by the id',
    },
  },
});
