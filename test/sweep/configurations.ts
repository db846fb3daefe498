// What the sweep applies. The resources of one configuration form a chain, so its writes always come in one order.
import { apiSubscription, webApp } from '../azure-simulator/stacks.js';

const GROUP = 'resource_group_name = "rg-app"';
const PLACE = `${GROUP}\n  location = "westeurope"`;
const AUTOMATION = `${GROUP}\n  automation_account_name = "robots"`;
const APPLICATION = '5d3c1f0e-7a42-4b8e-9c61-2f0a8d4e6b17';

/** Puts a parent into Azure, and returns its id. */
const seed = ({ azure }, path) => azure.addResource(`${azure.group}/providers/${path}`).id;
const seedAutomation = (bed) => seed(bed, 'Microsoft.Automation/automationAccounts/robots');

/** A resource block named `this`, or `type.name`. */
function resource(address, ...lines) {
  const [type, name = 'this'] = address.split('.');
  return `resource "${type}" "${name}" {\n  ${lines.join('\n  ')}\n}\n`;
}

const note = (text) => `command = "echo provisioner ${text} >> \\"$SWEEP_LOG\\""`;

/**
 * `write(bed, { version, generation })` seeds the parents and returns the text. Both numbers are 1 for `create`. An
 * `update` raises the version, and a `replace` the generation. A `delete` empties the text, and a `destroy` is
 * `apply -destroy`.
 */
