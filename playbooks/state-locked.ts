import {
  type Action,
  definePlaybook,
  type Evidence,
  type Finding,
  formatDuration,
  judgeEach,
  type Lock,
  quoteFlag,
  mentions,
  MINUTE,
  readLock,
  refuse,
  repair,
  type Repair,
  SECOND,
  valueOf,
  type Wait,
} from 'tf-heal';
import { describeHolder, unlockByHand } from './shared/locks.js';

const WAIT: Wait = { kind: 'wait', reason: 'the lock to be released', pause: 2 * SECOND, patience: 2 * MINUTE };
const ONLY_IF_DEAD =
  'Release the lock only when you know that the run that holds it is dead. An old lock can still belong to a live run.';
const ONCE_IT_HAS_ENDED = 'Run the command again once the run that holds the lock has ended.';

export default definePlaybook<Lock>({
  id: 'state-locked',
  title: 'The state is locked',
  remedy: 'waits; releases the lock only if you confirm, or give its id',
  permissions: [],
  lastingFix:
    'Let one run at a time use a state (a concurrency group, or an exclusive lock), and end jobs with --heal-deadline so that none dies holding it.',

  recognise(diagnostic) {
    const lock = readLock(diagnostic);
    if (!lock || mentions(diagnostic, 'ConditionalCheckFailed')) return undefined;
    return {
      cause: `Another run holds the lock ${lock.id ? `${lock.id} ` : ''}on the state, or died holding it.`,
      commands: lock.id ? [['terraform', 'force-unlock', lock.id]] : [],
      facts: lock,
    };
  },

  investigate: judgeEach(async (finding, evidence) => {
    const { run, backend } = evidence;
    const lock = finding.facts;
    const timeout = run.flag('lock-timeout');
    const waited = timeout
      ? `Terraform has already waited your -lock-timeout of ${timeout}.`
      : run.hasWaitedOut(WAIT) && 'tf gave up waiting for the lock to be released.';
    const isReleasable = canRelease(finding, evidence);
    const release = isReleasable ? await offerRelease(finding, evidence) : undefined;

    if (release?.allowedOnlyAs && run.allowedNames.includes(release.allowedOnlyAs)) return release;
    if (!waited) {
      const isWorthAnAttempt = isOfThisState(finding, evidence) ? () => mayHaveEnded(lock, evidence) : undefined;
      const warning = release?.allowedOnlyAs
        ? `tf never releases the lock without your permission. If you know that the run that holds it is dead, run again with ${quoteFlag(run.allowFlag(release.allowedOnlyAs))}`
        : 'tf never releases the lock without your permission.';
      return repair(finding, { evidence: describeHolder(lock), actions: [{ ...WAIT, isWorthAnAttempt }], warning });
    }
    if (release && (lock.since ?? 0) > run.startedAt) {
      const reason = 'Another run took this lock after tf had started, so that run is most likely alive.';
      return refuse(finding, { reason, evidence: describeHolder(lock), next: ONCE_IT_HAS_ENDED });
    }
    if (release) return { ...release, evidence: [...release.evidence, waited] };
    const commands = isReleasable ? unlockByHand(lock, backend) : [];
    const next = commands.length ? ONLY_IF_DEAD : ONCE_IT_HAS_ENDED;
    return refuse(finding, { reason: waited, evidence: describeHolder(lock), next, commands });
  }),
});

/** A data source locks another state, and `init` has yet to settle on its backend. */
const isOfThisState = ({ address, diagnostic }: Finding, { run }: Evidence): boolean =>
  address === null && !diagnostic?.file && run.command !== 'init';

/** A local lock ends with its process. */
const canRelease = (finding: Finding, evidence: Evidence): boolean =>
  isOfThisState(finding, evidence) && evidence.backend.type !== 'local';

/** True too where the backend does not say, or another run has a lock now. An attempt then shows which it is. */
async function mayHaveEnded({ id }: Lock, { backend }: Evidence): Promise<boolean> {
  const now = valueOf(await backend.findLock());
  return !now || now.id !== id;
}

async function offerRelease(finding: Finding<Lock>, { backend }: Evidence): Promise<Repair | undefined> {
  const { id, isBareLease, operation, since } = finding.facts;
  const { blob } = backend;
  const properties = blob && valueOf(await backend.readBlob());
  const lastWrite = properties
    ? `The blob, or its lock, was last written ${formatDuration(Date.now() - properties.writtenAt)} ago.`
    : 'tf cannot tell when state was last written.';
  const offer = (allowedOnlyAs: string, action: Action) =>
    repair(finding, {
      evidence: [...describeHolder(finding.facts), lastWrite],
      actions: [action],
      allowedOnlyAs,
      stoppedRun: { operation, since },
      warning: `${ONLY_IF_DEAD} A live run would fail to save its state, and this cannot be undone.`,
    });
  if (id) return offer(id, { kind: 'release-lock', id });
  if (!isBareLease || !blob || !properties?.hasBareLease) return undefined;
  // Such a lease has no id to show. The blob's tag stands in for one, since the next lock changes it.
  return offer(`lease-${properties.etag}`, { kind: 'break-lease', blob, etag: properties.etag });
}
