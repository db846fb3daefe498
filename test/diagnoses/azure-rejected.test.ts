import { diagnosedIn, testDiagnosis } from '../support/diagnosis-tester.js';
import { DIALECTS, GROUP, inEveryDialect, printError, PRINCIPAL, refusal } from '../support/logs.js';
import { expect, test } from 'vitest';

const MESSAGE = `The range "10.0.0.0/33" of 'a' is not valid.`;
const nest = (code, inner) => ({ code, message: JSON.stringify({ error: inner }) });
const NESTED = {
  code: 'DeploymentFailed',
  message: 'See details.',
  details: [nest('BadRequest', { code: 'BadRange', message: MESSAGE })],
};

const GATEWAY = `${GROUP}/providers/Microsoft.Network/applicationGateways/a`;
const SERVICE_RULES = [
  ['NetcfgInvalidSubnet', 'No.', "inside its virtual network's address space"],
  ['VnetAddressSpacesOverlap', 'No.', 'no connected network or subnet uses'],
  ['SubnetIsFull', 'No.', 'Use a larger subnet'],
  ['SecurityRuleConflict', 'No.', 'the same priority and direction'],
  ['SecurityRuleParameterContainsUnsupportedValue', 'No.', 'as the single prefix'],
  ['OnlyOneGroupIdPermitted', 'No.', 'must name one subresource'],
  ['ApplicationGatewaySubnetInboundTrafficBlockedByNetworkSecurityGroup', 'No.', 'must admit GatewayManager'],
  ['BadRequest', 'It cannot be linked to multiple zones.', 'Use that zone'],
  ['PublicAccessNotPermitted', 'No.', 'access type private'],
  ['PlatformImageNotFound', 'No.', 'does not offer that image'],
  ['BadRequest', 'The size cannot boot Hypervisor Generation 1.', 'of different generations'],
  ['BadRequest', 'That kind is not available in resource group rg.', 'in a new resource group'],
  ['BadRequest', "Category 'Audit' is not supported.", 'azurerm_monitor_diagnostic_categories'],
  ['Conflict', "Data sinks can't be reused.", 'Another diagnostic setting'],
  ['BadRequest', 'Failed to resolve table Logs.', 'Correct the query or its scope'],
  ['DeploymentModelNotSupported', 'No.', 'az cognitiveservices model list'],
  ['RoleAssignmentUpdateNotPermitted', 'No.', 'Give this one a new name'],
  ['UnmatchedPrincipalType', 'No.', "never to an application's"],
];
const BLAME = 'objects to the request';
const polled = (code, message) => printError('azurerm_thing.a', `creating it: ${DIALECTS.polling(200, code, message)}`);
const GO_ERROR =
  'autorest.DetailedError{Original:(*azure.RequestError)(0xc000123456), PackageType:"a.Client", Method:"Get", StatusCode:400, Message:"Failure responding to request", ServiceError:[]uint8(nil), Response:(*http.Response)(0xc000654321)}';

