import { newKey, ok } from '../replies.js';

const ACCOUNTS = 'Microsoft.Automation/automationAccounts';

export const automation = {
  [`${ACCOUNTS}/credentials`]: { secrets: ['password'], createdStatus: 201 },
  [`${ACCOUNTS}/variables`]: ({ properties }) => ({
    secrets: properties?.isEncrypted ? ['value'] : [],
    createdStatus: 201,
  }),
  [`${ACCOUNTS}/webhooks`]: { secrets: ['uri'], createdStatus: 201 },
};

export const webhookRoutes = [
  [
    'POST',
    /\/automationAccounts\/[^/]+\/webhooks\/generateUri$/i,
    (azure) => ok(`${azure.url}/webhooks?token=${newKey()}`),
  ],
];
