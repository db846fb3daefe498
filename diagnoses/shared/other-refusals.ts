// Refusals that a role for one named action does not cure.
import { type Advice, type Diagnostic, hasCode, mentions, providerWords } from 'tf-heal';
import { type Lack, nameCaller } from './access-advice.js';
import { asSentence, readAzureMessage } from './azure-message.js';

const GRAPH_PERMISSIONS: [RegExp, string][] = [
  [/app_role_assignment/, 'AppRoleAssignment.ReadWrite.All and Application.Read.All'],
  [
    /application|service_principal/,
    'Application.ReadWrite.All, or Application.ReadWrite.OwnedBy with the caller among the owners',
  ],
  [/directory_role/, 'RoleManagement.ReadWrite.Directory'],
  [/^azuread_groups?(?:_member)?$/, 'Group.ReadWrite.All'],
  [/^azuread_users?$/, 'User.ReadWrite.All'],
];

/** By the endpoint, the SDK's client or the resource type. Any other is a blob's. */
const STORAGE_ROLES: [RegExp, string][] = [
  [/\.file\.core\.|\b(?:shares|directories|files)\.Client|_storage_share/, 'Storage File Data Privileged Contributor'],
  [/\.queue\.core\.|\bqueues\.Client|\bqueue properties|_queue/i, 'Storage Queue Data Contributor'],
  [/\.table\.core\.|\b(?:tables|entities)\.Client|_storage_table/, 'Storage Table Data Contributor'],
  // Only an owner of the data may set the owner and the ACL of what it did not make.
  [/\baccess control\b|\bACLs?\b|SetAccessControl/i, 'Storage Blob Data Owner'],
];

/** Undefined when the error names an action, and a role that holds it is the cure. */
export function explainOtherRefusal(diagnostic: Diagnostic, lack: Lack): Advice | undefined {
  const { text } = diagnostic;
  const caller = nameCaller(lack);
  const denial = /deny assignment with name '([^']+)'/.exec(text)?.[1];
  if (denial ?? hasCode(diagnostic, 'DenyAssignmentAuthorizationFailed')) {
    const next =
      'No role overrides it. Make the change through the application or deployment stack that set it, or ask its owner.';
    return { cause: `A deny assignment${denial ? `, "${denial}",` : ''} forbids the change.`, next };
  }
  if (mentions(diagnostic, 'ABAC condition')) {
    const cause = `${caller} holds ${lack.action ?? 'the right'} only under a condition, which this change does not meet.`;
    return { cause, next: "Ask an owner to widen the condition on the caller's role assignment, or stay within it." };
  }
  if (mentions(diagnostic, 'not authorized to access linked subscription')) {
    return {
      cause: 'The request refers to a subscription of another tenant, and the caller has no token for that tenant.',
      next: "If that subscription is the one you meant, add its tenant to the provider's auxiliary_tenant_ids. The caller needs a role there too.",
    };
  }
  return lack.action ? undefined : explainWithoutAction(diagnostic, caller);
}

function explainWithoutAction(diagnostic: Diagnostic, caller: string): Advice {
  const { text, resourceType, address } = diagnostic;
  const [, kind, operation] = /not have (secret|key|certificate)s (\w+) permission/.exec(text) ?? [];
  const vault = /(?:key vault '|Vault: |https:\/\/)([\w-]+)(?:;location|\.vault\.)/.exec(text)?.[1];
  if (kind ?? (vault && hasCode(diagnostic, 'AccessDenied'))) {
    const cause = `${caller} has no access policy on the key vault${vault ? ` ${vault}` : ''} that allows ${kind ? `"${operation}" on ${kind}s` : 'this'}.`;
    // `az keyvault set-policy` would replace the permissions that the policy has.
    const next =
      "Add that to the caller's access policy. If this configuration makes the policy, make this depend on it.";
    return { cause, next };
  }
  if (hasCode(diagnostic, 'AuthorizationPermissionMismatch')) {
    const clues = `${providerWords(diagnostic).replace(/ Name: "[^"]*"/g, '')} ${resourceType}`;
    const role = STORAGE_ROLES.find(([clue]) => clue.test(clues))?.[1] ?? 'Storage Blob Data Contributor';
    const next = `Have an owner grant "${role}" on the account. Owner and Contributor do not include its data.`;
    return { cause: `${caller} has no role for the data in this storage account.`, next };
  }
  if (/^azurerm_app_configuration_(?:keys?|feature)$/.test(resourceType ?? '')) {
    const next = `Have an owner grant "App Configuration Data Owner" on the store. Owner and Contributor do not include its data.`;
    return { cause: `${caller} has no role for the data in this App Configuration store.`, next };
  }
  if (hasCode(diagnostic, 'Authorization_RequestDenied')) {
    const needed = GRAPH_PERMISSIONS.find(([pattern]) => pattern.test(resourceType ?? ''))?.[1];
    const isRead = /(?:^|\.)data\./.test(address ?? '');
    const permission = isRead ? 'Directory.Read.All' : needed;
    const next = `Have an Entra administrator grant and consent to ${permission ?? "the Graph permission that the resource's documentation names"}. Azure roles do not reach Graph.`;
    return { cause: `${caller} was refused by Microsoft Graph.`, next };
  }
  const { message } = readAzureMessage(diagnostic);
  return {
    cause: message
      ? `Azure refused for lack of a permission. It says: ${asSentence(message)}`
      : 'Azure refused the request, and does not say why.',
    next: message
      ? "Have an owner grant that access to the identity in question, which may be a resource's own and not the caller. If this configuration grants it, make this resource depend on the assignment, and run again: new access can take ten minutes to work. A data plane needs a role of its own, even for an Owner."
      : "Check the caller's roles there: a data plane needs a role of its own, even for an Owner. The resource's network rules can answer in the same way.",
  };
}