export const CONFIGURATIONS = {
  // Several requests, and a deployment that no read shows.
  'web-app': {
    changes: ['create', 'update', 'delete'],
    write: (bed, { version }) => webApp(bed, { zip: `v${version}.zip`, body: `tags = { release = "${version}" }` }),
  },

  // The provider invents the name.
  'api-subscription': {
    changes: ['create', 'update', 'delete'],
    write: (bed, { version }) => apiSubscription(bed, `state = "${version === 1 ? 'active' : 'suspended'}"`),
  },

  // Graph invents the id, and shows the secret once.
  'application-password': {
    changes: ['create', 'replace', 'delete'],
    write({ azure }, { generation }) {
      azure.addPrincipal({ type: 'application', id: APPLICATION, appId: APPLICATION });
      return resource(
        'azuread_application_password',
        `application_id = "/applications/${APPLICATION}"`,
        `display_name = "pipeline-${generation}"`,
        'lifecycle { create_before_destroy = true }',
      );
    },
  },

  // Azure invents the id, and shows the key once.
  'insights-key': {
    changes: ['create', 'delete'],
    write: (bed) =>
      resource(
        'azurerm_application_insights_api_key',
        'name = "reader"',
        `application_insights_id = "${seed(bed, 'Microsoft.Insights/components/telemetry')}"`,
        'read_permissions = ["api"]',
      ),
  },

  // Two requests, and state has the id only after the second.
  insights: {
    changes: ['create', 'update', 'delete'],
    write: (bed, { version }) =>
      resource(
        'azurerm_application_insights',
        `name = "telemetry"\n  ${PLACE}`,
        'application_type = "web"',
        `retention_in_days = ${version * 30}`,
        `daily_data_cap_in_gb = ${version * 5}`,
      ),
  },

  // Several requests, and a password that is never returned.
  'sql-server': {
    changes: ['create', 'update', 'destroy'],
    write: (bed, { version }) =>
      resource(
        'azurerm_mssql_server',
        `name = "orders"\n  ${PLACE}`,
        'version = "12.0"',
        'administrator_login = "keeper"',
        `administrator_login_password = "Sweep-password-${version}"`,
        `connection_policy = "${version === 1 ? 'Proxy' : 'Redirect'}"`,
        `tags = { release = "${version}" }`,
      ),
  },

  // A value that is never returned changes beside one that is.
  'named-value': {
    changes: ['create', 'update', 'delete'],
    write(bed, { version }) {
      seed(bed, 'Microsoft.ApiManagement/service/apim');
      return resource(
        'azurerm_api_management_named_value',
        `name = "token"\n  ${GROUP}`,
        'api_management_name = "apim"',
        `display_name = "token-${version}"`,
        'secret = true',
        `value = "sweep-token-${version}"`,
      );
    },
  },

  // Only a value that is never returned changes.
  credential: {
    changes: ['create', 'update', 'delete'],
    write(bed, { version }) {
      seedAutomation(bed);
      return credential(`password = "sweep-password-${version}"`);
    },
  },

  // Azure invents a secret address, which only the create's own process sees. The update is a PATCH.
  webhook: {
    changes: ['create', 'update'],
    write(bed, { version }) {
      seedAutomation(bed);
      return resource(
        'azurerm_automation_webhook',
        `name = "restart"\n  ${AUTOMATION}`,
        'runbook_name = "restart"',
        'expiry_time = "2099-01-01T00:00:00Z"',
        `enabled = ${version === 1}`,
      );
    },
  },

  // A type that tf may replace unasked, with settings that are never returned.
  'machine-extension': {
    changes: ['create', 'update', 'delete'],
    write: (bed, { version }) =>
      resource(
        'azurerm_virtual_machine_extension',
        'name = "script"',
        `virtual_machine_id = "${seed(bed, 'Microsoft.Compute/virtualMachines/worker')}"`,
        'publisher = "Microsoft.Azure.Extensions"',
        'type = "CustomScript"',
        'type_handler_version = "2.1"',
        `protected_settings = jsonencode({ commandToExecute = "install ${version}" })`,
        `tags = { release = "${version}" }`,
      ),
  },

  provisioner: {
    changes: ['create', 'replace', 'destroy'],
    write: (bed, { generation }) =>
      resource(
        'azurerm_network_security_group',
        `name = "web-${generation}"\n  ${PLACE}`,
        `provisioner "local-exec" {\n    ${note('after create of ${self.name}')}\n  }`,
        `provisioner "local-exec" {\n    when = destroy\n    ${note('before delete of ${self.name}')}\n  }`,
      ),
  },

  // The association is no object of its own: its create and its delete are writes of the subnet.
  subnet: {
    changes: ['create', 'update', 'destroy'],
    write(bed, { version }) {
      seed(bed, 'Microsoft.Network/virtualNetworks/hub');
      return (
        resource(
          'azurerm_subnet',
          `name = "app"\n  ${GROUP}`,
          'virtual_network_name = "hub"',
          `address_prefixes = ["10.0.${version}.0/24"]`,
        ) +
        resource(
          'azurerm_subnet_network_security_group_association',
          'subnet_id = azurerm_subnet.this.id',
          `network_security_group_id = "${seed(bed, 'Microsoft.Network/networkSecurityGroups/web')}"`,
        )
      );
    },
  },

  // The plainest kind: one request, no operation to poll, and every value returned.
  'dns-record': {
    changes: ['create', 'update', 'replace'],
    write(bed, { version, generation }) {
      seed(bed, 'Microsoft.Network/dnsZones/example.test');
      return resource(
        'azurerm_dns_a_record',
        `name = "www${generation}"\n  ${GROUP}`,
        'zone_name = "example.test"',
        'ttl = 300',
        `records = ["192.0.2.${version}"]`,
      );
    },
  },

  // A consumer moves to a new identity, and Azure would let the old one be deleted under it.
  'identity-move': {
    changes: ['create', 'replace'],
    write: (bed, { generation }) =>
      resource(
        'azurerm_user_assigned_identity',
        `name = "worker-${generation}"\n  ${PLACE}`,
        'lifecycle { create_before_destroy = true }',
      ) +
      resource(
        'azurerm_databricks_access_connector',
        `name = "lake"\n  ${PLACE}`,
        'identity {\n    type = "UserAssigned"\n    identity_ids = [azurerm_user_assigned_identity.this.id]\n  }',
      ),
  },

  // Each run of terraform makes another value, and both resources must get the same one.
  'shared-uuid': {
    changes: ['create'],
    write(bed) {
      seedAutomation(bed);
      return (
        'locals {\n  password = uuid()\n}\n' +
        credential('password = local.password', 'lifecycle { ignore_changes = [password] }') +
        resource(
          'azurerm_automation_variable_string',
          `name = "password"\n  ${AUTOMATION}`,
          'encrypted = true',
          'value = local.password',
          'depends_on = [azurerm_automation_credential.this]',
          'lifecycle { ignore_changes = [value] }',
        )
      );
    },
  },
};

const credential = (...lines) =>
  resource('azurerm_automation_credential', `name = "login"\n  ${AUTOMATION}`, 'username = "robot"', ...lines);
