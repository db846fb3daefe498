import { findCreationTime } from '../../../azure/creation.js';
import type { AzureReader } from '../../../azure/reader.js';
import { objectInState } from '../../../providers/adapters.js';
import { parseAddress } from '../../../support/address.js';
import type { Instance, State } from '../../../terraform/state.js';

/** What a run changed in state, and when. */
export interface ChangedObject {
  address: string;
  id: string;
  at: string;
}

/** Where the object is in state now. With a `doubt`, the address may hold another object. */
export type Whereabouts =
  { address: string; doubt?: string } | { address?: undefined; doubt: string } | { gone: string };

/**
 * Finds the object by its id and its type, and so follows a `moved` block. Resources of other types can have the same
 * id.
 */
export function findById({ address, id }: ChangedObject, state: State): Whereabouts {
  const owners = state.findOwners(id);
  const { type } = parseAddress(address);
  const current = owners.filter((owner) => owner.type === type && state.get(owner.address) === owner);
  const found = current.find((owner) => owner.address === address) ?? (current.length === 1 ? current[0] : undefined);
  if (found) return { address: found.address };
  if (owners.length) return { doubt: `state has its id only at ${listAddresses(owners)}, which may be something else` };
  return { gone: state.get(address) ? 'state has another object there' : 'state does not have it' };
}

/**
 * For a state that has been written since the run. Azure's ids come from names, so a later apply may have made another
 * object with the same id, and only the time of its creation tells.
 */
export async function findAfterLaterWrites(
  object: ChangedObject,
  state: State,
  getAzure: (address: string) => Promise<AzureReader>,
): Promise<Whereabouts> {
  const found = findById(object, state);
  if ('gone' in found || found.address === undefined) return found;
  const instance = state.get(found.address);
  // A resource that borrows its parent's id would get the parent's time.
  const hasOwnId = instance && objectInState(instance).armType && state.findOwners(object.id).length === 1;
  const createdAt = hasOwnId ? await findCreationTime(await getAzure(found.address), object.id) : undefined;
  if (createdAt === undefined) {
    const doubt =
      'a later apply may have created a new object with the same id, and Azure does not say when it was created';
    return { ...found, doubt };
  }
  if (createdAt <= Date.parse(object.at)) return found;
  return { gone: `the object there is a newer one, which Azure created at ${new Date(createdAt).toISOString()}` };
}

const listAddresses = (instances: readonly Instance[]) => instances.map(({ address }) => address).join(', ');
