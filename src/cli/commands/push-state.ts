import { statSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { judgeVersions, listMissing } from '../../../playbooks/shared/other-writers.js';
import { describeHolder, unlockByHand } from '../../../playbooks/shared/locks.js';
import { MERGE_BY_HAND, type PushState } from '../../actions/push-state.js';
import type { Lock } from '../../errors/lock.js';
import type { Writer } from '../../engine/execute/writer/writer.js';
import type { Run } from '../../engine/run/run.js';
import { repair } from '../../playbook-api/index.js';
import { abridge } from '../../report/text.js';
import { UserError } from '../../support/errors.js';
import type { Command } from '../../support/shell.js';
import { Stop } from '../../support/stop.js';
import type { Instance, State } from '../../terraform/state.js';
import { findUnit } from '../../terraform/unit.js';
import { nameVersion, saveByHand } from '../../terraform/unsaved-state.js';
import { openEngine } from '../healing.js';
import { type Context, launchFor, requireVariablesOnly } from './context.js';
import { adviseOnEnvVars, requireTerragruntIfUnit } from './under-terragrunt.js';

const PLAYBOOK = 'state-not-saved';
const MOST_LISTED = 20;

interface StopAdvice {
  reason: string;
  details?: string[];
  next: string;
  commands?: Command[];
}

/** Saves an `errored.tfstate` that no heal has. The person's word stands in for what a heal knows of its own run. */
export async function pushState(
  context: Context,
  variables: string[],
  given: { lockId?: string; over?: string },
): Promise<number> {
  requireTerragruntIfUnit(context.line, 'push-state');
  // Whoever runs this has waited for the backend already.
  const settings = { ...context.settings, tuning: { [PLAYBOOK]: { patience: 0 } } };
  const launch = requireVariablesOnly(launchFor({ ...context, settings }, 'plan', variables));
  const { run, writer, terminal } = await openEngine(launch);
  const { page } = terminal;
  const stop = (advice: StopAdvice) => {
    const { reason, details = [], next, commands = [] } = run.ui.mask(advice);
    page.heading(`Stopped. ${reason}`, 'red');
    page.items(details);
    page.field('Next', [next]);
    page.commands(
      '',
      commands.map((command) => run.directory.print(command)),
    );
    return 1;
  };

  const unsaved = await run.backend.readUnsavedState();
  if (!unsaved)
    throw new UserError(
      `there is no errored.tfstate in ${findUnit(launch.line.directory)?.directory}. If a CI job left one, copy it there from the job's artifacts.`,
    );
  const { type, blob } = run.backend;
  page.heading(`Saving ${unsaved.path}`);
  page.field('Backend', [blob ? `${type}: ${blob.account}/${blob.container}/${blob.name}` : type]);
  page.field('Workspace', [launch.origin.workspace]);
  const sight = await run.backend.look();
  if (sight.status === 'unknown')
    return stop({
      reason: 'The backend does not answer.',
      details: [sight.reason],
      next: adviseOnEnvVars(launch) ?? 'Run this again once it does.',
    });
  const { state: current, lock } = sight.value;
  const isSaved = current.holdsSameAs(unsaved.state);
  const versions = isSaved ? undefined : judgeVersions(current, unsaved.state);
  if (versions && 'doubt' in versions) return stop({ reason: versions.doubt, ...MERGE_BY_HAND });
  if (lock && (!lock.id || lock.id !== given.lockId)) return stop(adviseOnLock(lock, unsaved.path, run));

  const over = isSaved ? undefined : { lineage: current.lineage, serial: current.serial };
  // Without its lock anyone may have written, and the file's serial can be ahead of theirs.
  if (over && !lock && given.over !== nameVersion(over)) {
    for (const [label, instances] of Object.entries(compare(current, unsaved.state)))
      page.field(
        label,
        abridge(
          instances.map(({ address }) => address),
          MOST_LISTED,
        ),
      );
    const reason = versions
      ? 'The backend is empty, so tf cannot tell whether errored.tfstate belongs in it.'
      : 'tf cannot tell whether somebody has applied since.';
    const condition = versions ? 'this is the right backend' : 'the run that left the file made all of these changes';
    const question = `${reason} ${versions ? 'Is this the right backend?' : 'Did the run that left the file make all of these changes?'}`;
    if (!(await run.prompter?.confirm(question, run.cancellation.signal)))
      return stop({
        reason,
        next: `If ${condition}, run this. If not: ${versions ? 'initialise the directory as that run did.' : MERGE_BY_HAND.next}`,
        commands: saveByHand({ over }),
      });
  }
  if (settings.mode === 'dry-run') return stop({ reason: 'This is a dry run.', next: 'Run it again with --heal=ask.' });

  const failure = await save(run, writer, { kind: 'push-state', path: unsaved.path, over, lock: lock?.id });
  if (failure?.why.code === 'repair-failed' && lock) return stop({ ...failure.why, ...releaseFirst(lock, run, over) });
  if (failure) return stop(failure.why);
  page.heading('State is saved and unlocked.', 'green');
  page.items([
    'Before you apply again, read "Next" in the log of the run that failed. It names any unfinished change.',
  ]);
  return 0;
}

/** What a push of the file would do to the backend's state. */
function compare(current: State, unsaved: State): Record<string, Instance[]> {
  const Adds = listMissing(unsaved, current);
  const isChanged = (instance: Instance) =>
    instance.mode === 'managed' &&
    !Adds.includes(instance) &&
    !isDeepStrictEqual(instance, current.get(instance.address));
  return { Adds, Changes: unsaved.instances.filter(isChanged), Drops: listMissing(current, unsaved) };
}

function adviseOnLock(lock: Lock, path: string, run: Run): StopAdvice {
  const taken = lock.since ? [`It was taken at ${new Date(lock.since).toISOString()}.`] : [];
  const found = { reason: 'State is locked.', details: [...describeHolder(lock), ...taken] };
  if (lock.since && lock.since > statSync(path).mtimeMs)
    return {
      ...found,
      next: 'The lock is newer than errored.tfstate, so another run holds it. Run this again once that run has ended.',
    };
  if (!lock.id) return { ...found, ...releaseFirst(lock, run) };
  const next =
    "A live run may hold the lock, and would lose its work. Run the command below only if the lock's owner and time match the run that left errored.tfstate: compare them with process.host and startedAt in that run's report, or with its job in your CI. The command saves state, and then releases the lock.";
  return { ...found, next, commands: saveByHand({ lock: lock.id }) };
}

const releaseFirst = (lock: Lock, { backend }: Run, over?: PushState['over']) => ({
  next: 'If state cannot be written under this lock, release the lock first. Stop every queued run before you do: a run that starts in between would create everything again.',
  commands: [...unlockByHand(lock, backend), ...saveByHand({ over })],
});

async function save({ repairQueue, journal }: Run, writer: Writer, action: PushState): Promise<Stop | undefined> {
  const finding = { playbook: PLAYBOOK, address: null, cause: 'Terraform could not save its state.', facts: undefined };
  // Running this command is the consent.
  repairQueue.agree([repair(finding, { evidence: [], actions: [action] })]);
  const { record } = journal;
  record.command = ['heal', 'push-state'];
  try {
    await writer.changeBackend();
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
