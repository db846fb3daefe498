import { expect, test } from 'vitest';
import { readOutput } from '../../src/errors/read.js';
import { findVeto } from '../../src/errors/vetoes.js';

const SUMMARY = 'restarting the machine: unexpected status 429 with error: TooManyRequests: Slow down.';
const printed = (subject) =>
  `\nError: ${SUMMARY}\n\n  with ${subject},\n  on main.tf line 1, in resource "a_b" "c":\n   1: x\n\nDetail.\n`;
const asJson = (address) => `${JSON.stringify({ '@level': 'error', diagnostic: { summary: SUMMARY, address } })}\n`;

test.for([
  'action.azurerm_virtual_machine_power.a, called from terraform_data.t',
  'module.m["a b"].action.azurerm_virtual_machine_power.a[0], called from module.m["a b"].terraform_data.t',
  'terraform_data.t, called from action.azurerm_virtual_machine_power.a',
  'action.azurerm_virtual_machine_power.a',
])('an error with %s is a failed action', (subject) => {
  for (const output of [printed(subject), asJson(subject)])
    expect(findVeto(readOutput(output))?.reason).toContain('An action failed');
});

test.for(['azurerm_monitor_action_group.a', 'module.action.azurerm_subnet.a'])('an error with %s is not', (subject) => {
  for (const output of [printed(subject), asJson(subject)]) expect(findVeto(readOutput(output))).toBeUndefined();
});
