import { expect } from 'vitest';
import { readOutput } from '../../src/errors/read.js';
import { toState } from '../support/fake-terraform.js';
import { DIALECTS, printError } from '../support/logs.js';
import { FORBIDDEN, found, saying, testPlaybook } from '../support/playbook-tester.js';

const saving = (cause, name = 'Terraform') =>
  printError(undefined, 'Failed to save state', { detail: `Error saving state: ${cause}` }) +
  printError(undefined, 'Failed to persist state to backend', {
    detail: `The error shown above has prevented ${name} from writing state. It is in "errored.tfstate".`,
  });
const releasing = (cause) =>
  printError(undefined, 'Error releasing the state lock', { detail: `Error message: ${cause}` });
const [SAVING, RELEASING, SNAPSHOT] = [
  saving('403'),
  releasing('Unexpected HTTP response code 403'),
  printError(undefined, 'HTTP error: 403'),
];

const [A, B] = ['a.a', 'a.b'];
const state = (serial, objects, lineage = 'first') => {
  const resources = Object.fromEntries(Object.entries(objects).map(([address, id]) => [address, { id }]));
  return toState(resources, { serial, lineage });
};
const OWN = { id: 'own', who: 'me@here', since: 1500 };

/** By default the run created B beside A, and the file is one serial ahead. */
function given({ printed = SAVING, current = state(5, { [A]: 'a' }), serial = 6, lock, run, backend, ...more } = {}) {
  const unsaved = { path: '/work/errored.tfstate', state: state(serial, { [A]: 'a', [B]: 'b' }) };
  return {
    log: printed.includes('Failed to save') ? SAVING : RELEASING,
    run,
    aftermath: {
      ...{ errors: readOutput(printed), times: { startedAt: 1000, beganWorkAt: 2000 } },
      ...{ progress: [{ address: B, operation: 'create' }], ...more },
    },
    backend: {
      look: async () => found({ state: current, lock }),
      readUnsavedState: async () => (printed.includes('Failed to save') ? unsaved : undefined),
      mayRetry: false,
      isThisUser: (who) => who === 'me@here',
      ...backend,
    },
  };
}

const push = { kind: 'push-state', over: { lineage: 'first', serial: 5 } };
const release = { kind: 'release-lock', id: 'own' };
const pushLocked = { ...push, lock: 'own' };
const printed = SAVING + RELEASING;
const waitedOut = { hasWaitedOut: () => true };
const notOwn = (more) => ({
  ...given({ printed, lock: OWN, run: waitedOut, ...more }),
  refusal: "whether the lock is this run's",
  next: 'release no lock',
  also: { commands: [['tf', 'heal', 'push-state']] },
});
const AZURE = { type: 'azurerm', blob: {}, mayRetry: true };
const after = (cause, backend) => ({ printed: SAVING + releasing(cause), backend });
const own = (more) => ({ ...given({ lock: OWN, ...more }), actions: [pushLocked] });

