import {
  assignmentId,
  type AzureReader,
  isWithin,
  lastSegment,
  type RoleAssignment,
  sameId,
  sameRole,
  scopeOfAssignment,
  unique,
  valueOf,
} from 'tf-heal';
import { existingAssignmentIn } from '../../knowledge/ids.js';
import { examine, findProtection, type Surroundings, type SuspectAssignment } from './suspects.js';

const SEVERAL = 'More than one assignment could be the duplicate.';
/** The one doubt that a reviewer can lift, by looking at the sole candidate. */
export const UNPROVEN =
  'Azure gives neither the name nor the scope of the duplicate, and tf cannot tell whether a person added this one.';

export interface Search extends Surroundings {
  id: string;
  /** For an error of this run: the time before which a failed deployment is another failure. */
  since?: number;
  /** The assignment's name, when terraform's error gave it. */
  name?: string;
  /** The role that the template is known to grant. */
  role: string;
}

export interface Duplicates {
  candidates: RoleAssignment[];
  /** What is not known. With none, there is at most one candidate, and it is the duplicate. */
  doubt?: string;
  /** Which rung of the ladder found them. */
  basis: string;
  /** Assignments that matched and are not tf's to delete, each with the reason. */
  spared: string[];
  hasCollidedBefore: boolean;
  /** Why a list could not be read. The candidates may then be incomplete. */
  failure?: string;
}

/** The assignments that a managed application's template may collide with, by the best evidence there is. */
export async function findDuplicates(search: Search): Promise<Duplicates> {
  const { azure, id, application } = search;
  const homes = [id, application.managedGroup];
  const isAtHome = (scope: string) => homes.some((home) => home && isWithin(scope, home));
  const [identities, operations] = await Promise.all([
    azure.identitiesIn(application.managedGroup),
    azure.failedOperations(application.managedGroup, search.since),
  ]);
  const collisions = (valueOf(operations) ?? []).filter(
    ({ targetId, text }) => text.includes('RoleAssignmentExists') && scopeOfAssignment(targetId) !== targetId,
  );
  const scopes = unique(collisions.map(({ targetId }) => scopeOfAssignment(targetId)));
  const principals = unique([...application.principalIds, ...(valueOf(identities) ?? [])]);
  const lists = await Promise.all(
    homes.flatMap((home) => principals.map((principalId) => azure.assignments(home, { principalId }))),
  );
  const held = lists.flatMap((list) => valueOf(list) ?? []).filter(({ scope }) => isAtHome(scope));
  const hasCollidedBefore = collisions.length > 0;

  const names = search.name ? [search.name] : collisions.flatMap(({ text }) => existingAssignmentIn(text) ?? []);
  const named = await confirm(azure, [
    ...[...homes, ...scopes].filter(isAtHome).flatMap((scope) => names.map((name) => assignmentId(scope, name))),
    ...held
      .map((assignment) => assignment.id)
      .filter((known) => names.some((name) => sameId(name, lastSegment(known)))),
  ]);
  // An old failure may name an assignment that has since been replaced. This run's names the only culprit there is.
  if (named.found.length || (names.length && search.since !== undefined)) {
    return { ...(await judgeNamed(named.found, search)), hasCollidedBefore, failure: named.failure };
  }

  const hasRole = ({ roleDefinitionId }: RoleAssignment) => sameRole(roleDefinitionId, search.role);
  const matches = held.filter((found) => (scopes.length ? scopes.some((s) => sameId(s, found.scope)) : hasRole(found)));
  const current = await confirm(
    azure,
    matches.map((assignment) => assignment.id),
  );
  const suspects = await Promise.all(current.found.map((assignment) => examine(assignment, search)));
  const { chosen, doubt, basis } = scopes.length ? judgeAtScope(suspects, hasRole) : judgeByRole(suspects);
  const unread = [identities, ...lists].find((answer) => answer.status === 'unknown');
  return {
    candidates: chosen.map(({ assignment }) => assignment),
    doubt,
    basis,
    spared: suspects.flatMap((suspect) => describeSpared(suspect.assignment, whySpared(suspect))),
    hasCollidedBefore,
    failure: named.failure ?? current.failure ?? unread?.reason,
  };
}

