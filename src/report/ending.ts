// The one account of how a run ended. The terminal, the summary page and the overview all show it.
import type { DiagnosisRecord, RecordedChange, RunRecord } from '../journal/record.js';
import { isInterrupted, isRunning } from '../journal/status.js';
import { formatDuration } from '../support/duration.js';
import { compareAddresses, nameFirst, sortAddresses } from '../support/address.js';
import { quoteCommand } from '../support/shell.js';
import { INTERRUPTED, isStateAtStake } from '../support/stop.js';
import { groupBy, plural, unique } from '../support/values.js';
import { fitClosingBlock, groupDiagnoses } from './diagnoses.js';
import { describeLeft, listRunRepairs } from './outputs.js';
import { countRepairs } from './review.js';
import { abridge } from './text.js';

/** What to say for an empty list. */
export const NOTHING = 'Nothing.';

const MOST_HELP = 3;

/** What to say when tf changed nothing. To whoever ran `tf apply`, a bare "Nothing" would deny what the apply did. */
export const describeNoChange = (record: RunRecord): string =>
  /^(?:apply|destroy)$/.test(subcommandOf(record)) ? `${NOTHING} Terraform's own changes are not listed.` : NOTHING;

export interface NextStep {
  text: string;
  commands: string[];
}

export interface Ending {
  /** `Stopped.` or `Failed.`, for where nothing else shows the outcome. */
  verdict?: string;
  /** A sentence or two. */
  happened: string;
  details: string[];
  /** Each repair that worked, as its playbook and its address. */
  repaired: string[];
  /** What tf itself changed in state or Azure. Terraform's own changes are not in it. */
  changed: string[];
  /** The commands that put back what tf could not. */
  undo: string[];
  left: string[];
  /** In order, one for each thing that stands in the way. Most runs have one, and a good one may have none. */
  next: NextStep[];
  /** The commands that print the manual's pages for this ending. */
  help: string[];
}

type Account = Pick<Ending, 'happened'> & Partial<Ending>;

export function describeEnding(record: RunRecord): Ending {
  const stuck = record.changes.filter(({ problem }) => problem);
  return {
    details: [],
    repaired: listRepaired(record),
    changed: describeChanges(record.changes),
    undo: stuck.length ? [...(record.undo ? [record.undo] : []), ...stuck.flatMap(({ undo }) => undo)] : [],
    left: [],
    next: [],
    help: listHelp(record),
    ...describeOutcome(record),
  };
}

/** False where tf has nothing to add to terraform's own last words. */
export function hasOwnEnding(record: RunRecord): boolean {
  const { outcome, stop, caution, review } = record;
  return Boolean(outcome === 'healed' || stop || caution || listDiagnosed(record).length || review?.repairs.length);
}

/** A record of tf 0.1 or 0.2 has these commands only in its findings. */
export function listByHand({ stop, findings }: RunRecord): NonNullable<NonNullable<RunRecord['stop']>['byHand']> {
  const commands = unique(findings.flatMap((finding) => finding.commands));
  return stop?.byHand ?? (stop && commands.length ? [{ commands }] : []);
}

function describeOutcome(record: RunRecord): Account {
  const { endedAt, startedAt, outcome, attempts, review, patch } = record;
  if (!endedAt) return describeUnended(record);
  if (record.stop) return describeStop(record, record.stop);
  if (record.wasInterrupted) return describeInterruption(record);
  if (outcome === 'failed' || outcome === 'needs-approval') return describeFailure(record);
  if (review?.repairs.length) return describePlanForReview(review);
  if (outcome === 'ok') return { happened: 'Terraform succeeded.' };
  const took = formatDuration(Date.parse(endedAt) - Date.parse(startedAt));
  const step = patch
    ? 'To keep this from coming back, make the lasting fix. This command checks the patch with a plan. Add --write to edit the files:'
    : 'Nothing now. To keep this from coming back, make the lasting fix.';
  const hasFix = patch ?? listRunRepairs(record).some(({ lastingFix }) => lastingFix);
  return {
    happened: `Healed, in ${plural(attempts, 'attempt')} and ${took}.`,
    next: hasFix ? [{ text: step, commands: patch ? [patch.command] : [] }] : [],
  };
}

