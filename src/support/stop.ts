import type { Command } from './shell.js';

/** Why a heal can end early. The codes reach the report, so a released one keeps its meaning. */
export const STOP_CODES = {
  interrupted: 'A signal or Ctrl-C ended the run.',
  deadline: '`--heal-deadline` was reached.',
  'output-closed': "The program that was reading tf's output has closed it.",
  'state-not-saved': 'Terraform could not save its state, in this run or an earlier one.',
  'lock-not-released': 'Terraform could not release the state lock.',
  crashed: 'Terraform or a provider crashed.',
  'action-failed': 'A terraform action failed.',
  'token-expired': 'A fixed OIDC token has expired.',
  'unknown-error': 'tf has no repair for one of the errors.',
  'repeated-error': 'An error came back after its repair.',
  refused: 'tf knows the failure, but found no safe repair.',
  forbidden: 'The repair cannot be made in this run, even with `--heal-allow`.',
  'not-permitted': 'The repair needs your permission: `--heal-allow`, or your answer at the prompt.',
  'dry-run': 'tf found a repair, but this is a dry run.',
  declined: 'You answered no at the prompt.',
  'no-terminal': 'A plan needs your approval, and there is no terminal to ask at.',
  'attempts-spent': '`--heal-attempts` was reached.',
  'budget-spent': '`--heal-budget` ran out.',
  'patience-spent': 'A playbook gave up waiting.',
  'beyond-approval': 'What remains goes beyond the approved plan.',
  'configuration-changed': 'The configuration was edited during the run.',
  'other-state': 'The plan, or the directory, is for another backend, workspace or lineage.',
  'state-changed': 'State has changed since tf last read it.',
  'plan-unusable': 'The plan file is stale, overwritten or unreadable.',
  'failed-update-lost': 'An update failed, and terraform would not send it again.',
  'cannot-repeat': 'The command cannot safely be run a second time.',
  'two-applies': 'The change needs a first apply that tf does not make here.',
  'too-large': 'State or a plan is larger than tf reads.',
  'journal-unwritable': 'The journal cannot be written.',
  'repair-failed': 'The repair failed in Azure or in terraform.',
  'repair-not-run': 'Terraform succeeded, but part of an allowed repair was never made.',
  'not-healthy': 'Terraform succeeded, but Azure does not show that the repair worked.',
  'unexpected-error': 'Anything else, such as a backend that cannot be read.',
} as const;

export type StopCode = keyof typeof STOP_CODES;

/** After these stops, any step but their own could lose what state lacks. */
export const isStateAtStake = (code = ''): boolean =>
  ['state-not-saved', 'lock-not-released', 'crashed'].includes(code);

export interface StopDetails {
  code: StopCode;
  reason: string;
  next: string;
  /** `next` with the addresses that it is about, for where it stands beside the steps of other stops. */
  namedNext?: string;
  /** Lines under the reason, such as the changes that fall outside the approval. */
  details?: string[];
  commands?: Command[];
  /** What a person may run in tf's place. It is shown apart from `next`. */
  byHand?: ByHand[];
  needsApproval?: boolean;
  /** Its next step is only to run again with `--heal-allow`. */
  lacksPermit?: boolean;
  /** A plan of what is left would do harm that it does not show, so none is kept for review. */
  hasHiddenHarm?: boolean;
  /** `--heal-plan-out` already holds the plan that needs approval. */
  hasKeptPlan?: boolean;
  /** The resources that it is about. Where each is known, the rest of an apply may go on without them. */
  addresses?: readonly (string | null)[];
  /** State must be left alone, even to put something back. */
  isStateUnsafe?: boolean;
}

export interface ByHand {
  commands: Command[];
  /** What to do after them, unless the stop's own `next` says so. */
  next?: string;
}

/** Ends the heal: tf puts back what it took away, says why, and exits 1. */
export class Stop extends Error {
  constructor(readonly why: StopDetails) {
    super(why.reason);
  }
}

/** Starts a detail that offers a second next step. */
export const ANOTHER_WAY = 'Another way:';

export const PLAN_AGAIN = 'Plan again, have that plan reviewed, and apply it.';

export const PLAN_DECLINED: StopDetails = {
  code: 'declined',
  reason: 'You declined the plan.',
  next: 'Run the command again when you are ready.',
};

export const INTERRUPTED = { reason: 'The run was interrupted.', next: 'Run the command again when you are ready.' };
