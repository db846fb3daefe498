// Which creates cannot make a second object when they are sent twice. From the source of azurerm 5.2, azuread 3.8 and azapi 2.12.

/** Azure or Graph refuses a second one, or the provider looks for one before it writes. */
const HAS_NO_DUPLICATES = new RegExp(
  '^(?:azurerm_(?:(?:pim_active_|pim_eligible_|marketplace_|synapse_)?role_assignment|role_definition|storage_object_replication)' +
    '|azuread_(?:service_principal|user|app_role_assignment|(?:group|administrative_unit(?:_role)?|directory_role)_member' +
    '|application_(?:owner|federated_identity_credential|pre_authorized|api_access|identifier_uri|redirect_uris)))$',
);

/** It has no name, since its parent has only one of it, or one for each value of its required arguments. */
const IS_PART_OF_PARENT = new RegExp(
  '^azapi_(?:update_resource|resource_action)$|^azurerm_(?:api_management_(?!subscription$)\\w+|bot_channel_\\w+|backup_protected_\\w+' +
    '|app_configuration_key|log_analytics_(?:solution|linked_\\w+)|security_center_(?:setting|subscription_pricing|workspace)' +
    '|storage_account_(?:network_rules|\\w+_properties|static_website)|virtual_network_dns_servers' +
    '|\\w+_(?:association|attachment|binding|connection|policy|customer_managed_key|custom_domain|administrator|encryption))$',
);

/** Where another argument than `name` decides which object is written. Unless it is set, the provider invents a value. */
const NAMED_BY = new Map([
  ['azurerm_api_management_subscription', 'subscription_id'],
  ['azurerm_automation_job_schedule', 'job_schedule_id'],
  ['azurerm_cosmosdb_sql_role_definition', 'role_definition_id'],
  ['azurerm_lighthouse_definition', 'lighthouse_definition_id'],
  ['azurerm_subscription', 'alias'],
]);

/** The provider always invents the name. */
const IS_NEVER_NAMED = /^azurerm_(?:security_center_assessment_policy|sentinel_alert_rule_anomaly_duplicate)$/;

const IS_NAMED = /^(?:azurerm_\w+|azapi_(?:data_plane_)?resource|helm_release)$/;
const MAKES_NOTHING_REMOTE = /^(?:terraform_data$|null_|time_|random_|tls_|local_)/;

/** What a plan shows of one argument. `absent`: the type has no such argument. */
export type ArgumentPresence = 'known' | 'unknown' | 'absent';

/** Whether a second create of this resource would write the same object as the first, or be refused. */
export function hasFixedIdentity(
  type: string,
  presenceOf: (argument: string) => ArgumentPresence,
  armType = '',
): boolean {
  if (HAS_NO_DUPLICATES.test(type) || MAKES_NOTHING_REMOTE.test(type)) return true;
  if (/^Microsoft\.Authorization\/roleAssignments$/i.test(armType)) return true;
  if (IS_NEVER_NAMED.test(type)) return false;
  const name = presenceOf(NAMED_BY.get(type) ?? 'name');
  return name === 'absent' ? IS_PART_OF_PARENT.test(type) : name === 'known' && IS_NAMED.test(type);
}
