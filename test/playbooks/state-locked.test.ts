import { expect } from 'vitest';
import { quoteFlag } from '../../src/support/shell.js';
import { DIALECTS, printError } from '../support/logs.js';
import { FORBIDDEN, found, testPlaybook } from '../support/playbook-tester.js';

const locking = (message, address) =>
  printError(address, 'Error acquiring the state lock', { detail: `Error message: ${message}` });
const HELD =
  'state blob is already locked\nLock Info:\n  ID:        abc\n  Path:      c/k\n  Who:       a@b\n  Version:   1.9.0';
const log = locking(HELD);
const bare = locking('2 errors occurred:\n* state blob is already locked\n* blob metadata "terraformlockid" was empty');

const named = { allowedNames: ['abc'] };
const waitedOut = { hasWaitedOut: () => true };
const release = { actions: [{ kind: 'release-lock', id: 'abc' }], also: { allowedOnlyAs: 'abc' } };
const onAzure = (answer) => ({
  type: 'azurerm',
  blob: { account: 'a', container: 'c', name: 'k' },
  readBlob: async () => answer,
});
const byHand = {
  refusal: 'gave up',
  next: [
    'the run that holds it is dead',
    'az storage blob lease break --account-name a --container-name c --blob-name k',
  ],
};

testPlaybook('state-locked', {
  lastingFix: 'one run at a time',
  matches: {
    'a held lease': { log, says: 'terraform force-unlock abc' },
    "the http backend of 1.5, whose details are the caller's": {
      log: locking(HELD.replace('state blob is already locked', 'HTTP remote state already locked:\nID=theirs')),
      says: 'terraform force-unlock theirs',
    },
    'a lease with no metadata': { log: bare, says: 'holds the lock on the state' },
  },
  leavesAlone: { 'a 403': locking(DIALECTS.sdk(403, 'AuthorizationFailure', 'No.')) },
  verdicts: {
    'waits, for two minutes': { log, actions: [{ kind: 'wait', patience: 120_000 }] },
    'says at once how to release it': {
      ...{ log, actions: ['wait'] },
      also: { warning: expect.stringContaining('--heal-allow=state-locked:abc') },
    },
    'quotes that flag for the shell': {
      ...{ log, actions: ['wait'], run: { allowFlag: (id) => `--heal-allow=state-locked:${id}@"my app"` } },
      also: { warning: expect.stringContaining(quoteFlag('--heal-allow=state-locked:abc@"my app"')) },
    },
    'then offers to release it, by name': { log, run: waitedOut, ...release },
    'does not offer a lock that was taken after tf had started': {
      log: locking(`${HELD}\n  Created:   2026-01-02 03:04:05 +0000 UTC`),
      ...{ run: { ...waitedOut, startedAt: Date.UTC(2026, 0, 2) } },
      ...{ refusal: 'most likely alive', next: 'once the run that holds the lock has ended' },
    },
    'releases a named lock at once': { log, run: named, ...release },
    'waits for any other lock': { log, run: { allowedNames: ['ab'] }, actions: ['wait'] },
    "leaves a data source's lock": { log: locking(HELD, 'data.a.b'), run: named, actions: ['wait'] },
    'leaves a local lock': {
      log,
      run: { ...named, ...waitedOut },
      backend: { type: 'local' },
      refusal: 'gave up',
      next: 'once the run that holds the lock has ended',
    },
    'leaves the lock under init': { log, run: { ...named, command: 'init' }, actions: ['wait'] },
    'names a lease with no metadata by the tag of the blob': {
      ...{ log: bare, run: waitedOut, backend: onAzure(found({ etag: '0x1', writtenAt: 0, hasBareLease: true })) },
      ...{ actions: [{ kind: 'break-lease', etag: '0x1' }], also: { allowedOnlyAs: 'lease-0x1' } },
    },
    'prints the command for a blob that it cannot read': {
      log: bare,
      run: waitedOut,
      backend: onAzure(FORBIDDEN),
      ...byHand,
    },
  },
});
