// What the oracle's checks ask of the record of a run.

export const entries = (log, type) => log.filter((entry) => entry.type === type);
export const scripts = (log, phase = '') => entries(log, 'script').filter((script) => !phase || script.phase === phase);
export const lastScripts = (log) => [...new Map(scripts(log).map((script) => [script.address, script])).values()];
export const blockOf = (address) => /terraform_data\.(\w+)/.exec(address)?.[1] ?? address;
export const findById = ({ objects }, id) => objects.find((object) => object.id === id);
export const changeOf = ({ changes }, address) => changes.find((change) => change.address === address);

/** An id, or a value of `uuid()`. */
export const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/g;

/** Each apply, with the log before it, the log from it up to the next apply, and state at those two points. */
export function listApplies({ log, states }) {
  const starts = [...log.keys()].filter((index) => log[index].subcommand === 'apply');
  return starts.map((start, index) => ({
    earlier: log.slice(0, start),
    log: log.slice(start, starts[index + 1]),
    before: states[index],
    after: states[index + 1],
  }));
}

/** Whether, from one state to another, the address of a change got its new object or value, or was deleted. */
export function isFinished({ address, action }, from, to) {
  const [before, after] = [from, to].map(({ objects }) => objects.filter((object) => object.address === address));
  if (action === 'no-op') return true;
  if (action === 'delete') return after.length === 0;
  return after.some(({ id, value, healthy }) => healthy && !before.some((old) => old.id === id && old.value === value));
}
