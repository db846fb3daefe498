import { existsSync } from 'node:fs';
import { addressOf, canBeUndone, kindOf } from '../../actions/index.js';
import { undoCommand } from '../../engine/execute/writer/journal-first.js';
import { relocate, type UndoOutcome } from '../../engine/execute/writer/undo.js';
import { printUndo } from '../../engine/run/announce.js';
import type { Run } from '../../engine/run/run.js';
import { isKnown, type RunRecord } from '../../journal/record.js';
import { isInEffect, isRunning } from '../../journal/status.js';
import type { Page } from '../../report/text.js';
import { messageOf, UserError } from '../../support/errors.js';
import { isSamePath } from '../../support/paths.js';
import { unique } from '../../support/values.js';
import { toDirectory } from '../../terraform/command-line.js';
import { findUnit } from '../../terraform/unit.js';
import { openEngine } from '../healing.js';
import { type Context, launchFor, requireVariablesOnly } from './context.js';
import { requireTerragruntIfUnit } from './under-terragrunt.js';
import { findRuns, requireKnownChanges } from './find-runs.js';

const SUPERSEDED = 'this is already the case, or a later apply has superseded the change';

/** `args` are the run, if one is named, and any of terraform's flags for variables. */
export async function undo(context: Context, args: string[], { dryRun = false, yes = false }): Promise<number> {
  const nameAt = args.findIndex((word, at) => !word.startsWith('-') && !/^--?var(?:-file)?$/.test(args[at - 1] ?? ''));
  const name = args[nameAt];
  const record = chooseRun(context, name);
  // A report from another machine names a directory that is not here; the state's lineage tells whether this is the same stack.
  const globals = existsSync(record.directory) ? [`-chdir=${record.directory}`] : undefined;
  if (!globals) requireTerragruntIfUnit(context.line, 'undo');
  const variables = args.filter((_, at) => at !== nameAt);
  const launch = requireVariablesOnly(launchFor(context, 'plan', variables, globals));
  const selected = launch.origin.workspace;
  if (record.workspace !== selected) launch.origin.workspace = launch.env.TF_WORKSPACE = record.workspace;
  const { run, writer, terminal } = await openEngine(launch);
  const { page } = terminal;
  const inEffect = record.changes.filter(isInEffect);
  const [open, newer] = [inEffect.filter(isKnown), inEffect.filter((change) => !isKnown(change))];
  const [possible, lasting] = [
    open.filter(({ action }) => canBeUndone(action)),
    open.filter(({ action }) => !canBeUndone(action)),
  ];

  page.heading(
    inEffect.length ? `Run ${record.id}, in ${launch.line.directory}` : `Run ${record.id} has nothing left to undo.`,
  );
  const other = record.workspace === selected ? '' : `, which the run changed, and not the selected one, ${selected}`;
  page.field('Workspace', inEffect.length ? [record.workspace + other] : []);
  const isDry = dryRun || context.settings.mode === 'dry-run';
  const foreseen = isDry || !yes ? await writer.undo(record, possible, { isPreview: true }) : undefined;
  if (foreseen) printOutcomes(page, run, foreseen, ['To do', 'Will fail']);
  const stays = [
    ...lasting.map(
      ({ action }) => `${kindOf(action).describe(action)}: tf does not undo this, since others may rely on it by now.`,
    ),
    ...newer.map(({ summary, action }) => `${summary}: undoing "${action.kind}" needs a newer tf.`),
    ...unique(record.changes.flatMap((change) => change.stays ?? [])),
  ];
  page.field('Cannot', stays);
  page.commands(
    'By hand',
    [...lasting, ...newer].flatMap((change) => change.undo),
  );
  if (isDry) return 0;
  if (possible.length === 0) return newer.length ? 1 : 0;
  if (!yes && !run.prompter) {
    page.heading('Nothing was undone: there is no terminal to ask at. To go ahead, add --yes.', 'red');
    page.commands('', [run.directory.print(undoCommand(name ?? record.id, false))]);
    return 1;
  }
  if (!yes && !(await run.prompter?.confirm('Undo it?', run.cancellation.signal))) return 1;

  const outcomes = await writer.undo(record, possible);
  record.endedAt ??= new Date().toISOString();
  const isWhole = newer.length === 0 && outcomes.every(({ result }) => result === 'undone' || result === 'superseded');
  const undone = outcomes.filter(({ result }) => result === 'undone').length;
  page.blank();
  if (undone === 0) page.heading('Nothing was undone.', isWhole ? 'yellow' : 'red');
  else if (!isWhole) page.heading('Not all of it could be undone.', 'red');
  else if (undone < outcomes.length || stays.length)
    page.heading('Only what is listed under "Done" is undone.', 'yellow');
  else page.heading("tf's own changes are undone.", 'green');
  printOutcomes(page, run, outcomes, ['Done', 'Not done']);
  try {
    run.journal.store.write(run.ui.mask(record));
  } catch (error) {
    page.heading(`The journal could not be brought up to date: ${messageOf(error)}`, 'yellow');
  }
  return isWhole ? 0 : 1;
}

