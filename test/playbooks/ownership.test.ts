import { expect, test } from 'vitest';
import { traceHistory } from '../../playbooks/shared/history.js';
import { compareWriter, judgeOwnership } from '../../playbooks/shared/ownership.js';
import { GROUP } from '../support/logs.js';
import { FORBIDDEN, found } from '../support/playbook-tester.js';

const id = `${GROUP}/providers/Microsoft.Network/virtualNetworks/a`;
const guid = (digit) => '00000000-0000-0000-0000-000000000000'.replaceAll('0', digit);
const identity = { objectId: guid(1), clientId: guid(2), isProgram: true };
const person = { objectId: guid(1), clientId: guid(2), userName: 'me@example.com', isProgram: false };
const ME = { name: guid(1), objectId: guid(1) };
const ALICE = { name: 'alice@example.com', objectId: guid(3) };

/** Every time below is in minutes after the lock was taken. */
const at = (minutes) => Date.parse('2026-12-28T09:10:00Z') + minutes * 60_000;
const write = (minutes, by = ME, more = {}) => ({ id, kind: 'write', at: at(minutes), by, ...more });
const create = (minutes, by) => write(minutes, by, { kind: 'create' });
const times = (created, changed = created) => found({ createdAt: at(created), changedAt: at(changed) });
const stamp = (created, createdBy, modified = created, modifiedBy = createdBy) => ({
  ...{ createdAt: new Date(at(created)).toISOString(), createdBy },
  ...{ modifiedAt: new Date(at(modified)).toISOString(), modifiedBy },
});
const UNLISTED = found(undefined);

function judge({ log = [write(2)], listed = times(2), stamp = {}, newParent = {}, now = 600, ...facts }) {
  const history = traceHistory({
    id,
    stamp,
    listed,
    newParent,
    log: Array.isArray(log) ? found(log) : log,
    readAt: at(now),
  });
  return judgeOwnership({ history, identity, stoppedApplySince: at(0), startedAt: at(now), ...facts });
}

const OWN = 'Created by this identity on 2026-12-28 at 09:12 UTC, 2m after the lock was taken.';
const BY_ALICE = `${OWN} Changed by alice@example.com on 2026-12-28 at 10:10 UTC.`;
const later = (path) => ({ log: [write(2), write(60, ALICE, { id: id + path })] });

