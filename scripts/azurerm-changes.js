// Writes diagnoses/provider-version/azurerm-changes.json from a clone of the azurerm provider: see docs/contributing/tables.md.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';

const TABLE = 'diagnoses/provider-version/azurerm-changes.json';
const FIRST_WITH_SCHEMA = 'v3.51.0';
/** Their schemas were exported with the next major version's changes turned on. */
const WRONG_SCHEMAS = ['v3.116.0', 'v3.117.0', 'v3.117.1', 'v4.68.0', 'v4.69.0'];
const NAMES_SUCCESSOR = /favou?r of|superseded|replaced|renamed|\buse\b|moved|instead/i;

/** Successors that a guide leaves out, or words in a way that is misread. The first pattern that fits a path counts. */
const CORRECTIONS = [
  [/^provider\.skip_provider_registration$/, 'resource_provider_registrations'],
  [/^provider\.enhanced_validation$/, 'features.enhanced_validation'],
  [/_app_service_environment$/, 'azurerm_app_service_environment_v3'],
  [/_app_service_source_control_token$/, 'azurerm_source_control_token'],
  [/_web_app(?:_slot)?\..*\.docker_(?:image|image_tag|container_name|container_tag)$/, 'docker_image_name'],
  [/_web_app(?:_slot)?\..*\.docker_container_registry$/, 'docker_registry_url'],
  [/_web_app(?:_slot)?\.site_config\.auto_heal_enabled$/, 'auto_heal_setting'],
  [/^data.*_nginx_deployment\.logging_storage_account$/, ''],
  [/_windows_web_app(?:_slot)?\..*\.python_version$/, 'python'],
  [/_route_disable_link_to_default_domain$/, 'azurerm_cdn_frontdoor_route.link_to_default_domain'],
  [/_cosmosdb_account\.connection_strings$/, 'primary_sql_connection_string primary_mongodb_connection_string'],
  [/_key_vault\.contact$/, 'azurerm_key_vault_certificate_contacts'],
  [/_role_definition\.vault_base_url$/, 'managed_hsm_id'],
  [/_kubernetes_cluster\.node_os_channel_upgrade$/, 'node_os_upgrade_channel'],
  [/_kubernetes_cluster\.network_profile\.(outbound_ip_\w+)$/, 'load_balancer_profile.$1'],
  [/_mysql_server_key$/, 'azurerm_mysql_flexible_server.customer_managed_key'],
  [/_postgresql_server$/, 'azurerm_postgresql_flexible_server'],
  [
    /_postgresql_(active_directory_administrator|configuration|database|firewall_rule)$/,
    'azurerm_postgresql_flexible_server_$1',
  ],
  [/_redis_enterprise_(?:cluster|database)$/, 'azurerm_managed_redis'],
  [/_workspace_onboarding\.workspace_name$/, 'workspace_id'],
  [/_servicebus_namespace_network_rule_set$/, 'azurerm_servicebus_namespace.network_rule_set'],
  [/^data.*_servicebus_(?:queue|namespace_\w+)\.(?:namespace|resource_group)_name$/, 'namespace_id'],
  [/_sql_active_directory_administrator$/, 'azurerm_mssql_server.azuread_administrator'],
  [/_sql_elasticpool$/, 'azurerm_mssql_elasticpool'],
  [/_virtual_network\.subnet\.address_prefix$/, 'address_prefixes'],
];

const [clone] = process.argv.slice(2);
if (!clone) throw new Error('Usage: node scripts/azurerm-changes.js CLONE');
const git = (...words) => execFileSync('git', ['-C', clone, ...words], { encoding: 'utf8', maxBuffer: 2 ** 26 });

const tags = git('tag', '--list', '--sort=version:refname').match(/^v\d+\.\d+\.\d+$/gm);
const releases = tags
  .slice(tags.indexOf(FIRST_WITH_SCHEMA))
  .filter((tag) => !WRONG_SCHEMAS.includes(tag))
  .map((tag) => ({ version: tag.slice(1), schema: readSchema(tag) }));
const table = { removed: {}, required: {} };
const faults = [];
for (const [index, release] of releases.entries()) {
  if (index > 0 && !release.version.startsWith('3.')) compare(releases[index - 1], release);
}
if (faults.length) throw new Error(faults.join('\n'));
writeFileSync(TABLE, `${JSON.stringify(table, undefined, 2)}\n`);

/** Every type and name of a release, by a path such as `data/azurerm_subnet.name` or `provider.features.key_vault`. */
function readSchema(tag) {
  const { schema, resources, dataSources } = JSON.parse(
    git('show', `${tag}:.release/provider-schema.json`),
  ).providerSchema;
  const paths = new Map();
  const add = (path, members, isRequired = false) => {
    paths.set(path, { isBlock: Boolean(members), isRequired });
    for (const [name, { elem, required }] of Object.entries(members ?? {}))
      add(`${path}.${name}`, elem?.schema, required);
  };
  add('provider', schema);
  for (const [type, resource] of Object.entries(resources)) add(type, { id: {}, ...resource.schema });
  for (const [type, source] of Object.entries(dataSources)) add(`data/${type}`, { id: {}, ...source.schema });
  return paths;
}

