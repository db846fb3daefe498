import { failure, lastSegment, newKey, ok, startOperation } from '../replies.js';

/** The parts of a site's configuration that only a POST of `list` shows. */
const LISTED = ['appsettings', 'authsettings', 'azurestorageaccounts', 'connectionstrings', 'publishingcredentials'];

const NO_LOGS = {
  applicationLogs: { fileSystem: { level: 'Off' }, azureBlobStorage: { level: 'Off' } },
  httpLogs: { fileSystem: { enabled: false }, azureBlobStorage: { enabled: false } },
  failedRequestsTracing: { enabled: false },
  detailedErrorMessages: { enabled: false },
};

export const web = {
  'Microsoft.Web/sites': {
    isLongRunning: true,
    complete: completeSite,
    deleted: (azure, { id }) => azure.packages.delete(id.toLowerCase()),
    // Every site's Kudu is the simulator itself.
    show: (azure, { name }) => ({
      defaultHostName: `${name}.sites.localhost`,
      hostNameSslStates: [{ name: azure.host, sslState: 'Disabled', hostType: 'Repository' }],
    }),
  },
  'Microsoft.Web/sites/config': ({ id, properties = {} }) => ({
    secrets: LISTED.includes(lastSegment(id)) ? Object.keys(properties) : [],
    // These are dictionaries of the user's own keys, so they have no state, and a write replaces all of one.
    complete: (azure, config) => (config.properties = { ...properties }),
    actions: { list: listConfig },
  }),
};

/** A site is born with every part of its configuration, and keeps what a write has under `siteConfig` in those. */
function completeSite(azure, site, before) {
  const { siteConfig: { appSettings, ...siteConfig } = {}, ...rest } = site.properties;
  const setPart = (name, properties) => (azure.addResource(`${site.id}/${name}`).properties = properties);
  delete rest.defaultHostName;
  delete rest.hostNameSslStates;
  Object.assign(site, { kind: 'app,linux', properties: { ...rest, state: 'Running' } });
  if (!before) {
    for (const name of [...LISTED, 'backup', 'slotConfigNames', 'web']) setPart(`config/${name}`, {});
    for (const name of ['ftp', 'scm']) setPart(`basicPublishingCredentialsPolicies/${name}`, { allow: true });
    setPart('config/logs', structuredClone(NO_LOGS));
    setPart('config/publishingcredentials', { publishingUserName: `$${site.name}`, publishingPassword: newKey() });
  }
  Object.assign(azure.resource(`${site.id}/config/web`).properties, siteConfig);
  if (appSettings)
    setPart('config/appsettings', Object.fromEntries(appSettings.map(({ name, value }) => [name, value])));
}

function listConfig(azure, config) {
  const part = lastSegment(config.id);
  if (part === 'backup' && !config.properties.storageAccountUrl)
    return failure(404, 'NotFound', 'The site has no backup configuration.');
  // The API declares this read as long-running, and the provider polls it.
  return ok(config, 200, part === 'publishingcredentials' ? startOperation(azure, config.id) : undefined);
}
