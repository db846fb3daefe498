import type { AzureReader } from '../azure/reader.js';
import type { Diagnostic } from '../errors/diagnostic.js';
import type { Lock } from '../errors/lock.js';
import type { Command } from '../support/shell.js';
import type { StopCode } from '../support/stop.js';
import type { Plan, ResourceChange } from '../terraform/plan.js';
import type { State } from '../terraform/state.js';
import type { Action, Expectation } from './actions.js';
import type { Aftermath } from './aftermath.js';
import type { Evidence, OptionValue } from './evidence.js';
import type { Fix, FixEvidence } from './fix.js';

export interface Recognition<Facts = unknown> {
  /** One sentence for a person. */
  cause: string;
  /** In place of the playbook's own `title`, where that does not suit this finding. */
  title?: string;
  /** For an error that prints no address of its own. */
  address?: string | null;
  /** What a person would run to check or repair it, as far as the error alone tells. */
  commands?: Command[];
  /** In place of the playbook's own `lastingFix`, where that does not suit this error. */
  lastingFix?: string;
  /** Foreseen findings that set this and have the same `cause` are reported as one, unless they have a repair. */
  sharesCause?: boolean;
  /** Whatever `investigate` needs. */
  facts: Facts;
}

/** What is known of a run before anything has been looked up. */
export interface LiveRun {
  /** The ids of what it has deleted, or has begun to. */
  deletingIds: string[];
}

export interface Finding<Facts = unknown> extends Recognition<Facts> {
  playbook: string;
  address: string | null;
  /** Set by tf where it has made one finding of several: all their addresses. */
  addresses?: string[];
  /** Absent when the finding was foreseen in a plan. */
  diagnostic?: Diagnostic;
  /** Only for a playbook that answers a veto. */
  aftermath?: Aftermath;
}

/** Something `foresee` could not check. It is listed, so that it is never taken for clean. */
export interface Unchecked {
  address: string | null;
  unchecked: string;
}

export type Foresight<Facts = unknown> = (Recognition<Facts> & { address: string }) | Unchecked;

/** A resource that may be broken in Azure though terraform plans no change to it, or plans to create it. */
export interface Suspect {
  address: string;
  type: string;
  /** Undefined when state lacks it. */
  id: string | undefined;
  /** Set before a retry, to the error that the retry would not answer. Absent after a success. */
  error?: Diagnostic;
  /** That error, which a playbook knew, left it tainted, and the retry would delete it and make it again. */
  isHalfMade?: boolean;
  /** That error was an update's. These are its attributes that Azure does not show, and that the retry would not send. */
  unsent?: string[];
  /** `--heal-finish` names it, so the error was an earlier run's. */
  isNamed?: boolean;
  /** It failed or was imported in this run. */
  isTouched: boolean;
  /** The command is an apply whose targets cover it. */
  isTargeted: boolean;
}

/** Why a create that terraform is still trying is sure to fail. */
export interface Alarm {
  cause: string;
  evidence: string[];
  next: string;
}

/** What can be read while the apply runs. */
export interface LiveEvidence {
  /** It may lack what this apply has made. */
  state(): Promise<State>;
  azure(): Promise<AzureReader>;
}

/** Whose an object is that Azure has and state lacks. */
export interface Ownership {
  /**
   * - `this-run`: an earlier attempt of this run made it.
   * - `stopped-apply`: the apply that held the lock made it, and nobody else has written it since.
   * - `other`: another identity made it. Or Azure names no `maker`, and shows that no stopped apply of this identity did.
   * - `unknown`: Azure shows none of these.
   */
  owner: 'this-run' | 'stopped-apply' | 'other' | 'unknown';
  /** For a person: who made it and when, who wrote it later, and the tags that the configuration lacks. */
  summary: string;
  maker?: string;
  /** The maker is the identity that the provider signs in as now. */
  isByThisIdentity?: boolean;
  /** In ISO 8601. */
  madeAt?: string;
  /** The tags that Azure has and the configuration lacks. */
  otherTags?: Record<string, string>;
  /** What an import cannot bring back, a sentence each. */
  lost?: string[];
}

interface Basis {
  finding: Finding;
  /** Set where the finding is about an object that Azure has and state lacks. */
  ownership?: Ownership;
  /** What was seen in state and Azure, a sentence each. */
  evidence: string[];
  /**
   * A repair whose evidence a review can stand in for. On a foreseen finding, a plan lists it as conditional: it is
   * permitted if that address then fails. On a refusal, it is made if the plan lists it.
   */
  reviewable?: Repair;
}