function compare(before, after) {
  const guide = after.version.endsWith('.0.0') ? readGuide(after.version) : new Map();
  for (const path of before.schema.keys()) {
    if (after.schema.has(path) || (parentOf(path) && !after.schema.has(parentOf(path)))) continue;
    const successors = findSuccessors(path, guide, after).map((successor) => describe(successor, path, after));
    note(table.removed, after.version, path, successors.length ? `>${successors.join(',')}` : '');
  }
  const later = releases.slice(releases.indexOf(after));
  for (const [path, { isRequired }] of after.schema) {
    if (!isRequired || !before.schema.has(parentOf(path)) || before.schema.get(path)?.isRequired) continue;
    if (later.some(({ schema }) => schema.get(path)?.isRequired === false)) continue;
    // Terraform's error does not name the nested block, so a name that was required elsewhere in the type tells nothing.
    const isNamesake = ([other, was]) =>
      was.isRequired && typeOf(other) === typeOf(path) && nameOf(other) === nameOf(path);
    if (![...before.schema].some(isNamesake)) note(table.required, after.version, path, '');
  }
}

/** The names that a guide gives as successors, by the path of what it says was removed. */
function readGuide(version) {
  const text = git('show', `HEAD:website/docs/guides/${version.slice(0, -2)}-upgrade-guide.html.markdown`);
  const quoted = (words = '') => [...words.matchAll(/`([\w.]+)`/g)].map(([, name]) => name.replaceAll('.0.', '.'));
  const successors = new Map();
  let [prefix, type] = ['', ''];
  for (const line of text.split('\n')) {
    if (line.startsWith('## ')) prefix = line.includes('Data Sources') ? 'data/' : '';
    if (line.startsWith('#')) type = prefix + (/azurerm_\w+/.exec(line)?.[0] ?? '');
    const at = line.search(NAMES_SUCCESSOR);
    if (at < 0) continue;
    const members = quoted(line.slice(0, at)).filter((name) => !name.startsWith('azurerm_'));
    const olds = members.length ? members.map((name) => `${type}.${name}`) : [type];
    // A later sentence gives values or other remarks.
    const names = quoted(line.slice(at).split(/\. (?=[A-Z])/)[0]);
    for (const old of olds) if (!successors.has(old) && names.length) successors.set(old, names);
  }
  return successors;
}

function findSuccessors(path, guide, release) {
  if (releases.slice(releases.indexOf(release)).some(({ schema }) => schema.has(path))) {
    if (!parentOf(path)) faults.push(`${path} comes back, so ${release.version} may belong in WRONG_SCHEMAS`);
    return [path];
  }
  const [pattern, correction] = CORRECTIONS.find(([shape]) => shape.test(path)) ?? [];
  // A guide may leave out the blocks around a name, or list a change for the resource and not for its data source.
  const keys = [path, `${typeOf(path)}.${nameOf(path)}`, path.replace('data/', '')];
  const names =
    correction?.replace('$1', pattern.exec(path)[1]).split(' ').filter(Boolean) ??
    keys.map((key) => guide.get(key)).find(Boolean) ??
    [];
  return names.flatMap((name) => {
    const places = [
      `${parentOf(path)}.${name}`,
      `${typeOf(path)}.${name}`,
      path.startsWith('data/') ? `data/${name}` : name,
    ];
    const found = places.find((place) => release.schema.has(place));
    if (!found) faults.push(`${path}: ${release.version} has no ${name}, so add to CORRECTIONS`);
    // The block that held it is no successor.
    return found && found !== parentOf(path) ? found : [];
  });
}

/** In the notation that diagnoses/provider-version/changes.ts describes. */
function describe(successor, path, release) {
  const has = ({ schema }) => schema.has(successor);
  const holder = releases.slice(releases.indexOf(release)).find(has);
  const lastWithout = releases.slice(0, releases.indexOf(holder)).findLastIndex((one) => !has(one));
  const isMember = successor.startsWith(`${typeOf(path)}.`);
  const isSibling = isMember && parentOf(successor) === parentOf(path);
  const fromType = isMember ? successor.slice(typeOf(path).length) : successor.replace('data/', '');
  const name = isSibling ? nameOf(successor) : fromType;
  const braces = isMember && holder.schema.get(successor).isBlock ? '{}' : '';
  return `${name}${braces}${lastWithout < 0 ? '' : `@${releases[lastWithout + 1].version}`}`;
}

/** A type that went as a whole has the path `*`. */
function note(section, version, path, successors) {
  const types = (section[version] ??= {});
  const entry = `${path.slice(typeOf(path).length + 1) || '*'}${successors}`;
  types[typeOf(path)] = [types[typeOf(path)], entry].filter(Boolean).join(' ');
}

function parentOf(path) {
  return path.split('.').slice(0, -1).join('.');
}

function typeOf(path) {
  return path.split('.')[0];
}

function nameOf(path) {
  return path.split('.').at(-1);
}
