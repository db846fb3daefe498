import { ARM_TYPES } from 'tf-heal';

/**
 * The azurerm types whose id is their group, ARM type and name, and whose create fails on an object that exists.
 * Each entry is `terraform type:ARM type`, under its namespace, spelled as the provider's case-sensitive importer wants.
 */
const TOP_LEVEL: Record<string, string> = {
  ApiManagement: 'api_management:service',
  App: 'container_app:containerApps container_app_environment:managedEnvironments container_app_job:jobs',
  AppConfiguration: 'app_configuration:configurationStores',
  Automation: 'automation_account:automationAccounts',
  Batch: 'batch_account:batchAccounts',
  Cache: 'managed_redis:redisEnterprise redis_cache:redis',
  Cdn: 'cdn_frontdoor_profile:profiles cdn_profile:profiles',
  CognitiveServices: 'cognitive_account:accounts',
  Communication: 'communication_service:communicationServices email_communication_service:emailServices',
  Compute: `availability_set:availabilitySets disk_encryption_set:diskEncryptionSets image:images managed_disk:disks
    linux_virtual_machine:virtualMachines windows_virtual_machine:virtualMachines virtual_machine:virtualMachines
    linux_virtual_machine_scale_set:virtualMachineScaleSets windows_virtual_machine_scale_set:virtualMachineScaleSets
    orchestrated_virtual_machine_scale_set:virtualMachineScaleSets virtual_machine_scale_set:virtualMachineScaleSets
    proximity_placement_group:proximityPlacementGroups shared_image_gallery:galleries snapshot:snapshots
    ssh_public_key:sshPublicKeys`,
  ContainerInstance: 'container_group:containerGroups',
  ContainerRegistry: 'container_registry:registries',
  ContainerService: 'kubernetes_cluster:managedClusters',
  Dashboard: 'dashboard_grafana:grafana',
  Databricks: 'databricks_access_connector:accessConnectors databricks_workspace:workspaces',
  DataFactory: 'data_factory:factories',
  DataProtection: 'data_protection_backup_vault:backupVaults',
  DBforMySQL: 'mysql_flexible_server:flexibleServers',
  DBforPostgreSQL: 'postgresql_flexible_server:flexibleServers',
  DesktopVirtualization: `virtual_desktop_application_group:applicationGroups virtual_desktop_host_pool:hostPools
    virtual_desktop_workspace:workspaces`,
  DevCenter: 'dev_center:devCenters dev_center_project:projects',
  Devices: 'iothub:iotHubs',
  DocumentDB: 'cosmosdb_account:databaseAccounts mongo_cluster:mongoClusters',
  EventGrid: 'eventgrid_domain:domains eventgrid_system_topic:systemTopics eventgrid_topic:topics',
  EventHub: 'eventhub_namespace:namespaces',
  Insights: `application_insights:components monitor_action_group:actionGroups monitor_metric_alert:metricAlerts
    monitor_activity_log_alert:activityLogAlerts monitor_autoscale_setting:autoScaleSettings
    monitor_data_collection_endpoint:dataCollectionEndpoints monitor_data_collection_rule:dataCollectionRules
    monitor_private_link_scope:privateLinkScopes monitor_scheduled_query_rules_alert_v2:scheduledQueryRules`,
  KeyVault: 'key_vault:vaults key_vault_managed_hardware_security_module:managedHSMs',
  Kusto: 'kusto_cluster:clusters',
  Logic: 'logic_app_workflow:workflows',
  MachineLearningServices: 'ai_foundry:workspaces machine_learning_workspace:workspaces',
  Maintenance: 'maintenance_configuration:maintenanceConfigurations',
  ManagedIdentity: 'user_assigned_identity:userAssignedIdentities',
  Monitor: 'monitor_workspace:accounts',
  NetApp: 'netapp_account:netAppAccounts',
  Network: `application_gateway:applicationGateways application_security_group:applicationSecurityGroups
    bastion_host:bastionHosts dns_zone:dnsZones express_route_circuit:expressRouteCircuits firewall:azureFirewalls
    express_route_gateway:expressRouteGateways firewall_policy:firewallPolicies ip_group:ipGroups lb:loadBalancers
    local_network_gateway:localNetworkGateways nat_gateway:natGateways network_interface:networkInterfaces
    network_ddos_protection_plan:ddosProtectionPlans network_manager:networkManagers network_watcher:networkWatchers
    network_security_group:networkSecurityGroups private_dns_resolver:dnsResolvers private_dns_zone:privateDnsZones
    private_endpoint:privateEndpoints private_link_service:privateLinkServices public_ip:publicIPAddresses
    public_ip_prefix:publicIPPrefixes route_table:routeTables traffic_manager_profile:trafficManagerProfiles
    virtual_hub:virtualHubs virtual_network:virtualNetworks virtual_network_gateway:virtualNetworkGateways
    virtual_network_gateway_connection:connections virtual_wan:virtualWans vpn_gateway:vpnGateways vpn_site:vpnSites
    web_application_firewall_policy:applicationGatewayWebApplicationFirewallPolicies`,
  OperationalInsights: 'log_analytics_workspace:workspaces',
  Portal: 'portal_dashboard:dashboards',
  Purview: 'purview_account:accounts',
  RecoveryServices: 'recovery_services_vault:vaults',
  Relay: 'relay_namespace:namespaces',
  Search: 'search_service:searchServices',
  ServiceBus: 'servicebus_namespace:namespaces',
  SignalRService: 'signalr_service:signalR web_pubsub:webPubSub',
  Solutions: 'managed_application:applications',
  Sql: 'mssql_managed_instance:managedInstances mssql_server:servers',
  Storage: 'storage_account:storageAccounts',
  StreamAnalytics: 'stream_analytics_job:streamingJobs',
  Synapse: 'synapse_workspace:workspaces',
  Web: `function_app_flex_consumption:sites linux_function_app:sites linux_web_app:sites logic_app_standard:sites
    windows_function_app:sites windows_web_app:sites service_plan:serverFarms static_web_app:staticSites`,
};

