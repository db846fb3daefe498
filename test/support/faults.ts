// Ways to make the simulated Azure fail as the real one does.
import { failure, ok, startOperation } from '../azure-simulator/replies.js';
import { connectorId, data, provisioner } from './stacks.js';

export const BUSY = [
  409,
  'AnotherOperationInProgress',
  'Another operation on this or dependent resource is in progress.',
];

/** Refuses the provider's next writes to matching paths. */
export const refuseWrites = (bed, path, [status, code, message], times = 1) =>
  bed.azure.intercept({ method: 'PUT', by: 'provider', path, times }, () => failure(status, code, message));

/** Accepts the next write and then fails its operation. The provider retries a 429 or a 500 by itself, but not this. */
export function failDeployment({ azure }, path, code, message) {
  azure.intercept({ method: 'PUT', by: 'provider', path, times: 1 }, (request) =>
    ok({}, 201, startOperation(azure, request.path, { code, message })),
  );
}

/** Carries out the next write, fails its operation, and leaves the resource `Failed` until another write succeeds. */
export function failAndLeave({ azure }, path, code, message) {
  azure.intercept({ method: 'PUT', by: 'provider', path, times: 1 }, (request, proceed) => {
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
  azure.intercept({ method: 'PUT', path, times: 1 }, () => {
    azure.intercept({ method: 'GET', path, times: 1 }, () => failure(404, 'ResourceNotFound', 'Not found.'));
  });
}

/** Makes the resource, and refuses the provider's first read of it, which leaves it tainted. */
export function refuseReadBack({ azure }, id) {
  let reads = 0;
  azure.intercept({ method: 'GET', by: 'provider', path: new RegExp(`${id}$`, 'i') }, () =>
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