testPlaybook('state-not-saved', {
  lastingFix: 'keep errored.tfstate',
  matches: saying(['could not save its state', 'tf heal push-state'], {
    'a refused write': saving(DIALECTS.sdk(403, 'AuthorizationPermissionMismatch', 'No.')),
    'a broken connection': saving('Put "https://a.blob.core.windows.net/c/k": read: connection reset by peer'),
    'a lost lease': saving(DIALECTS.sdk(412, 'LeaseIdMismatchWithBlobOperation', 'No.')),
    "another cloud's backend": saving('operation error S3: PutObject, https://s3.amazonaws.com'),
    'a lock that was not released': { log: RELEASING, says: 'could not release its lock' },
  }),
  leavesAlone: {
    "a resource's own words": printError('azurerm_thing.a', 'Failed to save state of the thing'),
    'a lock that is held': printError(undefined, 'Error acquiring the state lock', { detail: 'already locked' }),
  },
  verdicts: {
    'pushes the next serial': { ...given(), actions: [push], also: { cannotBeListed: true } },
    'pushes under its own lock, whose one release was refused': own({ printed }),
    'or never sent': own(after('giving up after 1 attempt(s): dial tcp 127.0.0.1:1: connect: connection refused')),
    'on azurerm, where the lock could not be read': own(after('failed to retrieve lock info: 504', AZURE)),
    'or its metadata not cleared': own(after('failed to delete lock info from metadata: EOF', AZURE)),
    'releases a lock alone': { ...given({ printed: RELEASING, lock: OWN }), actions: [release] },
    'goes on where the release had worked': { ...given({ printed: RELEASING }), actions: [] },
    'only moves a file that was saved after all': {
      ...given({ current: state(6, { [A]: 'a', [B]: 'b' }) }),
      actions: [expect.not.objectContaining({ over: expect.anything() })],
    },
    'pushes into an empty backend': { ...given({ current: state(1, {}, 'new') }), actions: ['push-state'] },
    'counts failed snapshots': { ...given({ printed: SNAPSHOT + SNAPSHOT + SAVING, serial: 8 }), actions: [push] },
    "counts OpenTofu's extra serial": { ...given({ printed: saving('403', 'OpenTofu'), serial: 7 }), actions: [push] },
    'trusts its own lock over a gap': { ...given({ printed, lock: OWN, serial: 9 }), actions: [pushLocked] },
    'trusts the plan file over a gap': { ...given({ plannedFrom: state(5, {}), serial: 9 }), actions: [push] },
    'sees through a move': { ...given({ current: state(5, { 'a.old': 'a' }) }), actions: [push] },

    'a writer at the same serial': {
      ...given({ serial: 5 }),
      refusal: 'Somebody else has written',
      next: 'Do not push the file',
    },
    'a writer one below, after a failed snapshot': {
      ...given({ printed: SNAPSHOT + SAVING }),
      refusal: 'cannot show',
      next: 'Do not push the file',
    },
    'a writer one below, under OpenTofu': {
      ...given({ printed: saving('403', 'OpenTofu') }),
      refusal: 'cannot show',
      next: 'Do not push the file',
    },
    'a writer who destroyed it all': {
      ...given({ current: state(6, {}) }),
      refusal: 'Somebody else has written',
      next: 'Do not push the file',
    },
    'a writer who took no lock': {
      ...given({ printed, lock: OWN, serial: 9, current: state(5, { [A]: 'a', [B]: 'theirs' }) }),
      refusal: `an object at ${B}`,
      next: 'Do not push the file',
      also: { commands: [['terraform', 'state', 'pull']], next: expect.stringContaining('Stop any queued run') },
    },
    'a writer who removed one': {
      ...given({ current: state(5, {}) }),
      refusal: `lacks ${A}`,
      next: 'Do not push the file',
    },
    'another lineage': {
      ...given({ current: state(1, { [A]: 'a' }, 'other') }),
      refusal: 'another lineage',
      next: 'Do not push the file',
    },
    'another state': {
      ...given({ isElsewhere: true }),
      refusal: 'another state',
      next: 'set the directory up',
      also: { commands: [] },
    },
    'no file': {
      ...given({ backend: { readUnsavedState() {} } }),
      refusal: 'left no errored.tfstate',
      next: 'keep that as errored.tfstate',
    },

    'waits for the backend': { ...given({ backend: { look: async () => FORBIDDEN } }), actions: ['wait'] },
    'gives up on it': {
      ...given({ backend: { look: async () => FORBIDDEN }, run: waitedOut }),
      refusal: 'not answer',
      next: 'by hand',
    },
    "waits for another's lock": { ...given({ printed, lock: { ...OWN, who: 'you@there' } }), actions: ['wait'] },
    'a lock after a release that worked': notOwn({ printed: SAVING }),
    'a lock after a release that found another': notOwn({
      printed: SAVING + releasing('lock id "a" does not match existing lock'),
    }),
    'a lock after a release whose answer was lost': notOwn(after('Unexpected HTTP response code 504')),
    'or whose connection broke': notOwn(after('read tcp 127.0.0.1:1: connection reset by peer')),
    'a refusal that may follow a try that landed': notOwn({ backend: { mayRetry: true } }),
    'on azurerm, a release that was sent': notOwn(after('executing request: unexpected status 403', AZURE)),
    'or a lease that was lost': notOwn(
      after('failed to retrieve lock info: 412 LeaseIdMismatchWithBlobOperation', AZURE),
    ),
    'an older lock': notOwn({ lock: { ...OWN, since: 999 } }),
    'the lock of a run that queued': notOwn({ lock: { ...OWN, since: 2001 } }),
    'a run that printed no work': notOwn({ times: { startedAt: 1000 } }),
  },
});
