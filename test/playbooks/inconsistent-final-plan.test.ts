import { printError } from '../support/logs.js';
import { saying, testPlaybook } from '../support/playbook-tester.js';

const ADDRESS = 'module.edge["a b"].azurerm_application_gateway.public';
const LOG = printError(null, 'Provider produced inconsistent final plan', {
  detail: `When expanding the plan for\n${ADDRESS} to include\nnew values learned so far during apply, provider "azurerm" produced an invalid new value for .tags.`,
});

testPlaybook('inconsistent-final-plan', {
  lastingFix: 'from changing during an apply',
  matches: saying('the provider planned a different change', { 'the error, whose address is only in its text': LOG }),
  leavesAlone: {
    'an invalid plan': printError(null, 'Provider produced invalid plan', { detail: 'It planned an invalid value.' }),
    'a script that quotes it': printError('terraform_data.a', 'local-exec provisioner error', {
      detail: 'Output: Provider produced inconsistent final plan',
    }),
  },
  verdicts: { 'plans again': { log: LOG, address: ADDRESS, actions: ['replan'] } },
});
