// Terraform can succeed over a resource that is broken in Azure. These checks ask the playbooks, and Azure, after a success.
import { findShortfall } from '../../actions/expectations.js';
import { sameId } from '../../azure/ids.js';
import type { Suspect, Verdict } from '../../playbook-api/index.js';
import { isUnder } from '../../support/address.js';
import { SECOND } from '../../support/duration.js';
import { isUserError } from '../../support/errors.js';
import { Stop } from '../../support/stop.js';
import { unique } from '../../support/values.js';
import { isTooLarge } from '../../terraform/limits.js';
import { findChange, type Plan } from '../../terraform/plan.js';
import type { Result } from '../../terraform/result.js';
import type { State } from '../../terraform/state.js';
import type { Transcript } from '../../terraform/transcript.js';
import { isNormalPlan } from '../approval/plan-file.js';
import { failedUpdateLost } from '../approval/violations.js';
import { isListed } from '../ports/settings.js';
import { isFinished } from '../run/resource-history.js';
import type { Run } from '../run/run.js';
import { examine, type OnStop, type Survey } from './ask-playbooks.js';

const PATIENCE = 10 * SECOND;

/**
 * After a retry that succeeded: every failed update must have been applied, and Azure must show what the repairs
 * expect.
 */
export async function requireHealed({ history, repairQueue, cache, clock, cancellation }: Run): Promise<void> {
  const lost = history.where(({ failure, isBlocked }) => failure?.operation === 'update' && !isBlocked);
  if (lost.length) throw new Stop(failedUpdateLost(lost));
  const comesTrue = (check: () => Promise<boolean>) => clock.poll(check, PATIENCE, cancellation.signal);
  const checks = repairQueue.expectations
    .filter(({ address }) => !history.isBlocked(address))
    .map(async ({ address, expectation }) => findShortfall(expectation, (await cache.azure(address)).live, comesTrue));
  const details = unique((await cancellation.untilCancelled(Promise.all(checks))).flatMap((text) => text ?? []));
  if (details.length === 0) return;
  const reason = 'Terraform succeeded, but Azure does not show that the repair worked.';
  const next = 'Look at the deployment in Azure before you apply again.';
  throw new Stop({ code: 'not-healthy', reason, details, next });
}

/**
 * What Azure shows as broken after a command that succeeded. Give `first` if that was the user's own command, which
 * stays a success when nothing can be learned, or the check is cancelled. Once a playbook has found something broken,
 * any other stop ends the run.
 */
export async function findBroken(run: Run, first?: Result): Promise<Verdict[]> {
  const { directory, cancellation, cache, limits, ui } = run;
  if (!isChecked(run)) return [];
  const passOverOrThrow = (error: unknown): undefined => {
    if (isTooLarge(error)) ui.note(`${error.message} So tf did not ask Azure whether the resources work.`);
    else if (!first || !(error instanceof Stop || isUserError(error))) throw error;
  };
  // A saved plan names its own state, which need not be the one that the directory is set up for.
  const saved = first && directory.readPlanArchive()?.state;
  const state = saved ?? (await cancellation.untilCancelled(cache.state()).catch(passOverOrThrow));
  if (!state) return [];
  const check = () => examineState(run, state, passOverOrThrow, first?.transcript);
  try {
    return await (first ? limits.inAHurry(check) : check());
  } catch (error) {
    if (!cancellation.cause) throw error;
    passOverOrThrow(error);
    return [];
  }
}

const isChecked = (run: Run): boolean => ['apply', 'plan'].includes(run.invocation.command) && isNormalPlan(run);

async function examineState(run: Run, state: State, onStop: OnStop, transcript?: Transcript): Promise<Verdict[]> {
  const { invocation, history, notes, ui, playbooks, settings } = run;
  const isInState = ({ id, address }: { id: string; address: string }) => sameId(state.get(address)?.id, id);
  if (invocation.applies) {
    const shown = [...(transcript?.progress ?? []), ...(transcript?.printedPlan?.resource_changes ?? [])];
    const applied = new Set(shown.map(({ address }) => address));
    notes.drop((note) => isInState(note) && (applied.has(note.address) || isFinished(history.of(note.address))));
  }

  const suspects = listSuspects(run, state, transcript?.printedPlan);
  const { verdicts, unchecked } = await examine(run, suspects, onStop);
  const open = new Set([...verdicts.map(({ finding }) => finding.address), ...unchecked.map((one) => one.address)]);
  const isDenied = (address: string) =>
    playbooks.some((playbook) => 'note' in playbook && isListed(settings.deny, playbook.id, address));
  // A playbook that threw names no address, and has cleared none.
  const cleared = unchecked.some(({ address }) => address === null) ? [] : suspects;
  const isCleared = (address: string) => !open.has(address) && cleared.some((one) => one.address === address);
  notes.drop((note) => isInState(note) && isCleared(note.address) && !isDenied(note.address));
  const unconfirmed = unchecked
    .filter(({ address }) => suspects.some((one) => one.isTouched && (address === null || one.address === address)))
    .map(({ playbook, address, reason }) => `${address ?? playbook}: ${reason}`);
  if (unconfirmed.length) ui.note('Terraform applied these, and Azure could not confirm it:', unconfirmed);
  if (verdicts.every(({ kind }) => kind === 'warning')) requireListedRepairsChecked(run, unchecked);
  return verdicts;
}

/** The reviewed plan lists these resources as broken. A look-up that fails now does not show that they are repaired. */
function requireListedRepairsChecked({ approval, history }: Run, unchecked: Survey['unchecked']): void {
  const details = (approval.review?.repairs ?? []).flatMap(({ playbook, address, isConditional }) => {
    const gap = unchecked.find((one) => one.playbook === playbook && (one.address ?? address) === address);
    return gap && address && !isConditional && !isFinished(history.of(address)) ? `${address}: ${gap.reason}` : [];
  });
  if (details.length === 0) return;
  const reason = 'The plan lists repairs that tf did not make, since it could not check them again.';
  const next = 'Once tf can read from Azure, plan again and apply.';
  throw new Stop({ code: 'not-healthy', reason, details: unique(details), next });
}

/** The resources in state that are neither blocked nor changed by the plan `changing`. */
function listSuspects(run: Run, state: State, changing: Plan | undefined): Suspect[] {
  const { history, invocation, approval } = run;
  const reviewed = approval.saved?.request.stateCopy && approval.plan?.resource_changes;
  const imported = [...history.all('import-planned'), ...(reviewed?.filter(({ change }) => change.importing) ?? [])];
  const touched = new Set([...history.failures, ...imported].map(({ address }) => address));
  const isTargeted = invocation.applies ? readTargets(run) : () => false;
  return state.instances
    .filter(({ mode, address }) => mode === 'managed' && !(changing && findChange(changing, address)))
    .filter(({ address }) => !history.isBlocked(address))
    .map(({ address, type, id }) => ({
      ...{ address, type, id },
      isTouched: invocation.applies && touched.has(address),
      isTargeted: isTargeted(address),
    }));
}

function readTargets({ invocation, directory }: Run): (address: string) => boolean {
  const archive = directory.readPlanArchive();
  const targets = archive?.targets ?? invocation.values('target');
  const exclusions = archive?.exclusions ?? invocation.values('exclude');
  if (!archive && invocation.pick('target-file', 'exclude-file', 'invoke').length) return () => false;
  return (address) =>
    (targets.length === 0 || targets.some((target) => isUnder(address, target))) &&
    !exclusions.some((excluded) => isUnder(address, excluded));
}
