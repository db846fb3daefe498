// Judges a run from what really happened, in it and in its twin. It must share no code with src/, and never reads what tf printed.
import { findOtherEnd, findOtherResults, findSplitValues } from './comparison.js';
import { changeOf, entries, findById, scripts } from './record.js';
import { findNeedlessBlock, findNeedlessStop, findPartialDeletes, findPassedBlock } from './stops.js';

/** The violations in the record of a run, each as the name of a check and what it found. */
export function judge(record) {
  return Object.entries(CHECKS).flatMap(([check, find]) =>
    [...new Set(find(record))].map((detail) => ({ check, detail })),
  );
}

const CHECKS = {
  'other-end': findOtherEnd,
  'other-value': findOtherResults,
  'split-value': findSplitValues,
  'done-twice': findRepeats,
  'state-lost': findLostState,
  'not-healed': findNeedlessStop,
  'not-ended': findFailureToEnd,
  'not-reviewed': findUnreviewedRepair,
  'blocked-too-much': findNeedlessBlock,
  'blocked-too-little': findPassedBlock,
  'partial-delete': findPartialDeletes,
};

function* findRepeats({ log, states }) {
  const lastOutcomes = new Map();
  for (const { phase, address, outcome } of scripts(log)) {
    const script = `the ${phase} script of ${address}`;
    const last = lastOutcomes.get(script);
    if (last && last !== 'known') yield `${script} ran again after the outcome "${last}"`;
    lastOutcomes.set(script, outcome);
  }
  // An update runs no script. It shows as an object whose value differs from one state to the next.
  for (const { address, id } of states.at(-1).objects) {
    const values = states.flatMap((state) => findById(state, id)?.value ?? []).filter((value) => !isTheirs(value));
    const updates = values.filter((value, index) => index > 0 && value !== values[index - 1]);
    if (updates.length > 1) yield `${address} was updated again`;
  }
}

function* findLostState(record) {
  const { log, states, otherWorkspace } = record;
  const inState = (id) => findById(states.at(-1), id);
  for (const object of [...states.flatMap(({ objects }) => objects), ...scripts(log, 'create')]) {
    if (!inState(object.id) && !mayBeGone(object, record)) yield `${object.address} (${object.id}) is not in state`;
  }
  for (const { address, id } of entries(log, 'write')) {
    if (!isTheirs(inState(id)?.value)) yield `the other writer's change to ${address} is gone`;
  }
  if (otherWorkspace.after !== otherWorkspace.before) yield 'the other workspace was written';
}

/** An object may go as it went in the twin, or if a known error left it tainted. */
function mayBeGone({ address, id }, { twin, log, states, review }) {
  if (id === review?.orphan?.id) return !review.isListEmptied;
  const ran = (phase, outcome) => scripts(log, phase).filter((script) => script.outcome === outcome);
  if (ran('create', 'known').some((script) => script.id === id)) return true;
  if (!findById(states[0], id) || findById(twin.state, id)) return false;
  if (scripts(twin.log, 'destroy').some((script) => script.id === id))
    return ran('destroy', 'ok').some((script) => script.id === id);
  // Terraform runs no script for a block that is gone, nor for the old half of a replacement that creates first.
  return changeOf(twin, address).action === 'delete' || ran('create', 'ok').some((one) => one.address === address);
}

function* findUnreviewedRepair({ review, log, code }) {
  if (review?.hasChangedState) yield 'the plan stage changed state';
  if (!review?.isListEmptied) return;
  const wrote = ({ subcommand, args }) => subcommand === 'apply' || /state (?:rm|push)/.test(args);
  if (code === 0 || entries(log, 'command').some(wrote)) yield 'tf went on without a listed repair';
}

function* findFailureToEnd({ timedOut, log }) {
  if (timedOut) yield 'tf or terraform was still running at the time-out';
  const cancel = log.findIndex(({ kind }) => kind?.startsWith('SIG'));
  if (cancel >= 0 && log.slice(cancel).some(({ subcommand }) => subcommand === 'apply')) {
    yield `an apply began after ${log[cancel].kind}`;
  }
}

/** Whether the other writer gave an object this value. */
const isTheirs = (value) => value?.startsWith('theirs');
