import {
  type Action,
  type Aftermath,
  type BackendReader,
  type BackendSight,
  definePlaybook,
  type Diagnostic,
  type Evidence,
  type Finding,
  judgeEach,
  type Lock,
  mentions,
  MERGE_BY_HAND,
  MINUTE,
  type Refusal,
  refuse,
  repair,
  saveByHand,
  SECOND,
  valueOf,
  type Verdict,
  type Wait,
} from 'tf-heal';
import { describeHolder, unlockByHand } from './shared/locks.js';
import { judgeWriters } from './shared/other-writers.js';

const NOT_SAVED =
  /^(?:Failed to (?:save|persist|serialize) state|Error saving state|Error writing state|Failed to create local state)/i;
const NOT_RELEASED = /^Error (?:releasing the state lock|unlocking)/i;
// The azurerm backend reads and clears the lock's metadata first, and sends no release if either step fails.
const FAILED_BEFORE_RELEASE = ['failed to retrieve lock info', 'failed to delete lock info'];
const REFUSED_OR_UNSENT = /response code 40[13]\b|\bdial tcp\b/;
// The release found that the lock was no longer this run's.
const LOCK_LOST = ['LeaseIdMismatch', 'LeaseLost', 'LeaseNotPresent', 'was empty'];

const isNotSaved = ({ summary, address }: Diagnostic) => address === null && NOT_SAVED.test(summary);
const isNotReleased = ({ summary, address }: Diagnostic) => address === null && NOT_RELEASED.test(summary);

type Unsaved = NonNullable<Awaited<ReturnType<BackendReader['readUnsavedState']>>>;

const BY_HAND = 'Save the state, or release the lock, by hand. `tf heal explain state-not-saved` has the steps.';

export default definePlaybook({
  id: 'state-not-saved',
  title: 'The backend failed as the run ended',
  remedy: "saves `errored.tfstate` to the backend, and releases this run's lock",
  permissions: [],
  lastingFix:
    'Keep the backend reachable for the whole of an apply, and have the pipeline keep errored.tfstate when a job fails.',
  answersVetoes: ['state-not-saved', 'lock-not-released'],

  recognise(diagnostic) {
    if (isNotReleased(diagnostic)) return { cause: 'Terraform could not release its lock.', facts: undefined };
    if (!isNotSaved(diagnostic)) return undefined;
    return { cause: 'Terraform could not save its state.', commands: saveByHand(), facts: undefined };
  },

  investigate: judgeEach(async (finding, evidence) => {
    const { aftermath } = finding;
    if (!aftermath) return refuse(finding, { reason: 'The run cannot go on.', next: 'Save the state by hand.' });
    const hasFailedToSave = aftermath.errors.some(isNotSaved);
    const unsaved = await evidence.backend.readUnsavedState();
    const obstacle = findObstacle(aftermath, evidence, hasFailedToSave, unsaved);
    if (obstacle) return refuse(finding, obstacle);

    const sight = await evidence.backend.look();
    if (sight.status === 'found') return judge(finding, aftermath, evidence, sight.value, unsaved);
    const until = async () => (await evidence.backend.look()).status === 'found';
    const refusal = { reason: 'The backend does not answer.', next: BY_HAND, evidence: [sight.reason] };
    return waitOrRefuse(finding, evidence, { reason: 'the backend to answer', until }, refusal);
  }),
});

type Grounds = Pick<Refusal, 'reason' | 'next' | 'commands'> & { evidence?: string[] };

function findObstacle(
  aftermath: Aftermath,
  { run }: Evidence,
  hasFailedToSave: boolean,
  unsaved: Unsaved | undefined,
): Grounds | undefined {
  if (hasFailedToSave && !unsaved) {
    return {
      reason: 'Terraform left no errored.tfstate.',
      next: 'Stop any queued run. If terraform printed the state above, keep that as errored.tfstate, and run `tf heal push-state`. Otherwise import what the run created.',
      commands: [],
    };
  }
  if (aftermath.isElsewhere) {
    return {
      reason: 'The plan file, or -state, may name another state than this directory is set up for.',
      next: 'Stop any queued run, and set the directory up for that state. Then save any errored.tfstate with `tf heal push-state`, before you release a lock.',
      commands: [],
    };
  }
  const cannotRepeat = run.command === 'import' || run.command === 'init';
  return cannotRepeat ? { reason: `tf cannot go on with ${run.command}.`, next: BY_HAND } : undefined;
}

