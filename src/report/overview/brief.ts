import type { FindingRecord, RunOutcome, RunRecord } from '../../journal/record.js';
import { isHalfDone, isRunning } from '../../journal/status.js';
import { ANOTHER_WAY } from '../../support/stop.js';
import { withoutTerragruntCache } from '../../support/paths.js';
import { groupBy, unique } from '../../support/values.js';
import { describeEnding, type NextStep } from '../ending.js';
import { listRunRepairs } from '../outputs.js';
import { describeList } from '../review.js';
import { abridge } from '../text.js';

/** How a run, and so a unit, can stand. Worst first. */
export const STANDINGS = [
  'half-done',
  'crashed',
  'failed',
  'needs-approval',
  'running',
  'skipped',
  'to-review',
  'healed',
  'ok',
] as const;

export type Standing = (typeof STANDINGS)[number];

export const isGoodStanding = (standing: Standing): boolean => standing === 'ok' || standing === 'healed';

export interface RepairsOfPlaybook {
  playbook: string;
  addresses: string[];
}

/** As much of a run as the overview needs. */
export interface RunBrief {
  /** None for a unit that only Terragrunt's report names. */
  id?: string;
  unit: string;
  workspace: string;
  /** None while it is not known, as before `init`. */
  backend?: string;
  /** Terragrunt ran it, and no report says what Terragrunt did with the units that depend on it. */
  mayHaveDependents: boolean;
  subcommand: string;
  command: string[];
  /** Empty for a command that does the whole of its work. */
  limitedBy: string[];
  startedAt: string;
  endedAt?: string;
  standing: Standing;
  outcome: RunOutcome;
  stopCode?: string;
  /** The ids of its playbooks and diagnoses. */
  playbooks: string[];
  repaired: RepairsOfPlaybook[];
  toReview: RepairsOfPlaybook[];
  why: string[];
  next: NextStep[];
}

/** For a record with no `limitedBy`. */
const LIMITS = /^--?(?:target|exclude|refresh-only|destroy|backend-config)\b/;

export function toBrief(record: RunRecord): RunBrief {
  const { id, workspace, command, startedAt, endedAt, review, stop } = record;
  const directory = record.directory.replaceAll('\\', '/');
  const unit = record.unit ?? withoutTerragruntCache(directory);
  const subcommand = command.find((word) => !word.startsWith('-')) ?? '';
  const standing = findStanding(record);
  const repairs = groupRepairs(listRunRepairs(record));
  const isList = review && !stop;
  const findings = [...record.findings, ...(review?.repairs ?? []), ...(review?.warnings ?? [])];
  return {
    ...{ id, workspace, command, subcommand, startedAt, endedAt, standing },
    unit,
    limitedBy: record.limitedBy ?? (command.some((word) => LIMITS.test(word)) ? command : []),
    backend: subcommand === 'init' ? undefined : record.backend,
    mayHaveDependents: withoutTerragruntCache(directory) !== directory || (unit !== '.' && !directory.endsWith(unit)),
    outcome: endedAt ? record.outcome : 'failed',
    stopCode: stop?.code,
    playbooks: unique([...findings.map(({ playbook }) => playbook), ...(record.diagnoses ?? []).map((one) => one.id)]),
    repaired: isList ? [] : repairs,
    toReview: isList ? repairs : [],
    ...(isGoodStanding(standing) ? { why: [], next: [] } : explain(record, standing)),
  };
}

export function findStanding(record: RunRecord): Standing {
  const { endedAt, outcome, review, stop } = record;
  if (isHalfDone(record)) return 'half-done';
  if (!endedAt) return isRunning(record) ? 'running' : 'crashed';
  const asksReviewer = review && (review.repairs.length > 0 || review.warnings.some(({ stopsApply }) => stopsApply));
  return asksReviewer && !stop && isGoodStanding(outcome) ? 'to-review' : outcome;
}

function explain(record: RunRecord, standing: Standing): Pick<RunBrief, 'why' | 'next'> {
  const { happened, details, next } = describeEnding(record);
  if (standing === 'to-review' && record.review) return { why: [describeList(record.review)], next };
  // A diagnosis' title names only the kind of failure. Its cause says which policy, or which quota.
  const causes = unique((record.diagnoses ?? []).map(({ cause }) => cause));
  const facts = details.filter((detail) => !detail.startsWith(ANOTHER_WAY));
  const why = [happened, ...abridge(facts, 2), ...(causes.length === 1 ? causes : [])];
  const undo = { text: 'Undo what the run changed:', commands: [record.undo ?? `tf heal undo ${record.id}`] };
  return { why, next: standing === 'half-done' ? [undo, ...next] : next };
}

const groupRepairs = (repairs: FindingRecord[]): RepairsOfPlaybook[] =>
  mergeRepairs(repairs.map(({ playbook, address }) => ({ playbook, addresses: address ? [address] : [] })));

export const mergeRepairs = (repairs: RepairsOfPlaybook[]): RepairsOfPlaybook[] =>
  [...groupBy(repairs, ({ playbook }) => playbook)].map(([playbook, group]) => ({
    playbook,
    addresses: unique(group.flatMap(({ addresses }) => addresses)),
  }));
