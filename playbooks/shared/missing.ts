import { azureWords, type Diagnostic, hasCode, lastSegment, mentions, operationOf } from 'tf-heal';
import { idsIn } from '../../knowledge/ids.js';

/** ARM's own, which a read gives too: the one that ends a create, or the look before it. */
const ARM_CODES = [
  'ResourceNotFound',
  'ResourceGroupNotFound',
  'ParentResourceNotFound',
  'RoleAssignmentNotFound',
  'RoleDefinitionDoesNotExist',
  'InvalidResourceReference',
  'StorageAccountNotFound',
];
const MISSING_CODE = /.Not(?:Found|Exists?)$/i;
const STATUS_TEXT = /404:? ?\(?(?:404 )?Not Found/gi;
/** What Azure offers, or what an apply does not make. */
const NEVER_NEW =
  /Subscription|Tenant|Image|Artifact|Offer|Plan(?<!ServicePlan)|Publisher|Sku|Size|Availab|Location|Region|Version|Feature|Provider|Namespace(?<=ResourceNamespace)|ResourceType|Model|Operation|Request|File|Blob|Extension|^Configuration|Parameter|Metric/;
const NEVER_NEW_WORDS = /No HTTP resource|api-version|not supported|\bimage\b/i;
const NOT_FOUND = String.raw`(?:not (?:be )?found|does(?: not|n't) exist|(?:could ?not|couldn't|cannot|unable to) find)`;
const POLICY_OUT_OF_SCOPE = /policy (?:set )?definition .{0,300}?is out of scope/i;
// A gateway is written whole, so a part that another part refers to is missing from its own configuration.
const OWN_PART = /Resource (\S+\/applicationGateways\/[^/ ]+\/)\S+ referenced by resource \1/i;

export interface Missing {
  /** The missing thing's own name. */
  name?: string;
  /** Its id, or the part of it after the subscription. */
  path?: string;
  /** Where the error names no one thing: the ARM types whose making would explain it. */
  types?: string[];
}

/** Whether Azure could not find something that an apply may just have made. */
export function isMissing(diagnostic: Diagnostic): boolean {
  const operation = operationOf(diagnostic);
  if (diagnostic.isBeforeApply || operation === 'backend' || operation === 'delete') return false;
  const words = azureWords(diagnostic);
  if (OWN_PART.test(words)) return false;
  const isArms =
    hasCode(diagnostic, ...ARM_CODES) ||
    mentions(diagnostic, 'could not find role') ||
    /under resource group '[^']+' was not found|NotFound\W+(?:Message=")?Resource \/\S+ not found/.test(
      diagnostic.text,
    );
  if (isArms || POLICY_OUT_OF_SCOPE.test(words)) return true;
  const code = diagnostic.code ?? '';
  if (NEVER_NEW.test(code.replace(/BadRequest|OperationFail/, '')) || NEVER_NEW_WORDS.test(words)) return false;
  // Graph lags on reads as well, and each service behind it has a code of its own.
  const isGraph = diagnostic.resourceType?.startsWith('azuread_') ?? mentions(diagnostic, 'OData error');
  if (isGraph && diagnostic.status === 404) return code !== '';
  if (operation !== 'write') return false;
  const saysSo = new RegExp(NOT_FOUND, 'i').test(words.replace(STATUS_TEXT, ''));
  if (saysSo) return MISSING_CODE.test(code) || diagnostic.status === 404 || code === 'NotFound';
  // Such a code also stands for a thing that the service demands, and that nothing has named.
  return MISSING_CODE.test(code) && !/\b(?:requires|must have)\b/i.test(words);
}

export function readMissing(diagnostic: Diagnostic): Missing {
  const { text } = diagnostic;
  if (POLICY_OUT_OF_SCOPE.test(text))
    return { types: ['policyDefinitions', 'policySetDefinitions', 'managementGroups'] };
  const [, resource, group] = /Resource '([^']+)' under resource group '([^']+)'/i.exec(text) ?? [];
  if (resource) return { name: lastSegment(resource), path: `/resourceGroups/${group}/providers/${resource}` };
  const missingGroup = /Resource group '([^']+)' could not be found/i.exec(text)?.[1];
  if (missingGroup) return { name: missingGroup, path: `/resourceGroups/${missingGroup}` };
  const quoted =
    /(?:parent resource|could not find role|role definition with ID|role assignment|storage account) ['"`]([^'"`]+)/i.exec(
      text,
    )?.[1];
  const [referenced] = idsIn(/Resource (\S+) (?:referenced by|not found)/.exec(text)?.[1] ?? '');
  if (quoted && !referenced) return { name: lastSegment(quoted) };

  // In any other service's words, the first thing that the sentence names. Later ones say where it was looked for.
  const sentence = azureWords(diagnostic)
    .split(/\. |"/)
    .find((part) => new RegExp(NOT_FOUND, 'i').test(part) && /'|\/subscriptions\//.test(part));
  const id = referenced ?? idsIn(sentence ?? '')[0];
  if (id) return { name: lastSegment(id), path: id.replace(/^\/subscriptions\/[^/]+/i, '') };
  const name = /(?<!\w)'([^']+)'/.exec(sentence ?? '')?.[1];
  return { name: name && lastSegment(name) };
}
