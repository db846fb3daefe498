import { expect } from 'vitest';
import { DIALECTS, GROUP, inEveryDialect, PRINCIPAL, printError, SUBSCRIPTION } from '../support/logs.js';
import { planned, planOf } from '../support/plans.js';
import { ABSENT, FORBIDDEN, found, saying, testPlaybook } from '../support/playbook-tester.js';

const APP = 'azurerm_managed_application.a';
const id = `${GROUP}/providers/Microsoft.Solutions/applications/a`;
const EXISTS = [409, 'RoleAssignmentExists', 'The role assignment already exists.'];
const held = {
  id: `${id}/providers/Microsoft.Authorization/roleAssignments/1`,
  scope: id,
  principalId: PRINCIPAL,
  principalType: 'ServicePrincipal',
  createdBy: 'deployer',
  roleDefinitionId: 'c7393b34-138c-406f-901b-d8cf2b17e6ae',
};
const application = {
  managedGroup: `${SUBSCRIPTION}/resourceGroups/managed`,
  principalIds: [PRINCIPAL],
  publisherIds: [],
};
const azure = {
  application: found(application),
  identitiesIn: found([]),
  assignments: found([held]),
  assignment: found(held),
  directoryObject: ABSENT,
  allows: found(true),
  denials: found([]),
};
const withAzure = (changes) => ({
  log: printError(APP, DIALECTS.polling(...EXISTS)),
  state: { [APP]: { id } },
  azure: { ...azure, ...changes },
});

const other = { ...held, id: `${held.id}2`, roleDefinitionId: 'other' };
const atFailedScope = (...all) =>
  withAzure({
    failedOperations: found([{ targetId: `${held.id}3`, text: 'RoleAssignmentExists' }]),
    assignments: found(all),
    assignment: (wanted) => found(all.find((one) => one.id === wanted)),
  });

const stranger = { ...other, createdBy: 'somebody' };
const alone = (fields) => withAzure({ assignment: found({ ...held, ...fields }) });
const answering = (world, changes) => ({ ...world, azure: { ...world.azure, ...changes } });
const withoutGraph = (world, changes) => answering(world, { directoryObject: FORBIDDEN, ...changes });
const madeByCaller = (isProgram) =>
  withoutGraph(withAzure({}), { identity: found({ objectId: 'deployer', isProgram }) });
const deletes = (assignment) => ({ actions: [{ assignment }, 'redeploy'] });
/** A refusal that leaves the repair to a person, with the same words in its warning. */
const offers = (words, next = 'Have an owner delete it') => ({
  refusal: words,
  next,
  also: { choices: [{ repair: { warning: expect.stringContaining(words) } }] },
});
const failedAgo =
  (minutes, text = '') =>
  (_, since) =>
    found(
      Date.now() - minutes * 60_000 >= since ? [{ targetId: `${held.id}3`, text: `RoleAssignmentExists ${text}` }] : [],
    );
const NAMING = `The ID of the existing role assignment is ${PRINCIPAL}.`;
const namedId = `${id}/providers/Microsoft.Authorization/roleAssignments/${PRINCIPAL}`;
const naming = (assignment) => ({
  ...withoutGraph(withAzure({ assignment: (wanted) => (wanted === namedId ? found(assignment) : ABSENT) })),
  log: printError(APP, DIALECTS.polling(409, EXISTS[1], NAMING)),
});

const updating = (changes) => ({ ...withAzure(changes), plan: planOf(planned('update', APP, { before: { id } })) });

