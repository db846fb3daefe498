import { expect, test } from 'vitest';
import { findAfterLaterWrites } from '../../src/engine/execute/writer/find-object.js';
import { toState } from '../support/fake-terraform.js';
import { FORBIDDEN, found } from '../support/playbook-tester.js';

const GROUP = '/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg';
const ID = `${GROUP}/providers/Microsoft.Network/virtualNetworks/net`;
const ASSIGNMENT = `${GROUP}/providers/Microsoft.Authorization/roleAssignments/one`;
const [A, B, OTHER] = ['azurerm_virtual_network.a', 'azurerm_virtual_network.b', 'azurerm_network_rules.a'];
const [BEFORE, AT, AFTER] = ['11:59:00Z', '12:00:00Z', '12:01:00Z'].map((time) => `2026-01-01T${time}`);

const says = (createdAt) => ({ resource: async () => found({ createdAt }) });
const lists = (createdTime) => ({ list: async () => found([{ id: ID.toUpperCase(), createdTime }]) });
const doubt = (address, words) => ({ ...(address && { address }), doubt: expect.stringContaining(words) });
const gone = (words) => ({ gone: expect.stringContaining(words) });

test.for([
  ['older than the run', { [A]: ID }, says(BEFORE), { address: A }],
  ['moved', { [A]: 'other', [B]: ID }, says(BEFORE), { address: B }],
  ['made again', { [A]: ID }, says(AFTER), gone('a newer one')],
  ['moved and made again', { [B]: ID }, says(AFTER), gone('a newer one')],
  ["dated by its group's list", { [A]: ID }, lists(BEFORE), { address: A }],
  ['made again, by that list', { [A]: ID }, lists(AFTER), gone('a newer one')],
  ['dated without a zone', { [A]: ID }, says('2026-01-01T12:01:00.066252'), gone('12:01:00')],
  ['dated by a placeholder', { [A]: ID }, says('0001-01-01T00:00:00Z'), doubt(A, 'does not say')],
  ['not to be read', { [B]: ID }, {}, doubt(B, 'does not say')],
  ['sharing its id', { [A]: ID, [OTHER]: ID }, says(BEFORE), doubt(A, 'does not say')],
  ['gone, with its id at another type', { [OTHER]: ID }, says(BEFORE), doubt(undefined, OTHER)],
  ['replaced by another', { [A]: 'other' }, says(BEFORE), gone('another object')],
  ['gone', {}, says(BEFORE), gone('does not have')],
])('an object that is %s', async ([, ids, answers, expected]) => {
  expect(await find({ address: A, id: ID }, ids, answers)).toEqual(expected);
});

test("an association does not take its parent's age for its own", async () => {
  const address = 'azurerm_network_association.a';
  expect(await find({ address, id: ID }, { [address]: ID }, says(BEFORE))).toEqual(doubt(address, 'does not say'));
});

test('a role assignment has its own word for its age', async () => {
  const [address, assignment] = ['azurerm_role_assignment.a', async () => found({ createdOn: BEFORE })];
  expect(await find({ address, id: ASSIGNMENT }, { [address]: ASSIGNMENT }, { assignment })).toEqual({ address });
});

function find(object, ids, answers) {
  const state = toState(Object.fromEntries(Object.entries(ids).map(([address, id]) => [address, { id }])));
  const azure = { resource: async () => FORBIDDEN, list: async () => FORBIDDEN, ...answers };
  return findAfterLaterWrites({ ...object, at: AT }, state, async () => azure);
}