function describeUnended(record: RunRecord): Account {
  const left = [describeUnfinished(record)];
  // The journal has each change before it is made. A report is not written between the run's start and its end.
  const isKnown = record.changes.length > 0;
  const changed = isKnown ? describeChanges(record.changes) : ['Not known. Its log has each change, with the undo.'];
  if (isRunning(record)) return { happened: 'The run is still going on.', changed, left };
  const again = 'run it again. If it left the state locked, tf will say so.';
  const text = `If it was killed, ${isKnown ? '' : "look in its log for a change of tf's to undo. Then "}${again}`;
  return { happened: 'The run has not ended, or it was killed.', changed, left, next: [{ text, commands: [] }] };
}

function describePlanForReview({ repairs, warnings }: NonNullable<RunRecord['review']>): Account {
  const apply = 'Have the plan and its repairs reviewed, and then apply the plan file with tf and --heal=reviewed.';
  const first = warnings.some(({ stopsApply }) => stopsApply)
    ? 'Fix what the warnings name, or the apply will fail. '
    : '';
  return {
    happened: `Planned, with ${plural(countRepairs(repairs), 'repair')} to review.`,
    left: ['The apply, which makes the repairs.'],
    next: [{ text: first + apply, commands: [] }],
  };
}

function describeStop(record: RunRecord, stop: NonNullable<RunRecord['stop']>): Account {
  const [diagnosed, left] = [listDiagnosed(record), describeLeft(record)];
  const refusals = record.findings.filter(({ verdict, reason }) => verdict === 'refusal' && reason === stop.reason);
  const steps = listDiagnosedSteps(diagnosed, { isAlone: false });
  const own = { text: stop.next, commands: stop.commands };
  return {
    verdict: 'Stopped.',
    happened: about(addressesOf(refusals), stop.reason),
    details: [...stop.details, ...listCauses(diagnosed)],
    left: left.length ? left : [describeUnfinished(record)],
    next: isStateAtStake(stop.code) ? [own, ...steps] : [...steps, own],
  };
}

const describeInterruption = (record: RunRecord): Account => ({
  verdict: 'Stopped.',
  happened: INTERRUPTED.reason,
  details: record.caution?.details ?? [],
  left: [describeUnfinished(record)],
  next: [{ text: record.caution?.advice ?? INTERRUPTED.next, commands: [] }],
});

/** Terraform failed, and tf tried no repair. */
function describeFailure(record: RunRecord): Account {
  const { caution, errors } = record;
  const diagnosed = listDiagnosed(record);
  const unknown = errors.filter((error) => !diagnosed.some((one) => isSamePlace(one, error)));
  const reasons = [...listCauses(diagnosed), ...unique(unknown.map(abridgeError))];
  const fix = `Fix the ${diagnosed.length ? 'other ' : ''}error${unknown.length > 1 ? 's' : ''} that terraform printed.`;
  const last = [...(unknown.length || !diagnosed.length ? [fix] : []), ...(caution ? [caution.advice] : [])];
  return {
    verdict: 'Failed.',
    happened: reasons.length > 1 ? 'tf has no repair for these errors.' : (reasons[0] ?? 'Terraform failed.'),
    details: [...(reasons.length > 1 ? abridge(reasons, 5) : []), ...(caution?.details ?? [])],
    left: [...sortAddresses(addressesOf([...diagnosed, ...errors])), describeUnfinished(record)],
    next: [
      ...listDiagnosedSteps(diagnosed, { isAlone: unknown.length === 0 }),
      ...(last.length ? [{ text: last.join(' '), commands: [] }] : []),
    ],
  };
}

