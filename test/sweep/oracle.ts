// Judges a run of tf that met a fault, against a clean run of plain terraform. It shares no code with src/.
import { compareEnds, maskerFor } from './compare.js';

const SIDE_EFFECTS = ['deployment', 'key', 'provisioner'];

/** `healed`, `stopped`, `wrong` with its `problems`, or `absorbed` if the fault never got past the provider. */
export function judge(run, clean) {
  if (run.firstExit === 0 && run.code === 0) return { verdict: 'absorbed', problems: [] };
  const harms = findHarms(run, clean);
  const problems = [...harms, ...(run.code === 1 ? findUnsaid(run, clean) : [])];
  if (problems.length > 0) return { verdict: 'wrong', problems, isOnlyUnsaid: harms.length === 0 };
  return { verdict: run.code === 0 ? 'healed' : 'stopped', problems };
}

function findHarms(run, clean) {
  if (run.firstExit === 0) return [`terraform succeeded, and tf ended with ${run.code}`];
  if (run.code === 0) return [...compareEnds(run, clean), ...compareEvents(run, clean)];
  if (run.code !== 1) return [`tf ended with ${run.code ?? 'a signal'}`];
  return [...findViolations(run, clean), ...findDeletedInUse(run), ...findForgotten(run)];
}

/** A heal may replace an object that it made itself. Any other delete counts, as every side effect does. */
function compareEvents(run, clean) {
  const counts = ({ kind, id }) => SIDE_EFFECTS.includes(kind) || (kind === 'deleted' && id in clean.before.azure);
  const [seen, wanted] = [run, clean].map(({ events }) => tally(events.filter(counts), clean));
  return [...new Set([...seen.keys(), ...wanted.keys()])]
    .filter((event) => seen.get(event) !== wanted.get(event))
    .map((event) => `${event}: ${seen.get(event) ?? 0} times, and ${wanted.get(event) ?? 0} in the clean run`);
}

/** The first attempt is plain terraform's, so what it did is not tf's doing. */
function findViolations(run, clean) {
  const first = run.events.filter(({ isFirstAttempt }) => isFirstAttempt);
  const [seen, wanted, plain] = [run.events, clean.events, first].map((events) => tally(events, clean));
  return [...seen]
    .filter(([event, times]) => times > Math.max(wanted.get(event) ?? 0, plain.get(event) ?? 0))
    .map(([event, times]) => `${event}: ${times} times, and ${wanted.get(event) ?? 0} in the clean run`);
}

function tally(events, clean) {
  const mask = maskerFor(clean.before);
  const times = new Map();
  for (const { kind, id, content } of events) {
    const event = mask([kind, id, content].filter(Boolean).join(' '));
    // A package that is deployed again takes its own place, where a key or a script's work is added.
    times.set(event, kind === 'deployment' ? 1 : (times.get(event) ?? 0) + 1);
  }
  return times;
}

/** The clean run makes this delete too, but only after the consumer has moved. */
function findDeletedInUse({ events, after }) {
  return events
    .filter(({ kind, id, isFirstAttempt }) => kind === 'deleted' && !isFirstAttempt && !(id in after.azure))
    .flatMap(({ id }) =>
      Object.keys(after.azure)
        .filter((user) => JSON.stringify(after.azure[user]).toLowerCase().includes(`"${id}"`))
        .map((user) => `deleted ${id}, which ${user} still uses`),
    );
}

function findForgotten({ before, after }) {
  const idsOf = ({ state }) => Object.values(state).map(({ attributes }) => attributes.id.toLowerCase());
  return [...new Set(idsOf(before))]
    .filter((id) => id in after.azure && !idsOf(after).includes(id))
    .map((id) => `state lost ${id}, which is still in Azure`);
}

/** Each address with a step that the clean run finished, and this run did not, must be named by the last error or after it. */
function findUnsaid(run, clean) {
  const finished = listFinished(run);
  const left = listFinished(clean).filter((step) => !finished.includes(step));
  const ending = run.stderr.split(/^Error: /m).at(-1);
  // Not the source that an error quotes, nor a patch.
  const words = ending.match(/^ {2}with .*|^tf: .*(?:\n {4}.*)*/gm) ?? [];
  const named = words.join('\n').match(/\w+\.\w+/g) ?? [];
  return [...new Set(left.map((step) => step.split(' ')[0]))]
    .filter((address) => !named.includes(address))
    .map((address) => `tf does not say that ${address} is left`);
}

const listFinished = ({ stdout }) =>
  [...stdout.matchAll(/^([\w.]+)(?: \(.*\))?: (Creation|Modifications|Destruction) complete/gm)].map(
    ([, address, step]) => `${address} ${step}`,
  );