function judge(
  finding: Finding,
  aftermath: Aftermath,
  evidence: Evidence,
  { state: current, lock }: BackendSight,
  unsaved: Unsaved | undefined,
): Verdict {
  const { backend } = evidence;
  const ownId = lock && isOwnLock(lock, aftermath, backend) ? lock.id : undefined;
  const seen = ownId ? [`The lock ${ownId} is this run's: ${lock?.who} took it as the command began.`] : [];
  const actions: Action[] = ownId && !unsaved ? [{ kind: 'release-lock', id: ownId }] : [];

  if (unsaved && current.holdsSameAs(unsaved.state)) {
    seen.push('The backend already holds what the file does.');
    actions.push({ kind: 'push-state', path: unsaved.path, lock: ownId });
  } else if (unsaved) {
    const otherErrors = aftermath.errors.filter((error) => !isNotSaved(error) && !isNotReleased(error));
    const ownLock = ownId === undefined ? undefined : backend.blob ? 'lease' : 'lock';
    const judgement = judgeWriters({ current, unsaved: unsaved.state, aftermath, otherErrors, ownLock });
    if ('doubt' in judgement) return refuse(finding, { reason: judgement.doubt, evidence: seen, ...MERGE_BY_HAND });
    seen.push(judgement.proof);
    actions.push({
      kind: 'push-state',
      path: unsaved.path,
      over: { lineage: current.lineage, serial: current.serial },
      lock: ownId,
    });
  }
  const warning = actions.length ? 'This cannot be undone.' : undefined;
  if (!lock || ownId) return repair(finding, { evidence: seen, actions, warning, cannotBeListed: true });

  const until = async () => {
    const latest = valueOf(await backend.look());
    return latest !== undefined && !latest.lock;
  };
  const refusal = {
    reason: "State is locked, and tf cannot tell whether the lock is this run's.",
    evidence: describeHolder(lock),
    ...(unsaved
      ? {
          next: 'Stop any queued run, and release no lock. Then run this command, which shows what to do next.',
          commands: saveByHand(),
        }
      : { next: 'Release it only if you know that no other run holds it.', commands: unlockByHand(lock, backend) }),
  };
  return waitOrRefuse(finding, evidence, { reason: 'the lock to be released', until }, refusal);
}

/** A run that queues for the lock, on the same agent, has the same `Who` and is younger than this run too. */
function isOwnLock({ who, since }: Lock, { errors, times }: Aftermath, backend: BackendReader): boolean {
  const release = errors.find(isNotReleased);
  if (!release || mayHaveLanded(release, backend) || !who || !backend.isThisUser(who)) return false;
  return since !== undefined && since >= times.startedAt && since <= (times.beganWorkAt ?? -Infinity);
}

/** A client that retries shows only its last answer, and a refusal can follow a try that landed. */
function mayHaveLanded(release: Diagnostic, { type, mayRetry }: BackendReader): boolean {
  if (type === 'azurerm') return !mentions(release, ...FAILED_BEFORE_RELEASE) || mentions(release, ...LOCK_LOST);
  return mayRetry || !REFUSED_OR_UNSENT.test(release.text);
}

function waitOrRefuse(
  finding: Finding,
  { run }: Evidence,
  what: Pick<Wait, 'reason' | 'until'>,
  why: Grounds,
): Verdict {
  const wait: Wait = { kind: 'wait', pause: 2 * SECOND, patience: 2 * MINUTE, ...what };
  return run.hasWaitedOut(wait)
    ? refuse(finding, why)
    : repair(finding, { evidence: why.evidence ?? [], actions: [wait], cannotBeListed: true });
}
