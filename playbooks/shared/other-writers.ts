import { type Aftermath, type Diagnostic, effectiveChanges, type Instance, mentions, type State } from 'tf-heal';

export interface Rivalry {
  /** What the backend has now. */
  current: State;
  unsaved: State;
  aftermath: Aftermath;
  /** The errors that are neither the unsaved state's nor the lock's. */
  otherErrors: Diagnostic[];
  /** This run's lock is still held. Only a blob's lease also keeps out a writer who asks for no lock. */
  ownLock: 'lease' | 'lock' | undefined;
}

/** Why a push is safe, or why it may overwrite somebody else's work. */
export type Judgement = { proof: string } | { doubt: string };

/** Terraform's own check is only that the file has the higher serial, and the file's can be several ahead. */
export function judgeWriters(rivalry: Rivalry): Judgement {
  const { current, unsaved, aftermath, ownLock } = rivalry;
  const plain = judgeVersions(current, unsaved);
  if (plain) return plain;
  const serials = describeSerials(current, unsaved);
  if (ownLock === 'lease') return { proof: `Nobody else has written, since this run's lease is unbroken: ${serials}.` };
  if (aftermath.plannedFrom?.isSameVersion(current)) return { proof: 'State is still as it was when planned.' };

  const difference = findForeignDifference(rivalry);
  if (difference) return { doubt: `Somebody else may have written state: ${difference}.` };
  if (ownLock) return { proof: `Nobody else has written, since this run still holds the lock: ${serials}.` };
  if (current.serial === findLastOwnSerial(rivalry)) return { proof: `Nobody else has written: ${serials}.` };
  return { doubt: `tf cannot show that nobody else has written state: ${serials}.` };
}

/** What the lineages and the serials alone settle, if anything. */
export function judgeVersions(current: State, unsaved: State): Judgement | undefined {
  // The azurerm backend writes serial 1 into a blob that it finds missing.
  const isNew = current.serial === 0 || (current.serial === 1 && current.lineage !== unsaved.lineage);
  if (isNew && objectsOf(current).length === 0) return { proof: 'The backend is empty.' };
  if (current.lineage !== unsaved.lineage) return { doubt: 'The backend has a state of another lineage.' };
  if (current.serial < unsaved.serial) return undefined;
  return { doubt: `Somebody else has written state: ${describeSerials(current, unsaved)}.` };
}

const describeSerials = (current: State, unsaved: State) =>
  `the backend has serial ${current.serial}, and the file ${unsaved.serial}`;

/**
 * Each write that fails takes a serial, and OpenTofu takes another for the file. A snapshot that fails is an error
 * with no place. To count too many of those can only give a serial that the backend has left behind.
 */
function findLastOwnSerial({ unsaved, aftermath, otherErrors }: Rivalry): number {
  const snapshots = otherErrors.filter(({ address, file }) => address === null && file === null).length;
  const isTofu = aftermath.errors.some((error) => mentions(error, 'prevented OpenTofu from'));
  return unsaved.serial - snapshots - (isTofu ? 2 : 1);
}

/** An object that only one of the two has, though this run neither made nor removed it. */
function findForeignDifference({ current, unsaved, aftermath: { plan, progress } }: Rivalry): string | undefined {
  const steps = [
    ...progress,
    ...(plan ? effectiveChanges(plan) : []).flatMap(({ address, change }) =>
      change.actions.map((operation) => ({ address, operation })),
    ),
  ];
  const touched = new Set(steps.map(({ address }) => address));
  const altered = new Set(steps.filter(({ operation }) => operation !== 'create').map(({ address }) => address));
  const extra = listMissing(current, unsaved).find(({ address }) => !altered.has(address));
  if (extra) return `the backend has an object at ${extra.address} that the file lacks, and this run did not remove it`;
  const gone = listMissing(unsaved, current).find(({ address }) => !touched.has(address));
  return gone && `the backend lacks ${gone.address}, which this run did not create`;
}

const objectsOf = (state: State): Instance[] =>
  [...state.instances, ...state.deposed].filter(({ mode }) => mode === 'managed');

/** By id, so that a `moved` block makes no difference. */
export function listMissing(from: State, within: State): Instance[] {
  const keyOf = ({ type, id, address }: Instance) => `${type} ${id?.toLowerCase() ?? address}`;
  const keys = new Set(objectsOf(within).map(keyOf));
  return objectsOf(from).filter((instance) => !keys.has(keyOf(instance)));
}
