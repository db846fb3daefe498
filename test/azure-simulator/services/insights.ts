import { randomUUID } from 'node:crypto';
import { failure, newKey, ok } from '../replies.js';

const BILLING = /^(.*\/providers\/Microsoft\.Insights\/components\/[^/]+)\/currentbillingfeatures$/i;
const billingOf = (id) => `${id}/currentbillingfeatures`;

/** A component's billing has no name and no `properties`, so the store's routes do not fit it. */
export const billingRoutes = [
  ['GET', BILLING, forBilling((billing) => ok(billing.properties))],
  ['PUT', BILLING, forBilling((billing, { body }) => ok((billing.properties = body)))],
];

export const insights = {
  'Microsoft.Insights/components': { complete: completeComponent, actions: { apiKeys: addApiKey } },
  'Microsoft.Insights/components/apiKeys': { secrets: ['apiKey'] },
};

function forBilling(handler) {
  return (azure, request, id) => {
    const billing = azure.resource(billingOf(id));
    return billing ? handler(billing, request) : failure(404, 'ResourceNotFound', `'${id}' was not found.`);
  };
}

function completeComponent(azure, { id, properties }, before) {
  const { AppId = randomUUID(), InstrumentationKey = randomUUID() } = before?.properties ?? {};
  Object.assign(properties, {
    AppId,
    InstrumentationKey,
    ConnectionString: `InstrumentationKey=${InstrumentationKey}`,
  });
  if (before) return;
  azure.addResource(billingOf(id)).properties = {
    CurrentBillingFeatures: ['Basic'],
    DataVolumeCap: { Cap: 100, StopSendNotificationWhenHitCap: false },
  };
}

/** Azure invents the key's id, and shows the key only in this answer. */
function addApiKey(azure, component, { body }) {
  const apiKey = newKey();
  const { id } = Object.assign(azure.addResource(`${component.id}/apiKeys/${randomUUID()}`), body, {
    properties: { apiKey },
  });
  azure.sideEffects.push({ kind: 'key', id });
  return ok({ ...body, id, apiKey });
}
