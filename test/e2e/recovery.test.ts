// Twelve orphans in four layers, and the commands of docs/guides/recovery.md.
import { expect } from 'vitest';
import { exited, requireCleanPlan, test } from '../support/e2e.js';
import { startInTerminal } from '../support/pty.js';
import { changeAgent, listInstances, listWrites, paste, readManual, shortenLockWait } from '../support/recovery.js';
import { leaveStoppedApply, readPrintedCommand } from '../support/stopped-apply.js';

const STOPS = ['kill', 'cancel'];
const count = (text, phrase) => text.split(phrase).length - 1;
const addressesOf = (list) => list.map(({ address }) => address).sort();

async function stop(bed, how) {
  const stopped = await leaveStoppedApply(bed, { how });
  const { backend, orphans, lock } = stopped;
  const held = addressesOf(await listInstances(backend));
  expect([orphans.length, held.length, lock?.Operation]).toEqual(
    how === 'kill' ? [12, 0, 'OperationTypeApply'] : [12, 18, undefined],
  );
  expect(addressesOf(orphans).filter((address) => held.includes(address))).toEqual([]);
  shortenLockWait(bed);
  return stopped;
}

async function requireFinished(bed, { backend, orphans, remaining }) {
  expect([await backend.lock(), listWrites(bed)]).toEqual([undefined, remaining]);
  const ids = new Map((await listInstances(backend)).map(({ address, id }) => [address, id.toLowerCase()]));
  expect(orphans.map(({ address }) => ids.get(address))).toEqual(orphans.map(({ id }) => id.toLowerCase()));
  await requireCleanPlan(bed);
}

test.for(STOPS)('after a %s, one command and one yes finish the apply at a terminal', async (how, { bed }) => {
  const stopped = await stop(bed, how);
  const [command] = readManual('At a terminal');
  const terminal = startInTerminal(bed, ['-c', command], {}, { program: '/bin/sh' });
  if (how === 'cancel') await terminal.answer('Enter a value:', 'yes');
  await terminal.see('[y/N');
  expect(terminal.text()).toContain('12 to import, 2 to add, 0 to change, 0 to destroy');
  expect([await stopped.backend.lock(), listWrites(bed)]).toEqual([stopped.lock, []]);
  terminal.type('y\r');

  exited(await terminal.finished, 0);
  await requireFinished(bed, stopped);
});

test.for(STOPS)('after a %s, one plan and one approval finish the apply on another agent', async (how, { bed }) => {
  const stopped = await stop(bed, how);
  const { backend, lock, orphans } = stopped;
  const before = await backend.state();
  const [plan, apply] = readManual('In a reviewed pipeline');

  exited(await paste(bed, lock ? plan : plan.replace(/--heal-allow\S+/, ''), { LOCK_ID: lock?.ID }), 0);
  expect(addressesOf(bed.journal()[0].review.repairs)).toEqual(addressesOf(orphans));
  expect([await backend.lock(), await backend.state(), listWrites(bed)]).toEqual([undefined, before, []]);

  await changeAgent(bed, backend, ['tfplan']);
  exited(await paste(bed, apply), 0);
  await requireFinished(bed, stopped);
});

test.for(STOPS)(
  'after a %s, the first run prints one command, which finishes on another agent',
  async (how, { bed }) => {
    const stopped = await stop(bed, how);
    const { backend, lock } = stopped;
    const [command] = readManual('In a pipeline with no review');

    const { stderr } = exited(await paste(bed, command), 1);
    expect([await backend.lock(), listWrites(bed)]).toEqual([lock, []]);
    if (lock) {
      expect(count(stderr, 'Error acquiring the state lock')).toBe(1);
      const beforeWait = stderr.slice(0, stderr.indexOf('Waiting'));
      for (const words of [`${lock.Who} has held it for`, `--heal-allow=state-locked:${lock.ID}`])
        expect(beforeWait).toContain(words);
    }

    await changeAgent(bed, backend);
    exited(await paste(bed, readPrintedCommand(stderr)), 0);
    await requireFinished(bed, stopped);
  },
);
