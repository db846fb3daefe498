import { randomUUID } from 'node:crypto';
import { failure, newKey, ok, same } from './replies.js';

const COLLECTIONS = { applications: 'application', servicePrincipals: 'servicePrincipal' };
const TWO_YEARS = 730 * 86_400_000;
const path = (tail) => new RegExp(`^/(?:v1\\.0|beta)/(applications|servicePrincipals)${tail}$`);

/** Graph's applications and service principals, as far as azuread makes, reads and updates them. */
export const directoryRoutes = [
  ['GET', path(''), permitted(list)],
  ['POST', path(''), permitted(create)],
  ['GET', path('/([^/]+)'), forObject((object) => ok(present(object)))],
  ['PATCH', path('/([^/]+)'), forObject(update)],
  ['POST', path('/([^/]+)/addPassword'), forObject(addPassword)],
  ['POST', path('/([^/]+)/removePassword'), forObject(removePassword)],
  ['GET', path('/([^/]+)/owners'), forObject(listOwners)],
  ['POST', path('/([^/]+)/owners/\\$ref'), forObject(addOwner)],
  ['DELETE', path('/([^/]+)/owners/([^/]+)/\\$ref'), forObject(removeOwner)],
];

/** `Application.ReadWrite.OwnedBy` allows all of these, and not the reads of `directoryObjects`. */
function permitted(handler) {
  return (azure, request, collection, ...rest) =>
    azure.managesApplications
      ? handler(azure, request, COLLECTIONS[collection], ...rest)
      : failure(403, 'Authorization_RequestDenied', 'Insufficient privileges to complete the operation.');
}

const objectsOf = (azure, type) =>
  azure.directory.filter((object) => object.type === type && !object.deleted && object.graphSeesAt <= Date.now());

function forObject(handler) {
  return permitted((azure, request, type, id, ...rest) => {
    const object = objectsOf(azure, type).find((candidate) => same(candidate.id, id));
    const message = `Resource '${id}' does not exist or one of its queried reference-property objects are not present.`;
    return object ? handler(object, { ...request, azure }, ...rest) : failure(404, 'Request_ResourceNotFound', message);
  });
}

function list(azure, { query }, type) {
  const [, key, value] = /^(appId|displayName) eq '(.*)'$/.exec(query.get('$filter') ?? '') ?? [];
  const matches = objectsOf(azure, type).filter((object) => !key || same(object[key], value));
  return ok({ value: matches.map(present) });
}

function create(azure, { body }, type) {
  const { 'owners@odata.bind': owners = [], ...properties } = body;
  const fields = { type, properties, owners: owners.map(idIn) };
  if (type === 'application') {
    return ok(present(azure.addPrincipal({ ...fields, appId: randomUUID(), displayName: body.displayName })), 201);
  }
  const { appId } = body;
  const application = objectsOf(azure, 'application').find((object) => same(object.appId, appId));
  if (!application) {
    const message = `The appId '${appId}' of the service principal does not reference a valid application object.`;
    return failure(400, 'Request_BadRequest', message);
  }
  if (objectsOf(azure, type).some((object) => same(object.appId, appId))) {
    return failure(409, 'Request_MultipleObjectsWithSameKeyValue', `The service principal name ${appId} is in use.`);
  }
  return ok(present(azure.addPrincipal({ ...fields, appId, displayName: application.displayName })), 201);
}

function update(object, { body }) {
  object.properties = { ...object.properties, ...body };
  object.displayName = body.displayName ?? object.displayName;
  return ok(undefined, 204);
}

/** Graph invents the id and the secret, and shows the secret only in this answer. */
function addPassword(object, { azure, body }) {
  const secretText = newKey();
  const password = {
    startDateTime: new Date().toISOString(),
    endDateTime: new Date(Date.now() + TWO_YEARS).toISOString(),
    ...body.passwordCredential,
    keyId: randomUUID(),
    secretText,
  };
  object.passwords = [...(object.passwords ?? []), password];
  azure.sideEffects.push({ kind: 'key', id: `/applications/${object.id}/passwords/${password.keyId}` });
  return ok(password);
}

function removePassword(object, { body }) {
  if (!object.passwords?.some(({ keyId }) => same(keyId, body.keyId)))
    return failure(400, 'InvalidKeyId', `No password credential has the keyId ${body.keyId}.`);
  object.passwords = object.passwords.filter(({ keyId }) => !same(keyId, body.keyId));
  return ok(undefined, 204);
}

function listOwners({ owners = [] }) {
  return ok({ value: owners.map((id) => ({ '@odata.type': '#microsoft.graph.servicePrincipal', id })) });
}

function addOwner(object, { body }) {
  object.owners = [...(object.owners ?? []), idIn(body['@odata.id'])];
  return ok(undefined, 204);
}

function removeOwner(object, request, id) {
  object.owners = object.owners?.filter((owner) => !same(owner, id));
  return ok(undefined, 204);
}

const idIn = (url) => url.split('/').pop();

function present({ id, appId, type, displayName, properties, passwords = [] }) {
  const passwordCredentials = passwords.map((password) => ({ ...password, secretText: null }));
  const defaults = type === 'application' ? {} : { accountEnabled: true, servicePrincipalType: 'Application' };
  return {
    ...defaults,
    passwordCredentials,
    ...properties,
    '@odata.type': `#microsoft.graph.${type}`,
    id,
    appId,
    displayName,
  };
}
