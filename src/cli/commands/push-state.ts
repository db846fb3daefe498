import { statSync } from 'node:fs';
import { judgeVersions, listMissing } from '../../../playbooks/shared/other-writers.js';
import { describeHolder, unlockByHand } from '../../../playbooks/shared/locks.js';
import { MERGE_BY_HAND, type PushState } from '../../actions/push-state.js';
import type { Lock } from '../../diagnostics/lock.js';
import type { Engine } from '../../engine/assemble.js';
import { repair } from '../../playbook-api/index.js';
import { abridge } from '../../report/text.js';
import { UserError } from '../../support/errors.js';
import type { Command } from '../../support/shell.js';
import { Stop } from '../../support/stop.js';
import { saveByHand } from '../../terraform/unsaved-state.js';
import { openEngine } from '../healing.js';
import { type Context, launchFor, requireVariablesOnly } from './context.js';

const PLAYBOOK = 'state-not-saved';
const MOST_LISTED = 20;

interface Advice {
  reason: string;
  details?: string[];
  next: string;
  commands?: Command[];
}

/** Saves an `errored.tfstate` that no heal has. The person's word stands in for what a heal knows of its own run. */
export async function pushState(
  context: Context,
  variables: string[],
  { lockId, yes = false }: { lockId?: string; yes?: boolean },
): Promise<number> {
  // Whoever runs this has waited for the backend already.
  const settings = { ...context.settings, tuning: { [PLAYBOOK]: { patience: 0 } } };
  const launch = requireVariablesOnly(launchFor({ ...context, settings }, 'plan', variables));
  const { engine, terminal } = await openEngine(launch);
  const { page } = terminal;
  const stop = (advice: Advice) => {
    const { reason, details = [], next, commands = [] } = engine.person.mask(advice);
    page.heading(`Stopped. ${reason}`, 'red');
    page.items(details);
    page.field('Next', [next]);
    page.commands(
      '',
      commands.map((command) => engine.directory.print(command)),
    );
    return 1;
  };

  const unsaved = await engine.backend.readUnsavedState();
  if (!unsaved) throw new UserError(`there is no errored.tfstate in ${launch.line.directory}.`);
  page.heading(`Saving ${unsaved.path} to the workspace ${launch.origin.workspace}`);
  const sight = await engine.backend.look();
  if (sight.status === 'unknown')
    return stop({
      reason: 'The backend does not answer.',
      details: [sight.reason],
      next: 'Run this again once it does.',
    });
  const { state: current, lock } = sight.value;
  const isSaved = current.holdsSameAs(unsaved.state);
  const versions = isSaved ? undefined : judgeVersions(current, unsaved.state);
  if (versions && 'doubt' in versions) return stop({ reason: versions.doubt, ...MERGE_BY_HAND });
  if (lock && (!lock.id || lock.id !== lockId)) return stop(adviseOnLock(lock, unsaved.path, engine));

  // Without its lock anyone may have written, and the file's serial can be ahead of theirs.
  const dropped = lock ? [] : listMissing(current, unsaved.state).map(({ address }) => address);
  if (dropped.length) {
    page.field('Drops', abridge(dropped, MOST_LISTED));
    const question = 'Only the backend has these objects. Did the run that left the file destroy them all?';
    if (!yes && !(await engine.prompter?.confirm(question, engine.cancellation.signal))) {
      const next = `If the run that left the file destroyed them all, add --yes. Else somebody has applied since. ${MERGE_BY_HAND.next}`;
      return stop({ ...MERGE_BY_HAND, reason: 'The backend has objects that the file lacks.', next });
    }
  }
  if (settings.mode === 'dry-run') return stop({ reason: 'This is a dry run.', next: 'Run it again with --heal=ask.' });

  const over = isSaved ? undefined : { lineage: current.lineage, serial: current.serial };
  const failure = await save(engine, { kind: 'push-state', path: unsaved.path, over, lock: lock?.id });
  if (failure?.why.code === 'repair-failed' && lock) return stop({ ...failure.why, ...releaseFirst(lock, engine) });
  if (failure) return stop(failure.why);
  page.heading('State is saved and unlocked.', 'green');
  return 0;
}

function adviseOnLock(lock: Lock, path: string, engine: Engine): Advice {
  const found = { reason: 'State is locked.', details: describeHolder(lock) };
  if (lock.since && lock.since > statSync(path).mtimeMs)
    return {
      ...found,
      next: "The lock is newer than the file, so it is another run's. Run this again once that has ended.",
    };
  if (!lock.id) return { ...found, ...releaseFirst(lock, engine) };
  const next =
    'If you know that it is the lock of the run that left the file, run this. It saves state, and only then releases the lock.';
  return { ...found, next, commands: saveByHand({ lock: lock.id }) };
}

const releaseFirst = (lock: Lock, { backend }: Engine) => ({
  next: 'If state cannot be written under this lock, the lock must go first. Stop every queued run before you release it: one that gets in between would make everything again.',
  commands: [...unlockByHand(lock, backend), ...saveByHand()],
});

async function save({ agenda, backendChanges, journal }: Engine, action: PushState): Promise<Stop | undefined> {
  const finding = { playbook: PLAYBOOK, address: null, cause: 'Terraform could not save its state.', facts: undefined };
  agenda.agree([repair(finding, { evidence: [], actions: [action] })]);
  const { record } = journal;
  record.command = ['heal', 'push-state'];
  try {
    await backendChanges.make();
    Object.assign(record, { outcome: 'healed', exitCode: 0 });
    return undefined;
  } catch (error) {
    if (error instanceof Stop) return error;
    throw error;
  } finally {
    record.endedAt = new Date().toISOString();
    journal.close();
  }
}
