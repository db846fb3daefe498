import { kindOf, riskOf } from '../../actions/index.js';
import type { Repair } from '../../playbook-api/index.js';
import { withoutKeys } from '../../support/address.js';
import { unique } from '../../support/values.js';
import type { HealableCommand } from '../../terraform/command-line.js';
import { asksPerson, isListed, type Settings } from '../ports/settings.js';
import { findScopeObstacle } from './scopes.js';

const MOST_PERMITS = 10;

export interface Situation {
  settings: Pick<Settings, 'mode' | 'allow' | 'deny' | 'scopes' | 'origins' | 'ownPlaybooks'>;
  command: HealableCommand;
  hasPlanFile: boolean;
  canAsk: boolean;
  /** Whether a plan can be saved and checked. */
  canPlan: boolean;
  locksState: boolean;
  /** False when the provider block signs in with values that tf could not resolve. */
  isIdentityCertain: boolean;
  /** The run changes nothing, and lists in a plan file what it would do. */
  isListing?: boolean;
  /** The plan that is being applied lists this very repair. */
  isReviewed?: boolean;
  /** The repair finishes a change that `--heal-finish` names. */
  isNamed?: boolean;
}

/**
 * `--heal-allow` would let an `unpermitted` repair through. So it would one that is `apart`: that adopts what somebody
 * else made, and is kept out of the question and the command that cover the rest. No flag lets a `forbidden` one through.
 */
export type Decision = { ruling: 'go' | 'ask' | 'apart' } | { ruling: 'unpermitted' | 'forbidden'; reason: string };

/** Whether a repair may go ahead. Dry runs and denied playbooks never get this far. */
export function decide(repair: Repair, situation: Situation): Decision {
  const { settings, command, canAsk } = situation;
  const obstacle = findObstacle(repair, situation);
  if (obstacle) return { ruling: 'forbidden', reason: obstacle };
  const risk = riskOf(repair.actions);
  // A listed repair gets its consent from the review. But a change to the backend is made at once, and not listed.
  if (risk === 'none' || (situation.isListing && !isInBackend(repair))) return { ruling: 'go' };

  const { playbook, address } = repair.finding;
  const isOwnPlaybook = settings.ownPlaybooks.some(({ id }) => id === playbook);
  const mayAsk = canAsk && asksPerson(settings.mode);
  if (risk === 'azure' && !situation.isIdentityCertain) {
    const reason =
      'tf cannot tell which identity the provider block signs in as, so it changes Azure only if you confirm at a terminal.';
    return mayAsk ? { ruling: 'ask' } : { ruling: 'forbidden', reason };
  }
  if (repair.allowedOnlyAs !== undefined) {
    if (isAllowedByName(repair, settings)) return { ruling: 'go' };
    const reason =
      'Only a person can know that this repair is safe. Confirm it at a terminal, or name it exactly in --heal-allow.';
    return mayAsk ? { ruling: 'ask' } : { ruling: 'unpermitted', reason };
  }
  const isAllowed = (id: string) => isListed(settings.allow, id, address) && !isListed(settings.deny, id, address);
  if (situation.isReviewed || listPermitNames(repair, settings).some(isAllowed)) return { ruling: 'go' };
  if (situation.isNamed && !isOwnPlaybook) return { ruling: 'go' };
  const appliesReview = settings.mode === 'reviewed' && situation.hasPlanFile;
  if (appliesReview && repair.cannotBeListed && !isOwnPlaybook) return { ruling: 'go' };

  const { owner, lost } = repair.ownership ?? {};
  if (owner === 'other') return { ruling: 'apart' };

  let reason: string | undefined;
  if (appliesReview) reason = 'The reviewed plan does not list this repair, or the object has changed since.';
  else if (settings.mode !== 'auto')
    reason = `The repair changes ${risk === 'azure' ? 'Azure' : 'state'}, so it needs your permission.`;
  else if (repair.adopts && owner !== 'stopped-apply')
    reason =
      "The repair imports an object that may be somebody else's. --heal=auto imports only what was created by this run, or by the apply whose lock tf releases.";
  else if (lost?.length) reason = 'The import would lose a value, which --heal=auto does not allow.';
  else if (repair.isBeyondPlan && situation.hasPlanFile)
    reason = 'The repair is a change that is not in the saved plan, which --heal=auto does not allow.';
  else if (command === 'plan') reason = 'The repair edits state, which --heal=auto does not allow during a plan.';
  else if (isOwnPlaybook) {
    reason =
      'The playbook comes from the settings file, and --heal=auto allows only built-in playbooks to make changes.';
  }
  if (!reason) return { ruling: 'go' };
  return mayAsk ? { ruling: 'ask' } : { ruling: 'unpermitted', reason };
}

export const isAllowedByName = ({ finding, allowedOnlyAs }: Repair, { allow }: Pick<Settings, 'allow'>): boolean =>
  allowedOnlyAs !== undefined && allow.includes(`${finding.playbook}:${allowedOnlyAs}`);

export const isInBackend = ({ actions }: Repair): boolean => actions.some((action) => kindOf(action).inBackend);

/**
 * The narrowest entries of `--heal-allow` that cover these repairs: each address, or each block where there are many.
 * No entry covers one of the `others`.
 */
export function listPermits(repairs: readonly Repair[], others: readonly string[]): string[] {
  const mixed = new Set(others.map(withoutKeys));
  const narrow = (address: string) =>
    repairs.length > MOST_PERMITS && !mixed.has(withoutKeys(address)) ? withoutKeys(address) : address;
  return unique(
    repairs.map(({ finding: { playbook: own, address }, allowedOnlyAs, foundNextBy: playbook = own }) => {
      const name = allowedOnlyAs ?? (address && narrow(address));
      return name ? `${playbook}:${name}` : playbook;
    }),
  );
}

/** The playbooks whose permit covers the repair. */
export function listPermitNames(
  { finding, alsoAllowedBy = [] }: Repair,
  { ownPlaybooks }: Situation['settings'],
): string[] {
  return [finding.playbook, ...(ownPlaybooks.some(({ id }) => id === finding.playbook) ? [] : alsoAllowedBy)];
}

function findObstacle({ actions, finding }: Repair, situation: Situation) {
  const { settings, command, canPlan, locksState } = situation;
  const beyondWaiting = actions.filter((action) => action.kind !== 'wait' && !kindOf(action).inDirectory);
  if (beyondWaiting.length === 0) return undefined;
  const outside = beyondWaiting.map((action) => findScopeObstacle(action, settings)).find(Boolean);
  if (outside) return `${outside}.`;
  if (!canPlan && beyondWaiting.some((action) => !kindOf(action).inBackend)) {
    return 'This repair needs a plan that tf can save and check. That takes terraform 1.5 or later (or OpenTofu), a local run, no -state, and no flag that tf does not know.';
  }
  if (situation.isListing) {
    const stopsPlan =
      finding.diagnostic &&
      beyondWaiting.some((action) => kindOf(action).inAzure && kindOf(action).phase === 'unblock');
    return stopsPlan ? 'No plan can be made until Azure is changed, and a plan for review changes nothing.' : undefined;
  }
  if (command !== 'apply' && command !== 'destroy') {
    if (beyondWaiting.some((action) => !kindOf(action).isAllowedUnderPlan))
      return `tf makes this repair during an apply, not during ${command}.`;
    if (!locksState) return `tf does not edit state during ${command} -lock=false.`;
  }
  return undefined;
}
