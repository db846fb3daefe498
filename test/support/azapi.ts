// azapi cannot be installed for tests. These follow the schema and the source of its version 2.12.
import { printError, SUBSCRIPTION } from './logs.js';

export const ASSIGNMENT_TYPE = 'Microsoft.Authorization/roleAssignments@2022-04-01';
export const APPLICATION_TYPE = 'Microsoft.Solutions/applications@2021-07-01';

/** An `azapi_resource` as a plan shows it. */
export const azapiValues = (type, parent, name, body = {}, more = {}) => ({
  ...{ type, parent_id: parent, name, body, identity: [], location: null, tags: null },
  ...{ ignore_casing: false, ignore_missing_property: true, ignore_null_property: false },
  ...{ schema_validation_enabled: true, locks: null, response_export_values: null, sensitive_body_version: null },
  ...{ replace_triggers_refs: null, replace_triggers_external_values: null },
  ...{ create_headers: null, create_query_parameters: null, update_headers: null, update_query_parameters: null },
  ...more,
});

export const azapiAssignment = ({ scope, roleDefinitionId, principalId }, name, more = {}) =>
  azapiValues(ASSIGNMENT_TYPE, scope, name, { properties: { roleDefinitionId, principalId, ...more } });

/** The same as state holds it, where a value of no fixed type is wrapped with its type. */
export function stored(id, values) {
  const wrap = (value) => (value ? { value, type: typeOf(value) } : null);
  return { ...values, id, body: wrap(values.body), output: wrap(values.output) };
}

function typeOf(value) {
  if (Array.isArray(value)) return ['tuple', value.map(typeOf)];
  if (value === null) return 'dynamic';
  if (typeof value !== 'object') return typeof value === 'boolean' ? 'bool' : typeof value;
  return ['object', Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, typeOf(inner)]))];
}

/** A write that Azure refused, or with status 200, an operation that failed while azapi polled it. */
export function azapiFailure(id, status, code, message) {
  const isPolled = status === 200;
  const error = { code, message };
  const request = isPolled ? `GET https://localhost${SUBSCRIPTION}/operationStatuses/1` : `PUT https://localhost${id}`;
  const rule = '-'.repeat(80);
  return {
    summary: 'Failed to create/update resource',
    detail: [
      `creating/updating Resource: (ResourceId "${id}" / Api Version "2022-04-01"): ${request}`,
      ...[rule, `RESPONSE ${status}: ${status}`, `ERROR CODE: ${code}`, rule],
      ...[JSON.stringify(isPolled ? { status: 'Failed', error } : { error }, null, 2), rule],
    ].join('\n'),
  };
}

export const azapiExists = (id) => ({
  summary: 'Resource already exists',
  detail: `a resource with the ID "${id}" already exists - to be managed via Terraform this resource needs to be imported into the State. Please see the resource documentation for "azapi_resource" for more information`,
});

export const logOf = (address, { summary, detail }) => printError(address, summary, { detail });
