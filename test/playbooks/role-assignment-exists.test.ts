import { DIALECTS, GROUP, inEveryDialect, PRINCIPAL, printError, ROLE, SUBSCRIPTION } from '../support/logs.js';
import { creating } from '../support/plans.js';
import { ABSENT, FORBIDDEN, found, NO_CREDENTIAL, saying, testPlaybook } from '../support/playbook-tester.js';

const GRANT = 'azurerm_role_assignment.a';
const EXISTS = [409, 'RoleAssignmentExists', 'The role assignment already exists.'];
const named = printError(
  GRANT,
  `${DIALECTS.sdk(...EXISTS)} The ID of the existing role assignment is ${PRINCIPAL.replaceAll('-', '')}.`,
);
const after = { scope: GROUP, role_definition_id: ROLE, principal_id: PRINCIPAL };
const planning = (...actions) => ({ resource_changes: [{ address: GRANT, change: { actions, after } }] });
const above = { id: 'x', scope: SUBSCRIPTION, roleDefinitionId: ROLE, principalId: PRINCIPAL };

const here = { ...above, scope: GROUP };
const existing = (principalType, schedules) => ({
  log: named,
  plan: planning('create'),
  azure: { assignments: found([here]), assignment: found({ ...here, principalType }), schedules },
});
const unasked = (more) => ({
  log: named,
  plan: { resource_changes: [{ address: GRANT, change: { actions: ['create'], after: { ...after, ...more } } }] },
  azure: { assignments: NO_CREDENTIAL, schedules: NO_CREDENTIAL, roleId: NO_CREDENTIAL },
});
const heldAsPim = (family) => ({
  [`azurerm_pim_${family}_role_assignment.b`]: { id: `${GROUP}|${ROLE}|${PRINCIPAL}` },
});
const IMPORT = { actions: ['import'] };
const MAY_BE_PIM = { refusal: "may be a person's PIM activation", next: 'Check in PIM' };

testPlaybook('role-assignment-exists', {
  lastingFix: 'in one place only',
  matches: saying(['already has an assignment', 'az role assignment list'], inEveryDialect(GRANT, ...EXISTS)),
  leavesAlone: {
    "Entra's PIM": printError(
      'azuread_directory_role_eligibility_schedule_request.a',
      DIALECTS.sdk(400, ...EXISTS.slice(1)),
    ),
  },
  verdicts: {
    'only waits when the create overtook the delete of a renamed one': {
      log: named,
      plan: planning('create'),
      azure: { assignments: found([]), assignment: ABSENT },
      run: { destroyedIds: new Set([`${GROUP}/providers/Microsoft.Authorization/roleAssignments/old`.toLowerCase()]) },
      actions: ['wait'],
    },
    'names the argument that an import leaves unread': {
      ...unasked({ skip_service_principal_aad_check: true }),
      actions: [{ kind: 'import', settle: ['skip_service_principal_aad_check'] }],
    },
    "takes Azure's naming of it when there is no credential": {
      ...unasked({ principal_type: 'ServicePrincipal' }),
      actions: [{ kind: 'import', id: `${GROUP}/providers/Microsoft.Authorization/roleAssignments/${PRINCIPAL}` }],
    },
    'reads skip_service_principal_aad_check as a service principal': {
      ...unasked({ skip_service_principal_aad_check: true }),
      ...IMPORT,
    },
    'lets principal_type overrule it': {
      ...unasked({ skip_service_principal_aad_check: true, principal_type: 'User' }),
      ...MAY_BE_PIM,
    },
    'refuses a principal of unknown type when there is no credential': { ...unasked({}), ...MAY_BE_PIM },
    "imports a user's plain assignment": { ...existing('User', found([here])), ...IMPORT },
    'is not misled by an activation above': {
      ...existing('User', found([{ ...above, assignmentType: 'Activated' }])),
      ...IMPORT,
    },
    'refuses an activation, through a group too': {
      ...existing('User', found([{ ...here, assignmentType: 'Activated', memberType: 'Group' }])),
      refusal: 'activated in PIM',
      next: 'once it has ended',
    },
    'refuses a time-bound assignment': {
      ...existing('ServicePrincipal', found([{ ...here, endDateTime: '2031-01-01T00:00:00Z' }])),
      refusal: 'time-bound',
      next: 'once it has ended, at 2031',
    },
    'refuses one that state has as a PIM resource': {
      ...existing('User', found([here])),
      state: heldAsPim('active'),
      refusal: 'as azurerm_pim_active_role_assignment.b',
      next: 'moved block',
    },
    'refuses it when the role is known only by name': {
      ...unasked({ principal_type: 'ServicePrincipal', role_definition_id: null, role_definition_name: 'Reader' }),
      state: heldAsPim('active'),
      refusal: 'as azurerm_pim_active_role_assignment.b',
      next: 'moved block',
    },
    'imports beside an eligibility in state': {
      ...existing('User', found([])),
      state: heldAsPim('eligible'),
      ...IMPORT,
    },
    "refuses a user's when schedules cannot be read": { ...existing('User', FORBIDDEN), ...MAY_BE_PIM },
    "imports a service principal's when schedules cannot be read": {
      ...existing('ServicePrincipal', FORBIDDEN),
      ...IMPORT,
    },
    "imports a user's in a tenant with no PIM licence": {
      ...existing('User', { ...FORBIDDEN, reason: '400 AadPremiumLicenseRequired: No licence.' }),
      ...IMPORT,
    },
    'refuses an inherited one': {
      log: named,
      plan: planning('create'),
      azure: { assignments: found([above]), assignment: ABSENT },
      refusal: 'lists no assignment',
      next: 'Find the assignment',
    },
    'refuses create_before_destroy': {
      log: named,
      plan: planning('create', 'delete'),
      refusal: 'being replaced',
      next: 'Remove create_before_destroy',
    },
  },
  foresees: {
    'a grant that exists': {
      ...existing('ServicePrincipal', found([])),
      plan: creating(GRANT, after),
      findings: [{ address: GRANT, ...IMPORT }],
    },
    'a grant that is only inherited': {
      plan: creating(GRANT, after),
      azure: { assignments: found([above]), assignmentOf: ABSENT },
      findings: [],
    },
    'a principal that is not known yet': {
      plan: creating(GRANT, { ...after, principal_id: undefined }),
      findings: [],
      unchecked: ['only after apply'],
    },
  },
});
