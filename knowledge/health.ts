import { type Command, isResourceId, sameId } from 'tf-heal';

// Services add states of their own to ARM's, such as DeploymentFailed.
export const isBroken = (provisioningState = ''): boolean => /Fail|Cancel|Error/i.test(provisioningState);

export { toArmId } from 'tf-heal';

/** Resource groups and Microsoft.Authorization's types never fail, and other ids are not ARM's to answer. */
export function hasProvisioningState(id: string): boolean {
  const [, namespace] = /^.*\/providers\/([^/]+)\//i.exec(id) ?? [];
  return isResourceId(id) && namespace !== undefined && !sameId(namespace, 'Microsoft.Authorization');
}

/** A resource group lists these, and not their children. */
export const isTopLevel = (id: string): boolean =>
  hasProvisioningState(id) && /^\/subscriptions\/[^/]+\/resourceGroups\/[^/]+\/providers(?:\/[^/]+){3}$/i.test(id);

export const groupOf = (id: string): string => id.split('/').slice(0, 5).join('/');

/** An association has the id of the resource that it belongs to. */
export const isAssociation = (type: string): boolean => type.endsWith('_association');

export const showFailures = (id: string): Command => [
  ...['az', 'monitor', 'activity-log', 'list'],
  ...['--resource-id', id, '--status', 'Failed'],
];