testDiagnosis('azure-rejected', {
  matches: {
    ...Object.fromEntries(
      SERVICE_RULES.map(([code, message, says]) => [
        `the rule behind ${code}: ${message}`,
        { log: refusal(400, code, message), says, omits: BLAME },
      ]),
    ),
    "a value in azapi's body, where no provider sends a default": {
      log: printError('azapi_resource.a', DIALECTS.track2(400, 'InvalidParameter', "'size' is not allowed.")),
      says: 'Check the body against the API version',
      omits: 'default',
    },
    'a value in a downloaded module': {
      log: refusal(400, 'InvalidParameter', "'size' is invalid.").replace('main.tf', '.terraform/modules/m/main.tf'),
      says: 'try a newer version of the module, or of the provider',
    },
    'a refresh, which the code has no part in': {
      log: printError(
        'azurerm_thing.a',
        `retrieving it: ${DIALECTS.sdk(400, 'BadRequest', 'Offers are not supported.')}`,
      ),
      says: 'a request that the provider makes by itself',
      omits: BLAME,
    },
    "a data source's read, which is made from the code": {
      log: printError('module.m.data.azurerm_thing.a', `retrieving it: ${DIALECTS.sdk(400, 'InvalidName', 'No a_b.')}`),
      says: BLAME,
    },
    'the look before a create, which has the name from the code': {
      log: printError(
        'azurerm_thing.a',
        `checking for presence of it: ${DIALECTS.sdk(400, 'InvalidName', 'The name a_b is invalid.')}`,
      ),
      says: BLAME,
    },
    'a wrong value': {
      log: refusal(400, 'BadRange', 'The retention must be between 1 and 35.'),
      says: [BLAME, 'Correct the value', 'the provider sent a default'],
      omits: 'activity-log',
    },
    'settings that do not go together': {
      log: refusal(409, 'Conflict', 'Always On is not supported on the Free tier.'),
      says: "does not go with this resource's tier",
    },
    'a change that needs a replacement': {
      log: refusal(400, 'BadRequest', "The property 'zones' cannot be changed."),
      says: ['cannot make this change in place', 'loses what it holds'],
    },
    'a part that is in use': {
      log: refusal(400, 'BadRequest', 'The rule is referenced by a listener.'),
      says: 'a part that the code leaves out',
    },
    'a part that names another part wrongly': {
      log: refusal(
        400,
        'InvalidResourceReference',
        `Resource ${GATEWAY}/probes/a referenced by resource ${GATEWAY}/rules/b was not found.`,
      ),
      says: 'One part of this resource names another',
      omits: 'in use',
    },
    'an id of the wrong kind': {
      log: refusal(400, 'InvalidJsonReferenceWrongType', 'It should be a widget.'),
      says: 'the id of another kind of resource',
    },
    'an empty name': { log: refusal(405, 'Failed', 'No PUT here.', undefined, 'Thing Name: ""'), says: 'is empty' },
    'a property that a 400 names': { log: refusal(400, 'Nope', "The property 'Idle' is odd."), says: BLAME },
    'a 404 of Graph': {
      log: printError('azuread_group_member.a', 'removing it: unexpected status 404 received with no body'),
      says: 'an object id and not a client id',
    },
    'a refusal of Graph, which the activity log does not hold': {
      log: refusal(400, 'BadRequest', 'Bad request.', 'azuread_group.a'),
      says: 'TF_LOG',
      omits: 'activity',
    },
    'a date, which may be stale and not wrong': {
      log: refusal(400, 'BadRequest', 'The start time must be in the future.'),
      says: 'plan and run again',
      omits: BLAME,
    },
    'a duplicate': { log: refusal(400, 'BadRequest', 'The sink is already configured.'), says: 'has this already' },
    'a wrong id under a refusal of the caller': {
      log: refusal(403, 'LinkedAuthorizationFailed', "However the linked subscription 'x' was not found."),
      says: 'Check that name or id',
      omits: 'grant',
    },
    "Azure's own fault": {
      log: polled('WidgetFailed', 'The widget met an internal error.'),
      says: ["Azure's own fault", 'the code may be right'],
      omits: [BLAME, 'proxy'],
    },
    'looks temporary': {
      log: polled('WidgetBusyElsewhere', 'The server is not in an accessible state.'),
      says: 'Run again in a few minutes',
      omits: BLAME,
    },
    'a new custom role': {
      log: refusal(400, 'RoleAssignmentScopeNotAssignableToRoleDefinition', 'The role is not offered here.'),
      says: ['this passes', 'assignable scopes'],
    },
    'a parent that failed': {
      log: refusal(400, 'WidgetHostNotProvisioned', 'The host has not been provisioned successfully.'),
      says: 'Something that this depends on failed',
    },
    'an image behind a time-out': {
      log: polled('ContainerAppOperationError', "Failed to provision revision for 'a'. Details: Operation expired."),
      says: ['image could not be pulled', '"AcrPull"'],
    },
    'a script that quotes a wrong value': {
      log: polled('VMExtensionProvisioningError', 'stderr: the value is invalid'),
      says: 'the extension or its script failed',
      omits: BLAME,
    },
    "a cluster's nodes": {
      log: polled('VMExtensionProvisioningError', 'CSE failed with exit code 50.'),
      says: "subnet's DNS servers",
    },
    'a rule of PIM': {
      log: refusal(400, 'RoleAssignmentRequestPolicyValidationFailed', 'These rules failed: ExpirationRule.'),
      says: "role's PIM settings",
    },
    'a licence': {
      log: refusal(400, 'WidgetLicenseRequired', 'The tenant lacks one.'),
      says: 'about the subscription or the tenant',
      omits: BLAME,
    },
    'a message that names nothing': {
      log: refusal(400, 'InvalidRequest', 'The request is invalid.'),
      says: ['the code may be right', 'az monitor activity-log list --resource-group rg', '--subscription 11111111'],
      omits: BLAME,
    },
    'a message of no known kind': {
      log: refusal(409, 'WidgetEmpty', 'The fleet is empty.'),
      says: 'tf cannot tell whether',
      omits: BLAME,
    },
    'an empty answer': {
      log: printError('azurerm_thing.a', DIALECTS.autorest(400, '', '')),
      says: ['Status 400.', 'TF_LOG=DEBUG', 'holds secrets'],
    },
    'an operation that failed with no reason': {
      log: printError('azurerm_thing.a', 'creating it: polling after CreateOrUpdate: polling failed'),
      says: ['The operation failed in Azure.', 'does not say what is wrong'],
    },
    'a Go value in place of the answer': {
      log: printError('azurerm_thing.a', `listing it: ${GO_ERROR}`),
      says: ['Status 400.', 'does not say what is wrong'],
      omits: ['0xc', 'ServiceError', 'Failure responding'],
    },
    'a Go value that holds the answer': {
      log: printError(
        'azurerm_thing.a',
        'listing it: &azure.ServiceError{Code:"BadRange", Message:"It is too wide", Target:(*string)(nil)} StatusCode=400',
      ),
      says: 'BadRange: It is too wide.',
      omits: 'Target',
    },
    'pointers in place of the message': {
      log: refusal(400, 'BadRange', '&{0xc000123456 0xc000654321 <nil>}'),
      says: 'BadRange.',
      omits: '0xc',
    },
    'a number as the code': { log: refusal(409, '100001', 'It is empty.'), says: '100001: It is empty.', omits: ': 1' },
    'additional information before the error': {
      log: printError(
        'azapi_resource.a',
        `RESPONSE 400: Bad ${JSON.stringify({ error: { additionalInfo: [{ info: { code: 'Success', message: 'Inner.' } }], code: 'BadRange', message: 'Outer.' } })}`,
      ),
      says: 'BadRange: Outer.',
    },
    'a request id': {
      log: refusal(400, 'BadRange', `No. RequestId:${PRINCIPAL} Time:2025`),
      says: `BadRange: No. The request id is ${PRINCIPAL}.`,
    },
    'a status with no code': {
      log: printError(null, 'executing request: unexpected status 412 The blob has a lease.'),
      says: 'Status 412: The blob has a lease.',
    },
    'a lease': {
      log: refusal(412, 'LeaseIdMissing', 'No lease id was specified.'),
      says: 'the lock of another run',
      omits: BLAME,
    },
    'a body that was cut short': {
      log: printError('azapi_resource.a', 'RESPONSE 400: Bad {"error":{"code":"BadRange","message":"The range is'),
      says: 'BadRange: The range is',
    },
  },
  leavesAlone: {
    'a configuration error': printError(null, 'Unsupported argument', {
      detail: 'An argument named "code" is not expected here.',
    }),
    'a bare time-out': printError(
      'azurerm_thing.a',
      'waiting: StatusCode=0 -- Original Error: context deadline exceeded',
    ),
    'another provider': refusal(400, 'BadRange', 'No.', 'databricks_job.a'),
    "a provisioner's output": printError('azurerm_thing.a', 'local-exec provisioner error', {
      detail: DIALECTS.sdk(400, 'BadRange', 'No.'),
    }),
    'what a playbook knows': refusal(409, 'AnotherOperationInProgress', 'Another operation is in progress.'),
  },
});

test.for(
  Object.entries({
    ...inEveryDialect('azurerm_thing.a', 400, 'BadRange', MESSAGE),
    'JSON inside JSON': printError(
      'azurerm_thing.a',
      `unexpected status 400 with response: ${JSON.stringify({ error: NESTED })}`,
    ),
  }),
)('gives the innermost code and message, and no more, of %s', ([, log]) => {
  expect(diagnosedIn(log).map(({ cause }) => cause)).toEqual([`BadRange: ${MESSAGE}`]);
});