export interface Repair extends Basis {
  kind: 'repair';
  actions: Action[];
  expect?: Expectation[];
  /** It takes over an object that this run did not make, which `auto` alone does not permit. */
  adopts?: boolean;
  /** It is a change that no approved plan had, which under a saved plan `auto` alone does not permit. */
  isBeyondPlan?: boolean;
  /** Other playbooks whose `--heal-allow` covers it. Built-in playbooks only. */
  alsoAllowedBy?: string[];
  /** The playbook that a new run would meet this failure with, where that is another. A stop names that one's permit. */
  foundNextBy?: string;
  /** No plan can list it, since it answers what befalls the apply itself. */
  cannotBeListed?: boolean;
  /** Only a yes permits it, or `--heal-allow=ID:NAME` with this name. The bare id does not, nor does any mode. */
  allowedOnlyAs?: string;
  /** It releases the lock of a run that has stopped, so an apply then looks for what that run left. */
  stoppedRun?: Pick<Lock, 'operation' | 'since'>;
  /** For a prompt: the actions and the warning, in one sentence of names and plain words. */
  brief?: string;
  /** A consequence to know before saying yes. */
  warning?: string;
}

export interface Refusal extends Basis {
  kind: 'refusal';
  reason: string;
  next: string;
  commands?: Command[];
  /** Repairs that only a person may choose between. */
  choices?: { label: string; repair: Repair }[];
}

/** A foreseen risk that is no sure failure. It never stops the run. */
export interface Warning extends Basis {
  kind: 'warning';
  reason: string;
  commands?: Command[];
  /** The failure is sure unless its cause goes before the apply. So the apply of a reviewed plan checks again first. */
  stopsApply?: boolean;
}

export type Verdict = Repair | Refusal | Warning;

export interface Playbook<Facts = unknown> {
  id: string;
  title: string;
  /** The repair in a few words, such as "imports the resource". */
  remedy?: string;
  /** The Azure actions that its check and repair use. */
  permissions: string[];
  lastingFix: string;
  /** Defaults that the settings file may change. */
  options?: Record<string, OptionValue>;
  /** The vetoes that its repair lifts. It then gets one finding, ahead of every other playbook. */
  answersVetoes?: StopCode[];
  /**
   * Its `foresee` finds orphans: objects that Azure has, that state lacks, and that the plan would create. When an
   * apply meets one, or a stopped run's lock, every such playbook checks the whole plan.
   */
  findsOrphans?: boolean;
  /** Pure, and from one error alone. A match only nominates the playbook. A saved log has no `run`. */
  recognise?(diagnostic: Diagnostic, run?: LiveRun): Recognition<Facts> | undefined;
  foresee?(plan: Plan, evidence: Evidence): Promise<Foresight<Facts>[]> | Foresight<Facts>[];
  /** Before a retry and after a success: finds what is broken where terraform shows nothing. */
  examine?(suspects: Suspect[], evidence: Evidence): Promise<Foresight<Facts>[]> | Foresight<Facts>[];
  /** Once a create that may be a role assignment has run for 30 s. The change has only the values that the plan showed. */
  watch?(change: ResourceChange, evidence: LiveEvidence): Promise<Alarm | undefined> | Alarm | undefined;
  /** The id of a resource that this error may have left broken, for `run.isNoted` in later runs on this machine. */
  note?(diagnostic: Diagnostic): string | undefined;
  /** The lasting fix for this code: advice, and patches for `tf heal fix`. Undefined leaves `lastingFix` in its place. */
  fix?(finding: Finding<Facts>, evidence: FixEvidence): Promise<Fix | undefined> | Fix | undefined;
  /** For `tf heal fix` alone: what is worth a fix in this plan, though no failure may come of it. */
  notice?(plan: Plan): (Recognition<Facts> & { address: string })[];
  /** Only reads, and gives one verdict for each finding. */
  investigate(findings: Finding<Facts>[], evidence: Evidence): Promise<Verdict[]> | Verdict[];
}

export const definePlaybook = <Facts>(playbook: Playbook<Facts>): Playbook<Facts> => playbook;

export const repair = (finding: Finding, details: Omit<Repair, 'kind' | 'finding'>): Repair => ({
  kind: 'repair',
  finding,
  ...details,
});

export const refuse = (
  finding: Finding,
  details: Omit<Refusal, 'kind' | 'finding' | 'evidence'> & { evidence?: string[] },
): Refusal => ({ kind: 'refusal', finding, ...details, evidence: details.evidence ?? [] });

export const warn = (finding: Finding, reason: string, evidence: string[] = []): Warning => ({
  kind: 'warning',
  finding,
  reason,
  evidence,
});

/** An `investigate` that judges each finding on its own, all at once. */
export const judgeEach =
  <Facts>(judge: (finding: Finding<Facts>, evidence: Evidence) => Promise<Verdict> | Verdict) =>
  (findings: Finding<Facts>[], evidence: Evidence): Promise<Verdict[]> =>
    Promise.all(findings.map(async (finding) => judge(finding, evidence)));
