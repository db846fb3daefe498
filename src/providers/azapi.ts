import { isDeepStrictEqual } from 'node:util';
import { isResourceId, sameId, toArmId } from '../azure/ids.js';
import { isRecord } from '../support/json.js';
import { asString } from '../support/values.js';
import {
  type Attributes,
  changedAttributes,
  holdsMark,
  isUnknown,
  listConfigured,
  type Plan,
  type ResourceChange,
} from '../terraform/plan.js';
import { type Adapter, ARM_TYPES, type DeclaredGrant, type ForcedUpdate, type IdPair } from './adapter.js';
import { AZAPI_SIGN_IN_ARGUMENTS, readAzapiSignIn } from './azapi-sign-in.js';
import { asRecord, blocksIn, hasSystemIdentity, openObject, toIdPair } from './values.js';

/** The one type that owns an ARM resource. The others patch one, call an action, or write to a data plane. */
const RESOURCE = 'azapi_resource';

/** A change of these alone sends no request. */
const SKIPS_REQUEST = /^(?:retry|timeouts|(?:create|read|delete)_(?:headers|query_parameters))$/;

/** They steer the provider, so Azure has none of them. */
const SETTINGS = [
  ...['response_export_values', 'schema_validation_enabled', 'locks', 'retry', 'timeouts', 'list_unique_id_property'],
  ...['casing', 'missing_property', 'null_property', 'other_items_in_list'].map((name) => `ignore_${name}`),
  ...['replace_triggers_refs', 'replace_triggers_external_values'],
  ...['create', 'read', 'update', 'delete'].flatMap((verb) => [`${verb}_headers`, `${verb}_query_parameters`]),
];

/**
 * Other exports make `output` unknown, and azapi then sends the configured body whole. Blanking `body` would not do:
 * from 2.5 azapi drops a difference that Azure does not show, and a later update would send the blank.
 */
const OTHER_EXPORTS: ForcedUpdate = {
  attribute: 'response_export_values',
  summary: 'change its response_export_values',
  // Before 2.0, which added the triggers, state holds the exports in another form.
  valueFor: (attributes) =>
    'replace_triggers_refs' in attributes ? { value: ['tf_heal_redeploy'], type: ['tuple', ['string']] } : undefined,
  isSentBy: (update) => isUnknown(update, 'output'),
  isHarmless: true,
  finishesCreate: true,
  findGap(attributes, isCreate, configured) {
    const isSet = (name: string) => Object.keys(asRecord(attributes[name])).length > 0;
    if (isSet('sensitive_body_version'))
      return 'An update would leave out the parts of sensitive_body whose version has not changed.';
    if (configured.includes('ignore_body_changes'))
      return 'An update would take what ignore_body_changes names from Azure, and not from the configuration.';
    const isCreateOnly = (name: string) =>
      isSet(`create_${name}`) && !isDeepStrictEqual(attributes[`create_${name}`], attributes[`update_${name}`]);
    const own = isCreate && ['headers', 'query_parameters'].find(isCreateOnly);
    return own ? `An update would not send its create_${own}.` : undefined;
  },
};

export const azapi: Adapter = {
  name: 'azapi',
  describe(type, values) {
    const [target] = splitType(values);
    const body = openObject(values.body) ?? {};
    const properties = asRecord(body.properties);
    const isVault = /^Microsoft\.KeyVault\/vaults(?:\/accessPolicies)?$/i.test(target ?? '');
    const contents = {
      policyHolders: blocksIn(isVault && properties.accessPolicies).flatMap((one) => asString(one.objectId) ?? []),
      identities: findIdPairs(openObject(values.output)),
    };
    if (type !== RESOURCE) return contents;
    const id = asString(values.id);
    return {
      ...contents,
      armType: target,
      id: id ? toArmId(id) : buildId(values),
      name: asString(values.name),
      location: asString(values.location) ?? asString(body.location),
      grant: readGrant(target, asString(values.parent_id), properties),
      hasSystemIdentity: hasSystemIdentity(values),
      parameters: sameId(target, ARM_TYPES.application) ? openObject(properties.parameters) : undefined,
    };
  },
  fromState: (attributes) => ({ ...attributes, body: unwrap(attributes.body), output: unwrap(attributes.output) }),
  importNeedsPlan: (type) => type === RESOURCE,
  // Without the configured version it reads at the newest, and then plans an update of `type`.
  toImportId(type, id, planned) {
    if (type !== RESOURCE || !id) return undefined;
    const [, version] = splitType(planned?.change.after ?? {});
    return version ? `${toArmId(id)}?api-version=${version}` : id;
  },
  principalAttributes: ['body', 'name', 'replace_triggers_external_values'],
  forcedUpdate: (type) => (type === RESOURCE ? OTHER_EXPORTS : undefined),
  isLocal: (attribute) => attribute === 'output' || SETTINGS.includes(attribute),
  unreadOnImport: (type) => (type === RESOURCE ? SETTINGS : []),
  listSideEffects,
  // After an import that is the body as azapi's schema knows it, which can lack a configured property.
  sendsStateValues: (update) =>
    update.type === RESOURCE &&
    !isUnknown(update, 'output') &&
    changedAttributes(update).some((name) => !SKIPS_REQUEST.test(name)),
  toState: (attribute, value) =>
    value !== null && /^re(?:sponse_export|place_triggers_external)_values$/.test(attribute)
      ? { value, type: typeOf(value) }
      : value,
  // A secret that is due to be sent makes `output` unknown, and shows in no other way.
  listWriteOnly: (update, configured) =>
    configured.filter((name) => name === 'sensitive_body' && isUnknown(update, 'output')),
  signInArguments: AZAPI_SIGN_IN_ARGUMENTS,
  readSignIn: readAzapiSignIn,
};

