// Fills the repair queue for the next attempt, and stops a heal that would go in circles.
import { riskOf } from '../../actions/index.js';
import type { Diagnostic } from '../../errors/diagnostic.js';
import type { Finding, Repair, Verdict } from '../../playbook-api/index.js';
import type { Recognised } from '../investigate/recognise.js';
import { blockOrStop, requireNothingBlocked, requireWorkLeft } from '../run/blocking.js';
import type { Run } from '../run/run.js';
import { requireExplained, seekConsent } from './seek-consent.js';
import { unknownErrors } from './stops.js';

const FIX_THE_REST = 'Fix the error that terraform printed, and run the command again.';

interface Steps {
  investigate(this: void, findings: readonly Finding[]): Promise<Verdict[]>;
  /** Stops if no retry can follow. It is called before anybody is asked. */
  requireRetry(this: void, repairs: Repair[]): Promise<void> | void;
}

/** For the errors of a failed attempt. */
export async function chooseRepairs(
  run: Run,
  { findings, unexplained }: Recognised,
  { investigate, requireRetry }: Steps,
): Promise<void> {
  const { history, settings } = run;
  // If a blocked address fails again, it has failed the plan itself. No plan can be made around it.
  if ([...findings, ...unexplained].some(({ address }) => history.isBlocked(address))) requireNothingBlocked(run);
  if (findings.length === 0) {
    const reason = 'The retry failed with an error that tf does not know.';
    const addresses = unexplained.map(({ address }) => address);
    await blockOrStop(run, { code: 'unknown-error', reason, next: FIX_THE_REST, addresses });
  }
  await blockRepeated(run, findings);

  const verdicts = await investigate(findings);
  const screen = async (repairs: Repair[]) => {
    await blockWarnings(run, verdicts);
    await requireProgress(run, repairs, unexplained);
    if (repairs.length === 0) requireWorkLeft(run);
    if (settings.mode !== 'dry-run') await requireRetry(repairs);
    return { repairs };
  };
  await seekConsent(run, verdicts, { screen });
}

/** For what Azure shows as broken after a success. */
export async function chooseRepairsOfBroken(run: Run, verdicts: Verdict[]): Promise<void> {
  const screen = async (repairs: Repair[]) => {
    const findings = repairs.map(({ finding }) => finding);
    if (findings.length === 0) return undefined;
    await blockRepeated(run, findings);
    if (run.settings.mode !== 'dry-run') run.limits.requireAnotherAttempt();
    return { repairs };
  };
  await seekConsent(run, verdicts, { screen });
}

async function blockRepeated(run: Run, findings: readonly Finding[]): Promise<void> {
  const repeated = findings.filter((finding) => run.repairQueue.hasTried(finding));
  if (repeated.length === 0) return;
  await blockOrStop(run, {
    code: 'repeated-error',
    reason: 'The same error came back after the repair.',
    details: repeated.map(({ address, cause }) => address ?? cause),
    next: 'Look into the error that terraform printed: it has a cause that the repair does not fix.',
    addresses: repeated.map(({ address }) => address),
  });
}

/** A warning about an error that has really happened leaves that error without a repair. */
async function blockWarnings(run: Run, verdicts: readonly Verdict[]): Promise<void> {
  const warned = verdicts.filter(
    ({ kind, finding }) => kind === 'warning' && finding.diagnostic && !run.history.isBlocked(finding.address),
  );
  const [reason, addresses] = ['tf has no repair for this.', warned.map(({ finding }) => finding.address)];
  if (warned.length) await blockOrStop(run, { code: 'refused', reason, next: FIX_THE_REST, addresses });
}

/** An unknown error may follow from a known one, so it gets one retry. */
async function requireProgress(run: Run, repairs: Repair[], errors: Diagnostic[]): Promise<void> {
  const { history } = run;
  const changes = repairs.filter(({ actions }) => riskOf(actions) !== 'none');
  history.record(changes.map(({ finding }) => ({ kind: 'offered', finding })));
  await requireExplained(run, repairs);
  const unmatched = errors.filter(({ address }) => !history.isBlocked(address));
  if (unmatched.length === 0) return;
  if (history.count('unmatched-tolerated') === 0) return history.record([{ kind: 'unmatched-tolerated' }]);
  const reason = 'These errors came back in the retry, so they are not side effects of the errors that tf can repair.';
  await blockOrStop(run, unknownErrors(reason, unmatched));
}
