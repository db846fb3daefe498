import { newKey, ok } from '../replies.js';

export const apiManagement = {
  'Microsoft.ApiManagement/service/namedValues': ({ properties }) => ({
    secrets: properties?.secret ? ['value'] : [],
    isLongRunning: true,
    createdStatus: 201,
  }),
  'Microsoft.ApiManagement/service/subscriptions': {
    secrets: ['primaryKey', 'secondaryKey'],
    createdStatus: 201,
    complete(azure, { id, properties }, before) {
      properties.primaryKey ??= newKey();
      properties.secondaryKey ??= newKey();
      if (!before) azure.sideEffects.push({ kind: 'key', id });
    },
    actions: { listSecrets: (azure, { properties: { primaryKey, secondaryKey } }) => ok({ primaryKey, secondaryKey }) },
  },
};
