import type { AzureReader, RoleAssignment } from 'tf-heal';
import { rulesOutActivation } from './pim-access.js';

export const ASSIGNMENTS = 'Microsoft.Authorization/roleAssignments';

const PURPOSES = { delete: 'delete it', write: 'restore it if the heal failed' };

export interface RestoreObstacle {
  reason: string;
  /** Azure is sure to refuse, so not even a person's choice gets past it. */
  isSure?: boolean;
}

/** Whatever keeps tf from knowing that it can delete an assignment, and make it again as it was. */
export async function findObstacles(assignment: RoleAssignment, azure: AzureReader): Promise<RestoreObstacle[]> {
  const { scope, principalType, delegatedManagedIdentityResourceId } = assignment;
  const checks = Object.entries(PURPOSES).map(([verb, purpose]) =>
    checkRight(azure, scope, `${ASSIGNMENTS}/${verb}`, purpose),
  );
  const obstacles = (await Promise.all(checks)).flat();
  if (delegatedManagedIdentityResourceId) {
    obstacles.push({
      reason: 'It is delegated across tenants, and tf does not know that it could put such an assignment back.',
    });
  }
  const schedules = await azure.schedules('active', scope);
  if (schedules.status === 'unknown' && !rulesOutActivation(schedules, principalType)) {
    obstacles.push({
      reason: `It may be a PIM activation, which tf could not put back as it was: ${schedules.reason}`,
    });
  }
  return obstacles;
}

async function checkRight(
  azure: AzureReader,
  scope: string,
  action: string,
  purpose: string,
): Promise<RestoreObstacle[]> {
  const [denials, isAllowed] = await Promise.all([azure.denials(scope, action), azure.allows(scope, action)]);
  const unknown = (why: string) => [{ reason: `tf cannot tell whether it may ${purpose}: ${why}` }];
  const [denial] = denials.status === 'found' ? denials.value : [];
  if (denial) return [{ reason: `The deny assignment "${denial}" would not let tf ${purpose}.`, isSure: true }];
  if (isAllowed.status === 'unknown') return unknown(isAllowed.reason);
  if (!isAllowed.value) {
    return [
      { reason: `The caller lacks ${action}, or has it only under a condition, so tf may be unable to ${purpose}.` },
    ];
  }
  return denials.status === 'unknown' ? unknown(denials.reason) : [];
}