testPlaybook('managed-app-role-exists', {
  lastingFix: 'parameter_values',
  matches: saying("The publisher's template creates a role assignment", inEveryDialect(APP, ...EXISTS)),
  leavesAlone: {
    'a plain assignment': printError('azurerm_role_assignment.a', DIALECTS.sdk(...EXISTS)),
    'a template deployment': printError('azurerm_resource_group_template_deployment.a', DIALECTS.polling(...EXISTS)),
  },
  verdicts: {
    'takes any role that is alone at the failed scope': {
      ...atFailedScope(other),
      actions: [{ assignment: other }, 'redeploy'],
      says: [`az role assignment delete --ids ${other.id}`, 'az role assignment create --name'],
    },
    'does not choose between two grants of the template': {
      ...atFailedScope({ ...held, createdBy: 't' }, { ...other, createdBy: 't' }),
      refusal: 'More than one',
      next: 'Delete the one that the template grants',
    },
    'does not take another role when the known one is spared': {
      ...atFailedScope(held, other),
      state: { [APP]: { id }, 'azurerm_role_assignment.a': { id: held.id } },
      refusal: 'More than one',
      next: 'Delete the one that the template grants',
    },
    'deletes the one match': {
      ...withAzure({}),
      actions: [{ kind: 'delete-role-assignment', assignment: held }, 'redeploy'],
    },
    "spares the publisher's": {
      ...withAzure({ application: found({ ...application, publisherIds: [PRINCIPAL] }) }),
      refusal: 'No assignment',
      next: ['Find the assignment', `az managedapp show --ids ${id}`],
    },
    "spares the caller's own": {
      ...withAzure({ identity: found({ objectId: PRINCIPAL }) }),
      refusal: 'No assignment',
      next: 'Find the assignment',
    },
    'does not trust a list alone': {
      ...withAzure({ assignment: ABSENT }),
      refusal: 'No assignment',
      next: 'Find the assignment',
    },
    'does not choose from half a list': {
      ...withAzure({ identitiesIn: FORBIDDEN }),
      refusal: 'could not be asked',
      next: 'Find the assignment',
    },
    'does not delete what it could not restore': {
      ...withAzure({ allows: (_, action) => found(action.endsWith('delete')) }),
      ...offers('restore it'),
    },
    'takes unread permissions for none': {
      ...withAzure({ allows: FORBIDDEN }),
      ...offers('cannot tell whether it may'),
    },
    'takes unread deny assignments for some': {
      ...withAzure({ denials: FORBIDDEN }),
      ...offers('cannot tell whether it may'),
    },
    'offers nothing behind a deny assignment': {
      ...withAzure({ denials: found(['System']) }),
      refusal: '"System" would not let',
      next: 'Ask the publisher',
      also: { choices: [] },
    },
    'does not delete a delegated assignment': {
      ...alone({ delegatedManagedIdentityResourceId: id }),
      ...offers('delegated across tenants'),
    },
    'takes the one that Azure names, with no Graph': { ...naming(held), ...deletes(held) },
    'spares a named one that is a PIM activation': {
      ...answering(naming(held), { schedules: found([{ ...held, assignmentType: 'Activated' }]) }),
      refusal: 'No assignment',
      next: 'Find the assignment',
    },
    "does not delete a user's when schedules cannot be read": {
      ...naming({ ...held, principalType: 'User' }),
      ...offers('may be a PIM activation'),
    },
    'takes no other when the failed operation names one that is gone': {
      ...withAzure({
        failedOperations: failedAgo(0, NAMING),
        assignment: (wanted) => (wanted === held.id ? found(held) : ABSENT),
      }),
      refusal: 'No assignment',
      next: 'Find the assignment',
    },
    'takes the only one at the failed scope, with no Graph': {
      ...withoutGraph(atFailedScope(other)),
      ...deletes(other),
    },
    "spares the only one at the failed scope when it is a person's": {
      ...answering(atFailedScope(held), { directoryObject: found({ type: 'user' }) }),
      refusal: 'No assignment',
      next: 'Find the assignment',
    },
    'prefers what a deployment made to the known role': {
      ...withoutGraph(atFailedScope(held, stranger), { deployedAssignments: found([stranger.id]) }),
      ...deletes(stranger),
    },
    'prefers what healed an earlier run': {
      ...withoutGraph(atFailedScope(held, stranger)),
      deletedBefore: [stranger],
      ...deletes(stranger),
    },
    'does not choose between two that deployments made': {
      ...withoutGraph(atFailedScope(held, stranger), { deployedAssignments: found([held.id, stranger.id]) }),
      refusal: 'More than one',
      next: 'Delete the one that the template grants',
    },
    'does not trust the known role among unknown creators': {
      ...withoutGraph(atFailedScope(held, stranger)),
      refusal: 'More than one',
      next: 'Delete the one that the template grants',
    },
    'does not trust the known role beside one in state': {
      ...withoutGraph(atFailedScope(held, stranger)),
      state: { [APP]: { id }, 'azurerm_role_assignment.a': { id: stranger.id } },
      ...offers('More than one', 'Delete the one that the template grants'),
    },
    'takes the known role when no creator is a person': { ...atFailedScope(held, stranger), ...deletes(held) },
    "allows for a clock that is ahead of Azure's": {
      ...withoutGraph(withAzure({ failedOperations: failedAgo(2) })),
      ...deletes(held),
    },
    "takes no scope from yesterday's failure": {
      ...withoutGraph(withAzure({ failedOperations: failedAgo(24 * 60) })),
      ...offers('whether a person added', 'Delete the one that the template grants'),
    },
    'does not go by the role alone when Graph refuses': {
      ...withoutGraph(withAzure({})),
      ...offers('whether a person added', 'Delete the one that the template grants'),
    },
    'does not go by the role alone with no creator': {
      ...alone({ createdBy: undefined }),
      ...offers('whether a person added', 'Delete the one that the template grants'),
    },
    'goes by the role when that grant healed an earlier run': {
      ...withoutGraph(withAzure({})),
      deletedBefore: [held],
      ...deletes(held),
    },
    'takes a calling pipeline for no person': { ...madeByCaller(true), ...deletes(held) },
    'takes a calling user for a person': {
      ...madeByCaller(false),
      refusal: 'No assignment',
      next: 'Find the assignment',
    },
  },
  foresees: {
    'a grant that has collided before': {
      ...updating({}),
      deletedBefore: [held],
      findings: [{ address: APP, actions: [{ kind: 'delete-role-assignment', assignment: held }] }],
    },
    'a grant that never has': { ...updating({}), findings: [{ warning: 'has collided before' }] },
    'an application with no grant': { ...updating({ assignments: found([]) }), findings: [] },
    'an application that cannot be read': { ...updating({ application: FORBIDDEN }), findings: [], unchecked: ['403'] },
  },
});
