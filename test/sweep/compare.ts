// Compares what two runs left in Azure and in state, up to the names, keys and times that each invented.

const INVENTED = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|\b[\da-f]{32}\b/g;
const TIME = /\d{4}-\d\d-\d\dT[\d:.]+Z/g;

/**
 * A difference for each value. Where invented values are all that differs, they must still be equal in the same places:
 * a password that two resources share in the clean run must be shared here too.
 */
export function compareEnds(run, clean) {
  const [seen, wanted] = [run, clean].map(({ after }) => flatten(after, maskerFor(clean.before)));
  const compare = (makeMasker) => {
    const [one, other] = [seen, wanted].map((values) => mapValues(values, makeMasker()));
    return [...new Set([...one.keys(), ...other.keys()])]
      .filter((path) => one.get(path) !== other.get(path))
      .map((path) => `${path} is ${one.get(path) ?? 'absent'}, and ${other.get(path) ?? 'absent'} in the clean run`);
  };
  const differences = compare(() => maskerFor(clean.before));
  return differences.length > 0 ? differences : compare(() => maskerFor(clean.before, numberer()));
}

/** Hides what a run invented. A value that was there `before` it stays, so that a new one in its place is noticed. */
export function maskerFor(before, rename = () => '*') {
  const old = JSON.stringify(before);
  return (text) =>
    text
      .replace(INVENTED, (value) => (old.includes(value) ? value : rename(value)))
      .replace(TIME, (time) => (old.includes(time) ? time : 'TIME'));
}

function numberer() {
  const numbers = new Map();
  return (value) => numbers.get(value) ?? numbers.set(value, `invented-${numbers.size + 1}`).get(value);
}

const mapValues = (values, change) => new Map([...values].map(([path, value]) => [path, change(value)]));

/** Every value by its path, in the order of the paths. Objects whose names differ only in what was invented are numbered. */
function flatten({ azure, state }, mask) {
  const values = new Map();
  for (const [name, object] of [...Object.entries(azure), ...Object.entries(state)]) {
    const base = `${name in azure ? 'Azure' : 'State'}: ${mask(name).replace(/^.*?\/providers\//, '')}`;
    let path = base;
    for (let copy = 2; values.has(path); copy++) path = `${base} (copy ${copy})`;
    values.set(path, 'there');
    for (const [key, value] of listLeaves(object, path)) values.set(key, value);
  }
  return new Map([...values].sort(([one], [other]) => one.localeCompare(other)));
}

/** The provider writes an unset value as null after a create, and as an empty one after a refresh or an import. */
function listLeaves(value, path) {
  if (value === null || value === undefined || value === '') return [];
  if (typeof value !== 'object') return [[path, JSON.stringify(value)]];
  return Object.entries(value).flatMap(([key, inner]) => listLeaves(inner, `${path} > ${key}`));
}
