import { type Advice, isResourceId, subscriptionOf } from 'tf-heal';
import { groupOf } from '../../knowledge/health.js';

export const WRITE_GRANTS = 'Microsoft.Authorization/roleAssignments/write';

/** Who was refused what, and where, as far as that is known. */
export interface Lack {
  objectId?: string;
  /** The caller as a person knows it. */
  who?: string;
  action?: string;
  /** The write that was to follow a refused read. */
  nextAction?: string;
  scope?: string;
  role?: string;
}

/** The roles for the commonest refusals, for when Azure cannot be asked. */
const ROLES: [RegExp, string][] = [
  [/^Microsoft\.Authorization\/roleAssignments\/(?:write|delete)$/i, 'Role Based Access Control Administrator'],
  [/^Microsoft\.Authorization\/(?:locks|roleDefinitions)\/(?:write|delete)$/i, 'User Access Administrator'],
  [/^Microsoft\.Authorization\/policy\w+\/(?:write|delete)$/i, 'Resource Policy Contributor'],
  [/^Microsoft\.KeyVault\/vaults\/secrets\/(?:getSecret|readMetadata)\//i, 'Key Vault Secrets User'],
  [/^Microsoft\.KeyVault\/vaults\/secrets\//i, 'Key Vault Secrets Officer'],
  [/^Microsoft\.KeyVault\/vaults\/keys\//i, 'Key Vault Crypto Officer'],
  [/^Microsoft\.KeyVault\/vaults\/certificate/i, 'Key Vault Certificates Officer'],
  [/^Microsoft\.Management\/managementGroups\/(?:write|delete)$/i, 'Management Group Contributor'],
];

export const findUsualRole = (action = ''): string | undefined => ROLES.find(([pattern]) => pattern.test(action))?.[1];

export const nameCaller = ({ who, objectId }: Lack): string =>
  who ? `The caller, ${who} with object id ${objectId},` : `The caller${objectId ? ` with object id ${objectId}` : ''}`;

/** Who lacks which action where, and the command with which an owner grants it. */
export function describeLack(lack: Lack): Advice {
  const { objectId, action, nextAction, scope, role } = lack;
  const cause = `${nameCaller(lack)} lacks ${action}${scope ? ` at ${withoutRecord(scope)}` : ''}.${nextAction ? ` The create also takes ${nextAction}.` : ''}`;
  const at = isResourceId(scope) ? findGrantScope(action ?? '', scope) : undefined;
  const grant = `Have an owner grant ${role ? `"${role}"` : 'a role with that action'}${at ? ` at ${at}` : ''}.`;
  const next = action?.endsWith('/register/action')
    ? 'Have an owner register the resource provider. If this configuration does not need it, set resource_provider_registrations = "none" (skip_provider_registration in azurerm 3).'
    : `${grant} A new grant can take ten minutes to work.`;
  if (!role || !at || !objectId || action?.endsWith('/register/action')) return { cause, next };
  const create = ['az', 'role', 'assignment', 'create', '--assignee-object-id', objectId];
  return { cause, next, commands: [[...create, '--role', role, '--scope', at]] };
}

/** The error for a role assignment or a lock gives that object's own id as the scope. */
const withoutRecord = (scope: string): string =>
  scope.replace(/(?<=.)\/providers\/Microsoft\.Authorization(?:\/.*)?$/i, '');

/** A role can be granted only on what exists, and a refused read or write may be the start of a create. */
function findGrantScope(action: string, scope: string): string {
  const vault = /^.*\/providers\/Microsoft\.KeyVault\/vaults\/[^/]+(?=\/)/i.exec(scope)?.[0];
  if (withoutRecord(scope) !== scope) return withoutRecord(scope);
  if (vault) return vault;
  if (!/\/(?:read|write)$/i.test(action) || /^Microsoft\.Authorization\//i.test(action) || !subscriptionOf(scope))
    return scope;
  const depth = scope.split('/').length;
  if (!/^\/subscriptions\/[^/]+\/resourceGroups\//i.test(scope)) return `/subscriptions/${subscriptionOf(scope)}`;
  if (depth > 9) return scope.split('/').slice(0, 9).join('/');
  return depth === 5 && /\/resourceGroups\/write$/i.test(action)
    ? `/subscriptions/${subscriptionOf(scope)}`
    : groupOf(scope);
}
