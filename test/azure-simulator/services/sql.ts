export const sql = {
  'Microsoft.Sql': { isLongRunning: true },
  'Microsoft.Sql/servers': {
    secrets: ['administratorLoginPassword'],
    complete(azure, { id, name, properties }, before) {
      Object.assign(properties, { state: 'Ready', fullyQualifiedDomainName: `${name}.database.localhost` });
      if (before) return;
      azure.addResource(`${id}/connectionPolicies/default`, { properties: { connectionType: 'Default' } });
      azure.addResource(`${id}/sqlVulnerabilityAssessments/default`, { properties: { state: 'Disabled' } });
    },
  },
  'Microsoft.Sql/servers/sqlVulnerabilityAssessments': { isLongRunning: false },
};
