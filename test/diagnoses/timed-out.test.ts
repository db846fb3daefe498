import { testDiagnosis } from '../support/diagnosis-tester.js';
import { DIALECTS, GROUP, printError } from '../support/logs.js';

const EXCEEDED = 'context deadline exceeded';

testDiagnosis('timed-out', {
  matches: {
    "azapi's request, which hides a 429 that lasted": {
      log: printError('azapi_resource.a', 'Failed to create/update resource', {
        detail: `creating/updating Resource: (ResourceId "${GROUP}/providers/A.B/c/d" / Api Version "1"): ${EXCEEDED}`,
      }),
      says: ['in silence after a 429', 'TF_LOG=DEBUG', 'az monitor activity-log list --resource-group rg'],
    },
    'a create that Azure had accepted': {
      log: printError('azurerm_thing.a', `creating it: polling after CreateOrUpdate: ${EXCEEDED}`),
      says: ['may have gone on', "raise create or update in the resource's timeouts", 'then not in state'],
      omits: '429',
    },
    'a delete': {
      log: printError('azurerm_thing.a', "deleting it: timeout while waiting for state to become 'Gone'"),
      says: 'raise delete in',
      omits: 'not in state',
    },
    'a read, which the activity log does not hold': {
      log: printError('azurerm_thing.a', `retrieving it (Resource Group "rg"): ${EXCEEDED}`),
      says: 'raise read in',
      omits: ['activity', 'not in state'],
    },
  },
  leavesAlone: {
    'a time-out that quotes Azure': printError(
      'azapi_resource.a',
      `${EXCEEDED}, last retryable error: ${DIALECTS.track2(400, 'BadRange', 'No.')}`,
    ),
    'another provider': printError('helm_release.a', EXCEEDED),
    "terraform's own": printError(undefined, 'Failed to query available provider packages', { detail: EXCEEDED }),
    'the backend, which has no timeouts block': printError(
      undefined,
      `Failed to get existing workspaces: listing (Resource Group "rg"): ${EXCEEDED}`,
    ),
    'an interrupt': printError('azurerm_thing.a', 'creating it: context canceled'),
  },
});
