// Ways to make the simulated Azure fail as the real one does.
import { failure, ok, startOperation } from '../azure-simulator/replies.js';
import { connectorId, data, hurry, provisioner } from './stacks.js';

export const BUSY = [
  409,
  'AnotherOperationInProgress',
  'Another operation on this or dependent resource is in progress.',
];

const unfired = new WeakMap();

/** Like `azure.intercept`, but the test fails unless `reply` has replaced at least one of Azure's answers. */
export function injectFault({ azure }, match, reply) {
  const faults = unfired.get(azure) ?? new Set();
  const fault = { name: [match.by, match.method, match.path].filter(Boolean).join(' ') };
  unfired.set(azure, faults.add(fault));
  return azure.intercept(match, (request, proceed) => {
    const replaced = reply(request, proceed);
    if (replaced) faults.delete(fault);
    return replaced;
  });
}

export const listUnfiredFaults = ({ azure }) => [...(unfired.get(azure) ?? [])].map(({ name }) => name);

/** Lets Azure answer `count` matching requests as things are, and then calls `change`. The test fails if fewer come. */
export function changeAfter(bed, count, match, change) {
  let answered = 0;
  injectFault(bed, { ...match, times: count }, (_, proceed) => {
    if (++answered < count) return undefined;
    // A copy, since the reply may hold the very object that changes.
    const reply = structuredClone(proceed());
    change();
    return reply;
  });
}

/** Refuses the provider's next writes to matching paths. */
export const refuseWrites = (bed, path, [status, code, message], times = 1) =>
  injectFault(bed, { method: 'PUT', by: 'provider', path, times }, () => failure(status, code, message));

/** Accepts the next write and then fails its operation. The provider retries a 429 or a 500 by itself, but not this. */
export function failDeployment({ azure }, path, code, message) {
  injectFault({ azure }, { method: 'PUT', by: 'provider', path, times: 1 }, (request) =>
    ok({}, 201, startOperation(azure, request.path, { code, message })),
  );
}

/** Carries out the next write, fails its operation, and leaves the resource `Failed` until another write succeeds. */
export function failAndLeave({ azure }, path, code, message) {
  injectFault({ azure }, { method: 'PUT', by: 'provider', path, times: 1 }, (request, proceed) => {
    const reply = proceed();
    if (reply.status >= 300) return reply;
    const resource = azure.resource(request.path);
    resource.properties.provisioningState = 'Failed';
    const accepted = { ...resource, properties: { ...resource.properties, provisioningState: 'Accepted' } };
    return ok(accepted, reply.status, startOperation(azure, resource.id, { code, message }));
  });
}

/** Makes the resource, reports success, and answers "not found" to the read that follows. */
export function vanishOnce({ azure }, id) {
  const path = new RegExp(`${id}$`, 'i');
  let isMade = false;
  azure.intercept({ method: 'PUT', path, times: 1 }, () => void (isMade = true));
  const lift = injectFault({ azure }, { method: 'GET', path }, () => {
    if (!isMade) return undefined;
    lift();
    return failure(404, 'ResourceNotFound', 'Not found.');
  });
}

/** Makes the resource, and refuses the provider's first read of it, which leaves it tainted. */
export function refuseReadBack({ azure }, id) {
  let reads = 0;
  injectFault({ azure }, { method: 'GET', by: 'provider', path: new RegExp(`${id}$`, 'i') }, () =>
    azure.resource(id) && ++reads === 1 ? failure(...BUSY) : undefined,
  );
}

/** A script rewrites a file between the plan and the apply of the resource that reads it. */
export function rewriteDuringApply(bed, file = 'value') {
  const reader = data('reader', `input = file("${file}")\n depends_on = [terraform_data.writer]`);
  const writer = data('writer', provisioner(`printf new > ${file}; echo x >> ran`));
  bed.write({ [file]: 'old', 'main.tf': writer + reader });
}

export function denyCallerOnce(bed, name) {
  const { objectId } = bed.azure.caller;
  const message = `The client '${objectId}' with object id '${objectId}' does not have authorization to perform action 'Microsoft.Databricks/accessConnectors/write' over scope '${connectorId(bed, name)}' or the scope is invalid.`;
  refuseWrites(bed, new RegExp(`${name}$`), [403, 'AuthorizationFailed', message]);
}

/** A security group in state, and a network interface outside it that uses the group. */
export async function holdSecurityGroup(bed, provisioningState) {
  bed.configure(
    'resource "azurerm_network_security_group" "web" {\n name = "web"\n resource_group_name = "rg-app"\n location = "westeurope"\n}\n',
  );
  const network = `${bed.azure.group}/providers/Microsoft.Network`;
  const { id } = bed.azure.addResource(`${network}/networkSecurityGroups/web`);
  await bed.arrange(['import', 'azurerm_network_security_group.web', id]);
  return bed.azure.addResource(`${network}/networkInterfaces/nic`, {
    properties: { provisioningState, networkSecurityGroup: { id } },
  });
}

/** Azure makes the connector, without its tags, and the provider's poll fails. */
export function failPoll(bed) {
  hurry(bed, 'transient-network');
  injectFault(bed, { method: 'PUT', by: 'provider', path: /\/c$/, times: 1 }, ({ path }, proceed) => {
    const reply = proceed();
    bed.azure.resource(connectorId(bed, 'c')).tags = {};
    const error = { code: 'InternalServerError', message: 'An internal error occurred.' };
    return { ...reply, status: 201, headers: startOperation(bed.azure, path, error) };
  });
}