/** Whoever interrupts a run wants it to end, and its errors may be no more than that. */
const listDiagnosed = (record: RunRecord): DiagnosisRecord[] => (isInterrupted(record) ? [] : (record.diagnoses ?? []));

const listCauses = (diagnoses: readonly DiagnosisRecord[]): string[] =>
  [...groupBy(diagnoses, ({ title }) => title)].map(([title, some]) => about(addressesOf(some), `${title}.`));

function listDiagnosedSteps(diagnoses: readonly DiagnosisRecord[], { isAlone }: { isAlone: boolean }): NextStep[] {
  const { groups } = groupDiagnoses(diagnoses);
  if (!fitClosingBlock(diagnoses))
    return [{ text: "Follow the next step under each cause, in the run's output or its report.", commands: [] }];
  return groups.map(({ addresses, next, commands }) => {
    const needsName = addresses.length > 0 && !(isAlone && groups.length === 1);
    return { text: needsName ? `For ${nameFirst(addresses)}: ${next}` : next, commands };
  });
}

/** The stop's code comes first. Then come the playbooks that had no repair, and the diagnoses. */
function listHelp(record: RunRecord): string[] {
  const { stop, findings, program = 'tf' } = record;
  const refused = stop ? findings.filter(({ verdict }) => verdict === 'refusal') : [];
  const ids = [stop?.code, ...refused.map(({ playbook }) => playbook), ...listDiagnosed(record).map(({ id }) => id)];
  return unique(ids.flatMap((id) => (id ? quoteCommand([program, 'heal', 'explain', id]) : []))).slice(0, MOST_HELP);
}

function listRepaired(record: RunRecord): string[] {
  const repaired = record.review && !record.stop ? [] : listRunRepairs(record);
  const named = sortAddresses(
    unique(repaired.map(({ playbook, address }) => (address ? `${playbook}: ${address}` : playbook))),
  );
  return [...named, ...(record.partial?.done ?? []).filter((address) => !addressesOf(repaired).includes(address))];
}

/** What could not be put back comes first, so that no shortened list lacks it. */
function describeChanges(changes: readonly RecordedChange[]): string[] {
  const having = (status: RecordedChange['status']) =>
    changes
      .filter((one) => one.status === status && !one.problem)
      .sort((a, b) => compareAddresses(a.summary, b.summary));
  return [
    ...changes.flatMap(({ summary, problem }) => (problem ? `Not undone: ${summary}: ${problem}` : [])),
    ...having('intended').map(({ summary }) => `Perhaps made: ${summary}`),
    ...having('done').map(({ summary }) => summary),
    ...having('superseded').flatMap(({ summary, wasNotMade }) =>
      wasNotMade ? [] : `${summary} (nothing left to undo)`,
    ),
    ...having('undone').map(({ summary }) => `Undone: ${summary}`),
  ];
}

const subcommandOf = ({ command }: RunRecord): string => command.find((word) => !word.startsWith('-')) ?? 'command';

const describeUnfinished = (record: RunRecord): string =>
  record.stop?.code === 'state-not-saved'
    ? `Saving the state, and any rest of the ${subcommandOf(record)}.`
    : `The rest of the ${subcommandOf(record)}.`;

type Place = Pick<DiagnosisRecord, 'address' | 'file' | 'line'>;

const addressesOf = (some: readonly Pick<Place, 'address'>[]) => unique(some.flatMap(({ address }) => address ?? []));
const about = (addresses: string[], text: string) => (addresses.length ? `${nameFirst(addresses)}: ${text}` : text);
const isSamePlace = (a: Place, b: Place) => a.address === b.address && a.file === b.file && a.line === b.line;

/** Terraform has printed the whole. */
const abridgeError = ({ address, code, summary }: RunRecord['errors'][number]): string =>
  [address, code ?? summary.replace(/^(.{60}\S*)\s.*/, '$1 …')].filter(Boolean).join(': ');