function printOutcomes(page: Page, run: Run, outcomes: UndoOutcome[], [done, failed]: [string, string]): void {
  const having = (wanted: UndoOutcome['result']) => outcomes.filter(({ result }) => result === wanted);
  const explain = (some: UndoOutcome[]) =>
    run.ui.mask(some.map((outcome) => `${describe(outcome)}: ${outcome.why ?? SUPERSEDED}.`));
  page.field(done, having('undone').map(describe));
  page.field('No need', explain(having('superseded')));
  page.field(failed, explain(having('failed')));
  page.commands(
    'By hand',
    // An address in state may hold another object by now.
    having('failed').flatMap(({ change }) => (kindOf(change.action).inAzure ? change.undo : [])),
  );
  page.field('Left', explain(having('left')));
  const ifSame = having('left').flatMap((outcome) => (outcome.address ? printUndo(run, relocate(outcome)) : []));
  page.field('By hand', ifSame.length ? ['Only if you know that it is still the same object:'] : []);
  page.commands('', ifSame);
}

/** From the action itself: a report's summary is only text, and need not say what its action does. */
function describe(outcome: UndoOutcome): string {
  const [before, now] = [outcome.change.action, relocate(outcome)];
  const hasMoved = addressOf(before) !== addressOf(now);
  return `${kindOf(now).describeUndo?.(now) ?? ''}${hasMoved ? ` (moved from ${addressOf(before)})` : ''}`;
}

function chooseRun(context: Context, name: string | undefined): RunRecord {
  const { records } = findRuns(name);
  if (name !== undefined && records.length > 1)
    throw new UserError(`"${name}" matches ${records.length} runs. Give one run's id or file.`);
  const record = name === undefined ? findLastRunHere(context, records) : records[0];
  if (!record)
    throw new UserError(
      `no run in ${name ?? findUnit(context.line.directory)?.directory} changed anything. See \`tf heal history\`.`,
    );
  if (isRunning(record)) throw new UserError(`run ${record.id} is still going on, as process ${record.process.pid}.`);
  requireKnownChanges(record);
  return record;
}

/** The last run that changed something in this directory and the selected workspace. */
function findLastRunHere(context: Context, records: readonly RunRecord[]): RunRecord | undefined {
  // Under Terragrunt, a unit's runs are in its cache directory.
  const isHere = ({ directory }: RunRecord) =>
    [findUnit(directory)?.directory ?? directory, directory].some((path) =>
      isSamePath(toDirectory(path), context.line.directory),
    );
  const here = records.filter((run) => isHere(run) && run.changes.length);
  const { workspace } = launchFor(context, 'plan').origin;
  const record = here.find((run) => run.workspace === workspace);
  if (!record && here[0])
    throw new UserError(
      `no run changed the selected workspace, ${workspace}. To undo the last one in ${here[0].workspace}, name it: ${here[0].id}.`,
    );
  return record;
}
