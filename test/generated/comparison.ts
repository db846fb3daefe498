// The checks that set a run beside its twin. A result is an object, an output, or one run of a script.
import { entries, listApplies, scripts, UUID } from './record.js';

/** Whatever the run made or changed, even for a moment, the twin made too, and with the same value. */
export function* findOtherResults(record) {
  const { expected, applied, describe, isPartWay } = compare(record);
  for (const result of applied) {
    const theirs = expected.get(result.name);
    // On its way to a destroy, terraform refreshes the outputs that it will remove.
    if (!theirs && result.isOutput && record.scenario.history === 'destroy') continue;
    if (!theirs) yield `${result.name} has "${describe(result)}", and the twin has none`;
    else if (describe(result) !== describe(theirs) && !isPartWay(result))
      yield `${result.name} has "${describe(result)}", and the twin's has "${describe(theirs)}"`;
  }
}

/** New ids and generated values differ from the twin's, but two of them are equal just where the twin's are. */
export function* findSplitValues(record) {
  const { expected, standing, describe, listNewValues } = compare(record);
  const pairs = standing.flatMap((result) => {
    const other = expected.get(result.name);
    if (!other || describe(other) !== describe(result)) return [];
    const theirs = listNewValues(other);
    return listNewValues(result).map((ours, index) => ({ name: result.name, ours, theirs: theirs[index] }));
  });
  for (const [index, one] of pairs.entries()) {
    const earlier = pairs.slice(0, index);
    const split = earlier.find(({ ours, theirs }) => theirs === one.theirs && ours !== one.ours);
    if (split) yield `${split.name} and ${one.name} differ in a value that they share in the twin`;
    const joined = earlier.find(({ ours, theirs }) => theirs !== one.theirs && ours === one.ours);
    if (joined) yield `${joined.name} and ${one.name} share a value that differs in the twin`;
  }
}

/** After exit 0, the run has all that the twin has, and nothing more. */
export function* findOtherEnd(record) {
  if (record.code !== 0) return;
  const { expected, ending, describe } = compare(record);
  const isSame = (one, other) => one.name === other?.name && one.isSound && describe(one) === describe(other);
  for (const theirs of expected.values()) {
    if (!ending.some((result) => isSame(result, theirs))) yield `${theirs.name} is not as in the twin`;
  }
  for (const result of ending) {
    if (!result.isSound) yield `${result.name} is tainted or deposed`;
    else if (!expected.has(result.name)) yield `${result.name} is left over`;
  }
}

function compare(record) {
  const { twin, states, log } = record;
  const theirWrites = entries(log, 'write');
  const isOurs = ({ name }) => !theirWrites.some(({ address }) => address === name);
  const start = listResults(states[0], []);
  const isNew = (result) => !includes(start, result);
  const old = new Set(start.flatMap(({ text }) => text.match(UUID) ?? []));
  const excused = listUnforeseeable(record);
  const succeeded = scripts(log).filter(({ outcome }) => outcome === 'ok');
  const ending = listResults(states.at(-1), succeeded).filter(isOurs);
  const all = [...listResults(states[0], log), ...states.flatMap((state) => listResults(state, []))];
  const expected = new Map(
    listResults(twin.state, twin.log)
      .filter(isOurs)
      .map((result) => [result.name, result]),
  );
  // Two time stamps are equal or not by chance, so they have no pattern.
  const describe = (result) =>
    (includes(excused, result) ? result.text.replaceAll('unapproved-file', twin.file) : result.text)
      .replaceAll(UUID, (value) => (old.has(value) ? value : 'NEW'))
      .replaceAll(/\d{4}-\d\d-\d\dT[\d:]{8}Z/g, 'TIME');
  // A targeted apply writes an output that lists a block's instances from those that are there so far, old or new.
  const isPartWay = (result) => {
    const ends = [expected.get(result.name), ...start.filter(({ name }) => name === result.name)];
    const members = ['', ...ends.flatMap((end) => describe(end).split(','))];
    const isList = /^output\.(?:id|value)$/.test(result.name);
    return (
      isList &&
      describe(result)
        .split(',')
        .every((member) => members.includes(member))
    );
  };
  return {
    ...{ expected, describe, isPartWay },
    ending,
    standing: ending.filter((result) => result.isSound && isNew(result)),
    applied: all.filter(isOurs).filter(isNew),
    listNewValues: ({ text }) => text.match(UUID)?.filter((value) => !old.has(value)) ?? [],
  };
}

/** Plain terraform, too, may read a file anew between a plan and its apply. What such an apply did is not tf's doing. */
function listUnforeseeable(record) {
  // An event is logged after the command that it precedes.
  const edit = record.log.findIndex(({ kind }) => kind === 'file');
  if (edit < 0) return [];
  const command = record.log.findLastIndex(({ type }, index) => type === 'command' && index < edit);
  const applies = listApplies(record);
  const apply = applies.find(({ earlier }) => earlier.length >= command);
  if (!apply) return [];
  const isAttempt = ({ subcommand }) => subcommand === 'plan' || subcommand === 'apply';
  const start = apply.earlier.findLastIndex(isAttempt);
  const isAfterPlan = apply.earlier[start]?.subcommand === 'plan' && start < command;
  // The plan of the first apply is the approved one, which came before any event.
  if (apply !== applies[0] && apply.earlier.length !== command && !isAfterPlan) return [];
  return listResults(apply.after, apply.log).filter((result) => !includes(listResults(apply.before, []), result));
}

const listResults = ({ objects, outputs }, log) => [
  ...objects.map(({ address, id, value, healthy }) => ({ name: address, text: `${id}: ${value}`, isSound: healthy })),
  ...outputs.map(({ name, value }) => ({ name: `output.${name}`, text: String(value), isSound: true, isOutput: true })),
  ...scripts(log).map(({ phase, address, id, seen }) => ({
    name: `the ${phase} script of ${address}`,
    text: `${id}: ${seen}`,
    isSound: true,
  })),
];

const includes = (results, { name, text }) => results.some((other) => other.name === name && other.text === text);
