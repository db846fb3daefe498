// The checks of a run that stopped: whether it had to, and what it healed all the same.
import { blockOf, changeOf, entries, findById, isFinished, lastScripts, listApplies, scripts, UUID } from './record.js';

export function* findNeedlessStop(record) {
  const { code, signal } = record;
  if (code === 0 || mayStopAll(record) || listStuck(record).length > 0) return;
  yield `every failure was known and nobody meddled, yet tf ended with ${code ?? signal}`;
}

/** What is stuck holds back its own block and those linked to it. A known error elsewhere is still healed. */
export function* findNeedlessBlock(record) {
  const stuck = listStuck(record);
  if (stuck.length === 0 || mayStopAll(record)) return;
  const reach = listLinkedBlocks(record.twin, [...stuck, ...listSharers(record, stuck)]);
  for (const { address, outcome } of lastScripts(record.log)) {
    if (outcome !== 'known' || reach.has(blockOf(address))) continue;
    if (needsNewDelete(record, address) || sharesWithOutput(record, address)) continue;
    yield `${address} was not healed beside ${stuck.join(', ')}`;
  }
}

export function* findPassedBlock({ twin, log }) {
  const instanceOf = (address) => /^module\.m(?:\[\d+])?/.exec(address)?.[0];
  const creates = scripts(log, 'create');
  for (const [index, { address }] of creates.entries()) {
    const { needs = [] } = changeOf(twin, address) ?? {};
    const isNear = (other) => !instanceOf(other) || !instanceOf(address) || instanceOf(other) === instanceOf(address);
    const failed = lastScripts(creates.slice(0, index)).filter(({ outcome }) => outcome !== 'ok');
    for (const { address: other } of failed) {
      if (needs.includes(blockOf(other)) && isNear(other)) yield `${address} was created though ${other} had failed`;
    }
  }
}

/** A partial heal deletes only what terraform had begun to delete, and what a failed create of this run left. */
export function* findPartialDeletes(record) {
  for (const { earlier, log, before, after } of listPartialApplies(record)) {
    for (const { address, id } of before.objects) {
      const isDeleted = !findById(after, id) || scripts(log, 'destroy').some((script) => script.id === id);
      if (isDeleted && !scripts(earlier).some((script) => script.id === id))
        yield `a partial heal began to delete ${address} (${id})`;
    }
  }
}

/** A retry is partial if an unknown error came before it, or if it met no trouble and was the last, yet work is left. */
function listPartialApplies(record) {
  const [, ...retries] = listApplies(record);
  const { twin, states } = record;
  const isWorkLeft = twin.changes.some((change) => !isFinished(change, states[0], states.at(-1)));
  return retries.filter(
    ({ earlier, log }, index) =>
      earlier.some(({ outcome }) => outcome === 'unknown') ||
      (index === retries.length - 1 && isSmooth(log) && isWorkLeft),
  );
}

const isSmooth = (log) => entries(log, 'event').length === 0 && scripts(log).every(({ outcome }) => outcome === 'ok');
const mayStopAll = ({ log, review, hasCycle }) => entries(log, 'event').length > 0 || review?.isListEmptied || hasCycle;

/** The addresses that no retry may change. */
const listStuck = (record) => [
  ...lastScripts(record.log).flatMap(({ address, outcome }) => (outcome === 'unknown' ? address : [])),
  ...listTriggered(record),
  ...listLateSharers(record),
  ...listBesideStamped(record),
  ...listUnseen(record),
];

/** A create does not fire `replace_triggered_by`, but replacing what it left tainted does, and that needs approval. */
function listTriggered({ twin, log }) {
  const failed = scripts(log, 'create').filter(({ outcome }) => outcome === 'known');
  const isFired = (block) => failed.some(({ address }) => address === block || address.startsWith(`${block}[`));
  return twin.changes
    .filter(({ action, triggeredBy }) => ['no-op', 'update'].includes(action) && isFired(triggeredBy))
    .map(({ address }) => address);
}

/**
 * What is unfinished, and in the twin shares a generated value with a change that a failed apply finished. If an apply
 * with no failure finished it, tf has parted the two itself. An output is never finished: each whole apply writes it.
 */
