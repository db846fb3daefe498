// Warns of the azuread changes for which the provider's Graph token shows no permission.
import { actionOf, asString, effectiveChanges, sameId, stringsIn } from 'tf-heal';
import type { Evidence, Forecast, GraphRights, Plan, ResourceChange, Unchecked } from 'tf-heal';
import { cannotAsk } from '../../knowledge/signals.js';
import { valueAt } from '../../knowledge/targets.js';
import { nameCaller } from '../shared/access-advice.js';
import { join } from '../shared/subjects.js';
import { type Applier, checkByApplier } from './applier.js';
import { type GraphNeed, listGraphNeeds } from './graph-needs.js';

const UNCHECKED = {
  otherApplier: 'Graph permissions show only in a token, and another identity will apply.',
  onlyReads: 'This identity may write nothing in Microsoft Graph, so tf assumes that another identity will apply.',
  person: "A person's token does not show what they may change in Microsoft Graph.",
  directoryRole: 'The caller has a directory role, which may allow this in place of a Graph permission.',
  delegated: 'The caller has no Graph permission for this, but an owner or a scoped role needs none.',
  granted: 'The caller has no Graph permission for this yet, but the plan may give it one.',
};

const READS = /\.Read(?:Basic)?(?:\.|$)/;
/** Directory Readers, Global Reader, and an id that is no role, which every application's token has. */
const IDLE_ROLES = [
  '88d8e3e3-8f55-4a1e-953a-9b9898b8876b',
  'f2ef992c-3afb-46b9-b7cf-a126ee74c451',
  '0997a1d0-0d1d-4acb-b408-d5ca73121e90',
];
/** The types that can give rights in the directory, and the argument that says to whom. */
const GRANTEES: Record<string, string | undefined> = {
  azuread_app_role_assignment: 'principal_object_id',
  azuread_directory_role_assignment: 'principal_object_id',
  azuread_directory_role_member: 'member_object_id',
  azuread_administrative_unit_role_member: 'member_object_id',
  azuread_group_member: 'member_object_id',
};

interface Wanted extends GraphNeed {
  resource: ResourceChange;
}

/** The owners of each group that the plan knows, by its object id. */
type Owners = Map<unknown, string[]>;

export async function foreseeGraphRefusals(plan: Plan, evidence: Evidence): Promise<(Forecast | Unchecked)[]> {
  const wanted = effectiveChanges(plan).flatMap((resource) =>
    listGraphNeeds(resource).map((need) => ({ ...need, resource })),
  );
  return checkByApplier(
    wanted,
    ({ resource }) => resource.address,
    evidence,
    (own, applier) => check(own, applier, plan),
  );
}

async function check(wanted: Wanted[], applier: Applier, plan: Plan): Promise<(Forecast | Unchecked)[]> {
  const skipAll = (unchecked: string) => wanted.map(({ resource }) => ({ address: resource.address, unchecked }));
  if (!applier.isCaller) return skipAll(UNCHECKED.otherApplier);
  const token = await applier.azure.graphRights();
  if (token.status === 'unknown') return skipAll(cannotAsk(token.reason));

  const { objectId, isAssumed } = applier;
  const rights = withoutReads(token.value);
  const { permissions, directoryRoles, isDelegated } = rights;
  if (isAssumed && !isDelegated && permissions.length + directoryRoles.length === 0)
    return skipAll(UNCHECKED.onlyReads);

  const owners = indexOwners(plan);
  const isOwner = ({ resource }: Wanted) => findOwners(resource, owners)?.some((id) => sameId(id, objectId));
  const lacking = wanted.filter((one) => !isHeld(one, rights) && !isOwner(one));
  const mayBeGranted = mayGrantTo(objectId, plan, lacking);
  return lacking.map(({ resource, permission }): Forecast | Unchecked => {
    const { address } = resource;
    const unchecked =
      (isDelegated && UNCHECKED.person) ||
      (directoryRoles.length > 0 && UNCHECKED.directoryRole) ||
      (mayBeGranted && UNCHECKED.granted) ||
      (mayBeDelegated(resource, owners) && UNCHECKED.delegated);
    return unchecked ? { address, unchecked } : { address, ...describeLack(permission, applier), isSure: false };
  });
}

const withoutReads = ({ permissions, directoryRoles, isDelegated }: GraphRights): GraphRights => ({
  permissions: permissions.filter((name) => !READS.test(name)),
  directoryRoles: directoryRoles.filter((id) => !IDLE_ROLES.includes(id)),
  isDelegated,
});

function isHeld({ permission, alternatives, someUpdates, resource }: Wanted, rights: GraphRights): boolean {
  const allows = (held: string) =>
    held === permission || alternatives.includes(held) || (actionOf(resource) === 'update' && someUpdates?.test(held));
  return [...rights.permissions, ...rights.directoryRoles].some(allows);
}

function indexOwners({ resource_changes: changes = [] }: Plan): Owners {
  const groups = changes.filter(({ type }) => /^azuread_group(?:_without_members)?$/.test(type));
  return new Map(
    groups.flatMap(({ change: { before } }) => (before ? [[before.object_id, stringsIn(before.owners)]] : [])),
  );
}

/** Of the existing object that the change writes to. Undefined where the plan does not tell. */
function findOwners(resource: ResourceChange, owners: Owners): string[] | undefined {
  const { before, after } = resource.change;
  if (resource.type === 'azuread_group_member') return owners.get((after ?? before)?.group_object_id);
  return resource.change.actions.includes('create') ? [] : stringsIn(before?.owners);
}

/** No token shows an ownership, a role in a catalog of access packages, or a role over one administrative unit. */
function mayBeDelegated(resource: ResourceChange, owners: Owners): boolean {
  const { before, after, after_unknown: unknown } = resource.change;
  const units = [after ?? before, unknown].map((values) => valueAt(values, 'administrative_unit_ids'));
  const isInUnit = units.some((ids) => ids === true || (Array.isArray(ids) && ids.length > 0));
  return !findOwners(resource, owners) || isInUnit || resource.type.startsWith('azuread_access_package');
}

/** A grant that is itself refused helps nobody. */
function mayGrantTo(objectId: string, plan: Plan, lacking: Wanted[]): boolean {
  const refused = new Set(lacking.map(({ resource }) => resource));
  return effectiveChanges(plan).some((resource) => {
    const argument = GRANTEES[resource.type];
    if (!argument || !resource.change.actions.includes('create') || refused.has(resource)) return false;
    return sameId(asString(resource.change.after?.[argument]) ?? objectId, objectId);
  });
}

const describeLack = (permission: string, { objectId, description, isAssumed }: Applier) => ({
  cause: `${nameCaller({ objectId, who: description })} lacks the Microsoft Graph permission ${permission}.`,
  next: join(
    'Have an Entra administrator grant it as an application permission, and consent to it. Azure roles do not reach Graph.',
    permission === 'Application.ReadWrite.All' && 'Application.ReadWrite.OwnedBy is enough for what the caller owns.',
    isAssumed && 'If another identity will apply, set TF_HEAL_APPLY_IDENTITY to its object id.',
  ),
});
