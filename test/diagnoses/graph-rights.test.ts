import { expect, test } from 'vitest';
import { foreseeGraphRefusals } from '../../diagnoses/missing-permission/graph-rights.js';
import { readGraphRights } from '../../src/azure/claims.js';
import { planned, planOf } from '../support/plans.js';
import { FORBIDDEN, found, toEvidence } from '../support/playbook-tester.js';

const [CALLER, OTHER] = ['caller', 'other'];
const NO_ROLE = '0997a1d0-0d1d-4acb-b408-d5ca73121e90';
const GLOBAL_READER = 'f2ef992c-3afb-46b9-b7cf-a126ee74c451';
const APPLICATION_ADMINISTRATOR = '9b895d92-2cd3-44c7-9d02-a6ac2d5ea5c3';
const [APPLICATIONS, GROUPS, USERS] = ['Application', 'Group', 'User'].map((kind) => `${kind}.ReadWrite.All`);
const PLANNING = { isApplying: false };

const tokenWith = (claims) => `e30.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.c2ln`;
const create = (type, after = {}) => planned('create', `azuread_${type}.a`, { after });
const update = (type, before, after) =>
  planned('update', `azuread_${type}.a`, { before, after: { ...before, ...after } });
const remove = (type, before = {}) => planned('delete', `azuread_${type}.a`, { before });
const ownedGroup = (owner) => planned('no-op', 'azuread_group.a', { before: { object_id: 'g', owners: [owner] } });
const [application, group] = [create('application'), create('group')];
const member = create('group_member', { group_object_id: 'g', member_object_id: OTHER });
const grantTo = (id) => create('app_role_assignment', { principal_object_id: id });

/** Each case gives the plan's changes and the token's claims, and expects the permissions that lack or the gaps. */
const CASES = {
  'no permission': {
    changes: [application, create('service_principal'), group],
    lacks: [APPLICATIONS, APPLICATIONS, GROUPS],
  },
  'a permission for the objects that it owns': {
    changes: [application, group],
    roles: ['Application.ReadWrite.OwnedBy', 'Group.Create'],
  },
  'a broader permission': { changes: [create('user'), member], roles: ['Directory.ReadWrite.All'] },
  'one that is not broad enough': {
    changes: [create('named_location')],
    roles: ['Directory.ReadWrite.All'],
    lacks: ['Policy.ReadWrite.ConditionalAccess'],
  },
  'a narrow permission, which may allow an update but no delete': {
    changes: [update('user', {}, { account_enabled: false }), remove('user')],
    roles: ['User.EnableDisableAccount.All'],
    lacks: [USERS],
  },
  'a read permission of the same family': {
    changes: [update('user', {}, { city: 'x' })],
    roles: ['User.Read.All'],
    lacks: [USERS],
  },
  'a group that can hold roles': {
    changes: [create('group', { assignable_to_role: true })],
    roles: [GROUPS],
    lacks: ['RoleManagement.ReadWrite.Directory'],
  },
  'changes that write nothing': {
    changes: [
      update('group', {}, { timeouts: {} }),
      remove('service_principal', { use_existing: true }),
      remove('group_role_management_policy'),
      create('directory_role'),
    ],
    token: FORBIDDEN,
  },
  'a directory role that is enough': { changes: [application], wids: [APPLICATION_ADMINISTRATOR] },
  'one that may be': { changes: [group], wids: [APPLICATION_ADMINISTRATOR], gaps: ['directory role'] },
  'one that only reads': { changes: [group], wids: [GLOBAL_READER], lacks: [GROUPS] },
  'a person': { changes: [group], scp: 'Directory.AccessAsUser.All', run: PLANNING, gaps: ["person's token"] },
  'an owner of the group': { changes: [ownedGroup(CALLER), member, remove('group', { owners: [CALLER] })] },
  'no owner of it': { changes: [ownedGroup(OTHER), member], lacks: [GROUPS] },
  'a group whose owners the plan does not show': { changes: [member], gaps: ['an owner'] },
  'a group in an administrative unit': {
    changes: [create('group', { administrative_unit_ids: ['u'] })],
    gaps: ['scoped role'],
  },
  'a grant to the caller in the same plan': {
    changes: [grantTo(CALLER), group],
    roles: ['AppRoleAssignment.ReadWrite.All'],
    gaps: ['may give it one'],
  },
  'a grant to another': {
    changes: [grantTo(OTHER), group],
    roles: ['AppRoleAssignment.ReadWrite.All'],
    lacks: [GROUPS],
  },
  'a grant that is refused too': {
    changes: [grantTo(CALLER), group],
    lacks: ['AppRoleAssignment.ReadWrite.All', GROUPS],
  },
  'a plan stage that only reads': {
    changes: [group],
    roles: ['Directory.Read.All', 'User.ReadBasic.All'],
    run: PLANNING,
    gaps: ['another identity will apply'],
  },
  'a plan stage that writes': { changes: [group], roles: [USERS], run: PLANNING, lacks: [GROUPS] },
  'a setting that names another': {
    changes: [group],
    roles: [USERS],
    run: { ...PLANNING, applyIdentity: OTHER },
    gaps: ['another identity will apply'],
  },
  'a setting that names the caller': { changes: [group], run: { ...PLANNING, applyIdentity: CALLER }, lacks: [GROUPS] },
  'a sign-in that tf cannot resolve': { changes: [group], signIn: { isCertain: false }, gaps: ['signs in as'] },
  'no token': { changes: [group], token: FORBIDDEN, gaps: ['403'] },
};

test.for(Object.entries(CASES))('Graph rights: %s', async ([, given]) => {
  const { changes, signIn, roles, wids = [], scp, run, token, lacks = [], gaps = [] } = given;
  const azure = {
    identity: found({ objectId: CALLER, description: 'client pipeline' }),
    graphRights: token ?? found(readGraphRights(tokenWith({ roles, wids: [NO_ROLE, ...wids], scp }))),
  };
  const seen = await foreseeGraphRefusals(planOf(...changes), toEvidence({}, { azure, run, signIn }));
  expect(seen).toMatchObject([
    ...lacks.map((name) => ({ isSure: false, cause: expect.stringContaining(`permission ${name}.`) })),
    ...gaps.map((words) => ({ unchecked: expect.stringContaining(words) })),
  ]);
});

test('quotes nothing of a token that it cannot read', () => {
  const token = `e30.${Buffer.from('opaque').toString('base64url')}.c2ln`;
  expect(() => readGraphRights(token)).toThrow(/^the token has no claims that tf can read$/);
});