test.for(
  Object.entries({
    'made in the stopped apply': [{}, 'stopped-apply', OWN],
    'made and updated in it': [{ log: [write(2), write(300)] }, 'stopped-apply', OWN],
    'older than the log, with no lock': [
      { log: [], listed: times(-200_000), stoppedApplySince: undefined },
      'other',
      'by whom',
    ],
    'a child that only somebody else has written': [
      { log: [write(2, ALICE)], listed: UNLISTED },
      'other',
      'Changed by alice',
    ],
    'made after this run began': [{ startedAt: at(1) }, 'unknown', 'after this run began'],
    'a child whose create got a 201': [{ log: [create(2)], listed: UNLISTED }, 'stopped-apply', OWN],
    'such a child of an older resource': [
      { log: [create(2)], listed: UNLISTED, newParent: null },
      'unknown',
      'may lack its latest change',
    ],
    'a child whose first write got a 200': [{ listed: UNLISTED }, 'unknown', 'does not say who created it'],
    'an older one that the apply only updated': [
      { log: [create(2)], listed: times(-200_000, 2) },
      'other',
      'Created on 2026-08-11 at 11:50 UTC. Azure does not say by whom',
    ],
    'a stamp that dates an update as the create': [
      { stamp: stamp(2, guid(2)), listed: times(-500, 2) },
      'other',
      'does not say by whom',
    ],
    'another maker': [
      { log: [write(-60, ALICE), write(2)], listed: times(-60), otherTags: { owner: 'payments-team' } },
      'other',
      'Created by alice@example.com on 2026-12-28 at 08:10 UTC. Changed by this identity on 2026-12-28 at 09:12 UTC. It has the tag owner=payments-team, which the configuration lacks.',
    ],
    'another maker while the apply ran': [
      { log: [write(2, ALICE)] },
      'other',
      '2m after the lock was taken, so the stopped apply may have run as that identity.',
    ],
    'another maker by the stamp alone': [{ log: FORBIDDEN, stamp: stamp(2, ALICE.name) }, 'other', 'Created by alice'],
    'this identity before the lock': [{ log: [write(-1)], listed: times(-1) }, 'unknown', 'before the lock was taken.'],
    'this identity after the six hours': [{ log: [write(361)], listed: times(361) }, 'unknown', 'more than six hours'],
    'no lock': [{ stoppedApplySince: undefined }, 'unknown', 'Created by this identity on 2026-12-28 at 09:12 UTC.'],
    'no sign-in': [{ identity: undefined }, 'unknown', `Created by ${guid(1)}`],
    'a later writer': [later(''), 'unknown', BY_ALICE],
    'a later writer of its tags': [later('/providers/Microsoft.Resources/tags/default'), 'unknown', BY_ALICE],
    'a later writer of a child': [later('/subnets/s'), 'unknown', BY_ALICE],
    'a lock that somebody put on it': [later('/providers/Microsoft.Authorization/locks/l'), 'stopped-apply', OWN],
    'a write to one with a longer name': [later('b'), 'stopped-apply', OWN],
    'a writer between two of its own': [{ log: [write(2), write(60, ALICE), write(70)] }, 'unknown', BY_ALICE],
    'a later write with no caller': [{ log: [write(2), write(60, null)] }, 'unknown', 'Changed on'],
    'its own write after the six hours': [{ log: [write(2), write(361)] }, 'unknown', 'Changed by this identity'],
    'an empty log': [{ log: [] }, 'unknown', '(the activity log does not show its creation)'],
    'an empty log, whatever the stamp says': [{ log: [], stamp: stamp(2, guid(2)) }, 'unknown', 'may have changed it'],
    'a log that answers 403': [
      { log: FORBIDDEN, listed: UNLISTED },
      'unknown',
      'Azure does not say who created it (the activity log answered 403).',
    ],
    'a 403, whatever the stamp says': [{ log: FORBIDDEN, stamp: stamp(2, guid(2)) }, 'unknown', 'answered 403'],
    'a list that answers 403': [{ log: [create(2)], listed: FORBIDDEN }, 'unknown', 'list of resources answered 403'],
    'made again by another': [
      { log: [create(2), write(3, ALICE, { kind: 'delete' }), create(4, ALICE)], listed: UNLISTED },
      'other',
      'Created by alice',
    ],
    "made again after another's group was deleted": [
      { log: [create(-9, ALICE), write(1, ME, { id: GROUP, kind: 'delete' }), create(2)], listed: UNLISTED },
      'stopped-apply',
      OWN,
    ],
    'made again, which the log lacks so far': [{ log: [create(2)], listed: times(9), now: 10 }, 'unknown', 'by whom'],
    'a change that the log lacks so far': [{ listed: times(2, 590) }, 'unknown', 'does not show its latest change yet'],
    'a change time that the log would have explained by now': [{ listed: times(2, 12) }, 'stopped-apply', OWN],
    'a recent change that the log explains': [{ now: 10 }, 'stopped-apply', OWN],
    'a writer that only the stamp shows': [{ stamp: stamp(2, guid(2), 60, ALICE.name), now: 61 }, 'unknown', BY_ALICE],
    'a stamp that shows no later write': [
      { stamp: stamp(2, guid(2)), listed: times(2, 12), now: 13 },
      'stopped-apply',
      OWN,
    ],
    'a tag from a policy': [
      { otherTags: { a: 'b\nc', d: '', e: 'f', g: 'h' } },
      'stopped-apply',
      'a=b c, d=, e=f and 1 more',
    ],
    'an earlier attempt': [
      { log: [], wasCreatedByRun: true },
      'this-run',
      'An earlier attempt of this run created it.',
    ],
    'an earlier attempt that lost a race': [{ log: [write(2, ALICE)], wasCreatedByRun: true }, 'other', 'alice'],
  }),
)('%s', ([, [given, owner, words]]) => {
  expect(judge(given)).toMatchObject({ owner, summary: words.includes(OWN) ? words : expect.stringContaining(words) });
});

test.for([
  ['its object id', { name: guid(1) }, identity, 'same'],
  ['its application id', { name: guid(2) }, identity, 'same'],
  ['another id', { name: guid(3) }, identity, 'other'],
  ['another id, with no application id to compare', { name: guid(3) }, { ...identity, clientId: undefined }, 'unsure'],
  ['a person, for a program', { name: ALICE.name }, identity, 'other'],
  ['a name of no known form', { name: 'Microsoft.Insights' }, identity, 'unsure'],
  ["a person's own name", { name: 'ME@example.com' }, person, 'same'],
  ['what may be their other address', { name: 'me@example.org' }, person, 'unsure'],
  ['their other address with their object id', { name: 'me@example.org', objectId: guid(1) }, person, 'same'],
  ['the tool that they signed in with', { name: guid(2) }, person, 'unsure'],
])('compares %s', ([, writer, caller, result]) => {
  expect(compareWriter(writer, caller)).toBe(result);
});