/** The same for children: the ARM type, an API version that lists them, and the arguments that may name the parent. */
const CHILDREN: Record<string, string> = {
  cognitive_deployment: 'CognitiveServices/accounts/deployments 2024-10-01 cognitive_account_id',
  dns_a_record: 'Network/dnsZones/A 2018-05-01 zone_name',
  dns_cname_record: 'Network/dnsZones/CNAME 2018-05-01 zone_name',
  dns_txt_record: 'Network/dnsZones/TXT 2018-05-01 zone_name',
  federated_identity_credential:
    'ManagedIdentity/userAssignedIdentities/federatedIdentityCredentials 2023-01-31 user_assigned_identity_id parent_id',
  firewall_policy_rule_collection_group: 'Network/firewallPolicies/ruleCollectionGroups 2024-05-01 firewall_policy_id',
  kubernetes_cluster_node_pool: 'ContainerService/managedClusters/agentPools 2024-09-01 kubernetes_cluster_id',
  mssql_database: 'Sql/servers/databases 2021-11-01 server_id',
  mssql_firewall_rule: 'Sql/servers/firewallRules 2021-11-01 server_id',
  network_security_rule: 'Network/networkSecurityGroups/securityRules 2024-05-01 network_security_group_name',
  postgresql_flexible_server_database: 'DBforPostgreSQL/flexibleServers/databases 2024-08-01 server_id',
  private_dns_a_record: 'Network/privateDnsZones/A 2024-06-01 private_dns_zone_id zone_name',
  private_dns_cname_record: 'Network/privateDnsZones/CNAME 2024-06-01 private_dns_zone_id zone_name',
  private_dns_zone_virtual_network_link:
    'Network/privateDnsZones/virtualNetworkLinks 2024-06-01 private_dns_zone_id private_dns_zone_name',
  route: 'Network/routeTables/routes 2024-05-01 route_table_name',
  servicebus_queue: 'ServiceBus/namespaces/queues 2021-11-01 namespace_id',
  servicebus_topic: 'ServiceBus/namespaces/topics 2021-11-01 namespace_id',
  subnet: 'Network/virtualNetworks/subnets 2024-05-01 virtual_network_name',
  virtual_hub_connection: 'Network/virtualHubs/hubVirtualNetworkConnections 2024-05-01 virtual_hub_id',
  virtual_machine_extension: 'Compute/virtualMachines/extensions 2024-07-01 virtual_machine_id',
  virtual_network_peering: 'Network/virtualNetworks/virtualNetworkPeerings 2024-05-01 virtual_network_name',
};

export interface ArmType {
  /** Such as `Microsoft.Network/virtualNetworks/subnets`. */
  name: string;
  apiVersion?: string;
  /** For a child: one that ends in `_id` holds the parent's id, and any other its name. */
  parentArguments?: string[];
}

const TYPES = new Map<string, ArmType>([
  ['azurerm_resource_group', { name: ARM_TYPES.group }],
  ['azurerm_role_assignment', { name: ARM_TYPES.assignment }],
  ...Object.entries(TOP_LEVEL).flatMap(([namespace, entries]) =>
    entries.split(/\s+/).map((entry): [string, ArmType] => {
      const [type, name] = entry.split(':');
      return [`azurerm_${type}`, { name: `Microsoft.${namespace}/${name}` }];
    }),
  ),
  ...Object.entries(CHILDREN).map(([type, entry]): [string, ArmType] => {
    const [name, apiVersion, ...parentArguments] = entry.split(' ');
    return [`azurerm_${type}`, { name: `Microsoft.${name}`, apiVersion, parentArguments }];
  }),
]);

export const findArmType = (terraformType: string): ArmType | undefined => TYPES.get(terraformType);