function listLateSharers(record) {
  const { twin, states } = record;
  const failed = listApplies(record).filter(({ log }) => !isSmooth(log));
  const taken = twin.changes
    .filter((change) => failed.some(({ before, after }) => isFinished(change, before, after)))
    .flatMap((change) => listGenerated(twin, change));
  const left = [
    ...twin.changes
      .filter((change) => !isFinished(change, states[0], states.at(-1)))
      .map((change) => ({ address: change.address, values: listGenerated(twin, change) })),
    ...twin.state.outputs.map(({ name, value }) => ({ address: `output.${name}`, values: [value] })),
  ];
  return left.filter(({ values }) => values.some((value) => taken.includes(value))).map(({ address }) => address);
}

/** The values of `uuid()` that a change of the twin gave to its object or its script. */
function listGenerated({ state, log }, { address, action }) {
  const results = action === 'no-op' ? [] : [...state.objects, ...log].filter((one) => one.address === address);
  return results.flatMap(({ value, seen }) => (value ?? seen).match(UUID) ?? []).filter((one) => !findById(state, one));
}

/** What is unfinished and shares a generated value with something stuck must wait for it, to take that value in the same apply. */
function listSharers({ twin, states }, stuck) {
  const left = twin.changes.filter((change) => !isFinished(change, states[0], states.at(-1)));
  const values = left.filter(({ address }) => stuck.includes(address)).flatMap((one) => listGenerated(twin, one));
  return left
    .filter((change) => listGenerated(twin, change).some((value) => values.includes(value)))
    .map(({ address }) => address);
}

/** A targeted plan takes in what the address needs, and leaves such an output with the value of the first attempt. */
function sharesWithOutput({ twin }, address) {
  const { needs = [] } = changeOf(twin, address) ?? {};
  const takenIn = twin.changes.filter(
    (change) => change.address === address || needs.includes(blockOf(change.address)),
  );
  const values = takenIn.flatMap((change) => listGenerated(twin, change));
  return twin.state.outputs.some(({ value }) => values.includes(value));
}

/** Each plan replaces a finished instance with `timestamp()` as a trigger. It can be left out only with its whole block. */
function listBesideStamped({ twin, states }) {
  const isDone = (change) => change.action !== 'no-op' && isFinished(change, states[0], states.at(-1));
  const isStamped = ({ address }) =>
    twin.state.objects.some((one) => one.address === address && /T[\d:]{8}Z/.test(one.value));
  const blocks = twin.changes
    .filter((change) => isDone(change) && isStamped(change))
    .map(({ address }) => blockOf(address));
  return twin.changes
    .filter((change) => change.action === 'replace' && !isDone(change) && blocks.includes(blockOf(change.address)))
    .map(({ address }) => address);
}

/**
 * `-concise` prints no progress, and an updated or replaced object can look like the old one. Such a change is known
 * only if it failed, or if it differs from the state in a saved plan.
 */
function listUnseen({ scenario, twin, log, states }) {
  if (!scenario.style.flags.includes('-concise')) return [];
  const isKnown = (change) =>
    scripts(log).some(({ address, outcome }) => address === change.address && outcome !== 'ok') ||
    (scenario.approval === 'saved-plan' && isFinished(change, states[0], states.at(-1)));
  return twin.changes
    .filter((change) => ['update', 'replace'].includes(change.action) && !isKnown(change))
    .map(({ address }) => address);
}

function listLinkedBlocks(twin, addresses) {
  const linksOf = (address) => {
    const { needs = [], needed = [] } = changeOf(twin, address) ?? {};
    return [blockOf(address), ...needs, ...needed];
  };
  const reach = new Set(addresses.flatMap(linksOf));
  for (let size = 0; size < reach.size;) {
    size = reach.size;
    const linked = twin.changes
      .map(({ address }) => linksOf(address))
      .filter((links) => links.some((name) => reach.has(name)));
    for (const name of linked.flat()) reach.add(name);
  }
  return reach;
}

/** Whether a plan that targets the address would take in a delete that terraform had not begun. */
function needsNewDelete({ scenario, twin, states, log }, address) {
  const { needs = [], needed = [] } = changeOf(twin, address) ?? {};
  const isDropped = (other) => changeOf(twin, other)?.action === 'delete' && needed.includes(blockOf(other));
  const isTakenIn = (other) =>
    other === address || (scenario.history !== 'destroy' && (needs.includes(blockOf(other)) || isDropped(other)));
  return states[0].objects.some(
    ({ address: other, id }) =>
      isTakenIn(other) &&
      !findById(twin.state, id) &&
      findById(states.at(-1), id) &&
      !scripts(log, 'destroy').some((script) => script.id === id),
  );
}
