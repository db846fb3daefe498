import {
  type Application,
  type AzureReader,
  type Grant,
  type RoleAssignment,
  sameGrant,
  sameId,
  type State,
  valueOf,
} from 'tf-heal';
import { findHolder } from './holders.js';
import { describeTemporary, findTemporary } from './pim-access.js';

export interface Surroundings {
  azure: AzureReader;
  state: State;
  application: Application;
  /** The grants whose deletion healed an earlier run. */
  deletedBefore: readonly Grant[];
}

/** An assignment that may be the duplicate, and what is known of where it came from. */
export interface SuspectAssignment {
  assignment: RoleAssignment;
  creator: 'person' | 'program' | 'unknown';
  /** An earlier deployment made this very assignment. */
  isDeployed: boolean;
  wasDeletedBefore: boolean;
  /** Why it is not tf's to delete, whoever made it. */
  protection: string | undefined;
}

export async function examine(assignment: RoleAssignment, around: Surroundings): Promise<SuspectAssignment> {
  const { azure, application, deletedBefore } = around;
  const [creator, deployed, protection] = await Promise.all([
    findCreator(assignment, azure),
    azure.deployedAssignments(application.managedGroup),
    findProtection(assignment, around),
  ]);
  return {
    assignment,
    creator,
    isDeployed: valueOf(deployed)?.some((id) => sameId(id, assignment.id)) ?? false,
    wasDeletedBefore: deletedBefore.some((grant) => sameGrant(grant, assignment)),
    protection,
  };
}

export async function findProtection(
  assignment: RoleAssignment,
  { azure, state, application }: Surroundings,
): Promise<string | undefined> {
  const { id, scope, principalId } = assignment;
  if (application.publisherIds.some((publisher) => sameId(publisher, principalId))) return "it is the publisher's";
  if (sameId(principalId, valueOf(await azure.identity())?.objectId)) return "it is the caller's own";
  const owner = state.findOwners(id)[0] ?? findHolder(state, 'active', assignment);
  if (owner) return `terraform manages it as ${owner.address}`;
  // Putting it back would make it permanent.
  const temporary = findTemporary(valueOf(await azure.schedules('active', scope)) ?? [], assignment);
  return temporary && `it is ${describeTemporary(temporary)}`;
}

async function findCreator({ createdBy }: RoleAssignment, azure: AzureReader): Promise<SuspectAssignment['creator']> {
  if (!createdBy) return 'unknown';
  const object = await azure.directoryObject('object', createdBy);
  // The principal that deploys a Marketplace offer lives in another tenant.
  if (object.status === 'absent') return 'program';
  const type = valueOf(object)?.type;
  if (type === 'user') return 'person';
  if (type === 'servicePrincipal') return 'program';
  // The caller is the creator of any assignment that tf has put back.
  const caller = valueOf(await azure.identity());
  if (!caller || !sameId(createdBy, caller.objectId)) return 'unknown';
  return caller.isProgram ? 'program' : 'person';
}