async function judgeNamed(named: RoleAssignment[], search: Search) {
  const protections = await Promise.all(named.map((assignment) => findProtection(assignment, search)));
  const candidates = named.filter((_, index) => !protections[index]);
  return {
    candidates,
    doubt: candidates.length > 1 ? SEVERAL : undefined,
    basis: 'Azure named it in the error.',
    spared: named.flatMap((assignment, index) => describeSpared(assignment, protections[index])),
  };
}

interface Judgement {
  chosen: SuspectAssignment[];
  doubt: string | undefined;
  basis: string;
}

/** A failed operation gives the scope, and not the role, so any of several assignments there could be the one. */
function judgeAtScope(suspects: SuspectAssignment[], hasRole: (one: RoleAssignment) => boolean): Judgement {
  const basis =
    "It is at the scope where the deployment's own operation failed, and is held by the application's identity.";
  const open = suspects.filter((suspect) => !whySpared(suspect));
  if (suspects.length === 1) return { chosen: open, doubt: undefined, basis };

  const granted = suspects.filter(({ isDeployed, wasDeletedBefore }) => isDeployed || wasDeletedBefore);
  const known = suspects.filter(({ assignment }) => hasRole(assignment));
  if (granted.length) {
    const rivals = withSiblings(granted, suspects);
    const chosen = rivals.filter((suspect) => open.includes(suspect));
    const isKnownRoleSpared = known.some(whySpared) && !chosen.some((suspect) => known.includes(suspect));
    return {
      chosen,
      doubt: rivals.length > 1 || isKnownRoleSpared ? SEVERAL : undefined,
      basis: `${basis} Of the assignments at that scope, it is the one that the template is known to have granted.`,
    };
  }
  // The known role says nothing of an assignment that a person may have added.
  const likely = open.filter((suspect) => known.includes(suspect));
  if (likely.length === 0 || open.some(({ creator }) => creator === 'unknown'))
    return { chosen: open, doubt: SEVERAL, basis };
  const chosen = withSiblings(likely, open);
  const hasRival = chosen.length > 1 || known.some(({ protection }) => protection);
  return { chosen, doubt: hasRival ? SEVERAL : undefined, basis };
}

/** With neither name nor scope, the role alone is a guess, which the assignment's origin must bear out. */
function judgeByRole(suspects: SuspectAssignment[]): Judgement {
  const basis = "It is the template's known role, held by the application's identity within the application.";
  const chosen = suspects.filter((suspect) => !whySpared(suspect));
  const [only, other] = chosen;
  if (other) return { chosen, doubt: SEVERAL, basis };
  if (!only || only.wasDeletedBefore) return { chosen, doubt: undefined, basis };
  if (suspects.some(({ protection }) => protection)) return { chosen, doubt: SEVERAL, basis };
  return { chosen, doubt: only.creator === 'program' ? undefined : UNPROVEN, basis };
}

/** Whatever one creator made may come from one template. */
function withSiblings(some: SuspectAssignment[], all: SuspectAssignment[]): SuspectAssignment[] {
  const isSibling = ({ assignment }: SuspectAssignment) =>
    some.some((one) => sameId(one.assignment.createdBy, assignment.createdBy));
  return all.filter((suspect) => some.includes(suspect) || isSibling(suspect));
}

/** A person is also the creator of a template's assignment that tf put back on their behalf. */
const whySpared = ({ protection, creator, isDeployed }: SuspectAssignment) =>
  protection ?? (creator === 'person' && !isDeployed ? 'a person added it' : undefined);

const describeSpared = ({ id }: RoleAssignment, why: string | undefined) =>
  why ? [`${id} is left alone: ${why}.`] : [];

/** Lists go on showing a deleted assignment for minutes, so only a direct read counts. */
async function confirm(azure: AzureReader, ids: string[]) {
  const distinct = [...new Map(ids.map((id) => [id.toLowerCase(), id])).values()];
  const reads = await Promise.all(distinct.map((id) => azure.assignment(id)));
  return {
    found: reads.flatMap((read) => valueOf(read) ?? []),
    failure: reads.find((read) => read.status === 'unknown')?.reason,
  };
}