const splitType = (values: Attributes): (string | undefined)[] => asString(values.type)?.split('@') ?? [];

/** State, unlike a plan, wraps a value of no fixed type as `{value, type}`. */
const unwrap = (stored: unknown): unknown => (isRecord(stored) && 'value' in stored ? stored.value : stored);

function typeOf(value: unknown): unknown {
  if (Array.isArray(value)) return ['tuple', value.map(typeOf)];
  if (isRecord(value))
    return ['object', Object.fromEntries(Object.entries(value).map(([key, one]) => [key, typeOf(one)]))];
  if (value === null) return 'dynamic';
  return { string: 'string', boolean: 'bool' }[typeof value as string] ?? 'number';
}

/** Exports of nothing make `output` unknown, and so have the body sent, though Azure has every value in it. */
function listSideEffects(update: ResourceChange, plan: Plan): string[] {
  const { before, after, after_unknown: unknown } = update.change;
  const exportsNothing = isDeepStrictEqual(after?.response_export_values, []);
  const sendsMore = listConfigured(plan, update.address).some((name) =>
    /^(?:sensitive_body|ignore_body_changes)$/.test(name),
  );
  const holds = (whole: unknown, part: unknown): boolean =>
    isRecord(part)
      ? Object.entries(part).every(([key, inner]) => holds(asRecord(whole)[key], inner))
      : (part === null && after?.ignore_null_property === true) || isDeepStrictEqual(whole ?? null, part);
  const isKnown = !holdsMark(asRecord(unknown).body);
  return exportsNothing && !sendsMore && isKnown && holds(before?.body, after?.body) ? ['output', 'body'] : [];
}

function buildId(values: Attributes): string | undefined {
  const [armType = ''] = splitType(values);
  const [parent, name] = [asString(values.parent_id)?.replace(/\/$/, ''), asString(values.name)];
  const [namespace, ...path] = armType.split('/');
  if (parent === undefined || !name || path.length === 0) return undefined;
  const isChild = path.length > 1 || sameId(armType, ARM_TYPES.group);
  const id = `${parent}/${isChild ? path.at(-1) : `providers/${namespace}/${path[0]}`}/${name}`;
  return isResourceId(id) ? id : undefined;
}

function readGrant(
  armType: string | undefined,
  scope: string | undefined,
  properties: Attributes,
): DeclaredGrant | undefined {
  const family = (['eligible', 'active'] as const).find((one) => sameId(armType, ARM_TYPES[one]));
  const holding = sameId(armType, ARM_TYPES.assignment) ? 'plain' : family;
  const request = asString(properties.requestType) ?? '';
  if (!holding || /Remove|Deactivate/i.test(request)) return undefined;
  return {
    holding,
    scope,
    roleDefinitionId: asString(properties.roleDefinitionId),
    principalId: asString(properties.principalId),
    principalType: asString(properties.principalType),
    isDelegated: Boolean(properties.delegatedManagedIdentityResourceId),
    isAmendment: /Update|Extend|Renew/i.test(request),
  };
}

/** At any depth: an identity's own properties, a cluster's kubelet identity, or the identities that a resource uses. */
function findIdPairs(value: unknown): IdPair[] {
  if (typeof value !== 'object' || value === null) return [];
  const { clientId, principalId, objectId } = asRecord(value);
  return [...toIdPair(clientId, principalId ?? objectId), ...Object.values(value).flatMap(findIdPairs)];
}
