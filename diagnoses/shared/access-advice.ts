import { type Advice, type Command, isResourceId, subscriptionOf } from 'tf-heal';
import { groupOf, hasGroup } from '../../knowledge/health.js';
import type { ServiceRole } from './service-roles.js';
import { join } from './subjects.js';

const REGISTER =
  'Have an owner register the resource provider. If this configuration does not need it, set resource_provider_registrations = "none" (skip_provider_registration = true in azurerm 3).';
const WITHOUT_KEYS =
  'Or use no keys: set use_azuread_auth = true in the backend block, with "Storage Blob Data Contributor" on the container.';

/** Who was refused what, and where, as far as that is known. */
export interface Lack {
  objectId?: string;
  /** The caller as a person knows it. */
  who?: string;
  action?: string;
  /** The write that was to follow a refused read. */
  nextAction?: string;
  scope?: string;
  /** The action is a data plane's. */
  isData?: boolean;
  /** The backend was refused, and not a provider. */
  isBackend?: boolean;
  role?: ServiceRole;
}

export const nameCaller = ({ who, objectId }: Lack): string =>
  who ? `The caller, ${who} with object id ${objectId},` : `The caller${objectId ? ` with object id ${objectId}` : ''}`;

/** Who lacks which action where, and the command with which an owner grants it. */
export function describeLack(lack: Lack): Advice {
  const { objectId, action = '', nextAction, scope, role } = lack;
  const cause = join(
    `${nameCaller(lack)} lacks ${action}${scope ? ` at ${withoutRecord(scope)}` : ''}.`,
    nextAction && `The create also takes ${nextAction}.`,
  );
  if (action.endsWith('/register/action')) return { cause, next: REGISTER };
  const at = isResourceId(scope) ? findGrantScope(action, scope) : undefined;
  const next = join(
    doubtScope(lack),
    `Have an owner grant ${role ? `"${role.role}"` : 'a role with that action'}${at ? ` at ${at}` : ''}.`,
    role?.alsoAllows && `That role can also ${role.alsoAllows}.`,
    'A new role assignment can take ten minutes to work.',
    lack.isBackend && /\/listKeys\//i.test(action) && WITHOUT_KEYS,
  );
  if (!role || !at || !objectId) return { cause, next };
  return { cause, next, commands: [grantRole(objectId, role.role, at)] };
}

export const grantRole = (objectId: string, role: string, scope: string): Command => [
  ...['az', 'role', 'assignment', 'create'],
  ...['--assignee-object-id', objectId, '--role', role, '--scope', scope],
];

/** Azure answers in the same words when the scope does not exist, and a first read is where a wrong one shows. */
function doubtScope({ action = '', scope, isBackend, isData }: Lack): string | undefined {
  const subscription = subscriptionOf(scope ?? '');
  if (isBackend)
    return `First check that the state's account is in ${subscription ? `subscription ${subscription}` : 'that subscription'}. If it is in another, set subscription_id in the backend block.`;
  return !isData && /\/read$/i.test(action) && !action.startsWith('Microsoft.Authorization/')
    ? `First check that this is the ${subscription ? 'subscription and name' : 'scope'} that you meant: Azure says the same of a wrong one.`
    : undefined;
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
  if (!hasGroup(scope)) return `/subscriptions/${subscriptionOf(scope)}`;
  if (depth > 9) return scope.split('/').slice(0, 9).join('/');
  return depth === 5 && /\/resourceGroups\/write$/i.test(action)
    ? `/subscriptions/${subscriptionOf(scope)}`
    : groupOf(scope);
}
