import type { Command } from '../support/shell.js';
import { INTERRUPTED, type StopCode } from '../support/stop.js';
import { type Diagnostic, mentions } from './diagnostic.js';

export interface Veto {
  code: StopCode;
  reason: string;
  next: string;
  /** Whether state must be left alone even to put something back. */
  isStateUnsafe: boolean;
  details?: string[];
  commands?: Command[];
  /** No playbook may lift it. */
  isFinal?: boolean;
}

export const UNSAVED_STATE: Veto = {
  code: 'state-not-saved',
  reason: 'Terraform could not save its state, so another apply would create everything again.',
  next: 'Stop any queued run, and release no lock. Keep errored.tfstate, and save it with `tf heal push-state`.',
  isStateUnsafe: true,
};

export const EARLIER_UNSAVED_STATE: Veto = {
  code: 'state-not-saved',
  reason: 'An earlier run left errored.tfstate here, so state may lack what that run created.',
  next: 'If nobody has applied since, stop any queued run, release no lock, and run the command below. Otherwise import the resources that only errored.tfstate has, and move the file away.',
  isStateUnsafe: true,
  isFinal: true,
};

export const LOCK_NOT_RELEASED: Veto = {
  code: 'lock-not-released',
  reason: 'Terraform could not release the state lock.',
  next: "The next command fails and shows the lock's id. Check that no run holds it, then use `terraform force-unlock`.",
  isStateUnsafe: true,
};

const FAILED_ACTION: Veto = {
  code: 'action-failed',
  reason: 'An action failed, and a new plan would not invoke it again once its trigger is applied.',
  next: 'Run the command again, and then the action with `-invoke`.',
  isStateUnsafe: false,
};

export const CRASH: Veto = {
  code: 'crashed',
  reason: 'Terraform or a provider crashed, so state may not show all that was done.',
  next: 'Compare state with Azure before you apply again.',
  isStateUnsafe: true,
};

export const INTERRUPT: Veto = {
  code: 'interrupted',
  ...INTERRUPTED,
  isStateUnsafe: false,
};

export const EXPIRED_TOKEN: Veto = {
  code: 'token-expired',
  reason: 'The OIDC token has expired, and a fixed token cannot be renewed.',
  next: "Run again with a new token, or let the provider fetch its own from the runner's token endpoint.",
  isStateUnsafe: false,
};

export const UNCLEAR_FAILURE: Veto = {
  code: 'unknown-error',
  reason:
    "One error may be quoting another, and some of terraform's progress lines are missing, so tf cannot tell which change failed.",
  next: 'Check in Azure what was created, and run the command again. If it had -concise, leave that out.',
  isStateUnsafe: false,
};

const ACTION_SUBJECT = /(?:\bwith|, called from) (?:module\.\S.{0,400}?\.)?action\.[\w-]+\.[\w-]+/;

const BY_SUMMARY: [RegExp, Veto][] = [
  [/^(?:Failed to (?:save|persist|serialize) state|Error saving state|Error writing state)/i, UNSAVED_STATE],
  [/^Error (?:releasing the state lock|unlocking)/i, LOCK_NOT_RELEASED],
  [/^(?:Plugin did not respond|Plugin error|Request cancelled)/, CRASH],
  [/^(?:operation canceled|execution halted|interrupted|error asking for approval|Apply discarded)/i, INTERRUPT],
];

/** The error, if any, after which no playbook may run, even beside a healable one. */
export function findVeto(diagnostics: readonly Diagnostic[]): Veto | undefined {
  if (diagnostics.some((diagnostic) => mentions(diagnostic, 'errored.tfstate'))) return UNSAVED_STATE;
  const veto = BY_SUMMARY.find(([pattern]) => diagnostics.some(({ summary }) => pattern.test(summary)))?.[1];
  return veto ?? (diagnostics.some(isAboutAction) ? FAILED_ACTION : undefined);
}

/** From terraform 1.16 the summary is the provider's own, and only the subject tells: `with action.a.b, called from c.d,`. */
const isAboutAction = ({ summary, text, snippet, address }: Diagnostic): boolean =>
  summary.startsWith('Error when invoking action') ||
  ACTION_SUBJECT.test(address === null ? `${text} ${snippet}` : ` with ${address}`);
