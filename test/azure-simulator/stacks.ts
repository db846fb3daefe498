// Configurations of types that the simulator models closely. Each function also seeds the parent that its type needs.

/**
 * A Linux web app, `azurerm_linux_web_app.app`, that deploys the file `zip`. The file is written with its own name as
 * its content. The provider pauses for 20 s in each deployment.
 */
export function webApp(bed, { zip, body = '' } = {}) {
  const plan = bed.azure.addResource(`${bed.azure.group}/providers/Microsoft.Web/serverFarms/plan`, {
    kind: 'linux',
    sku: { name: 'B1', tier: 'Basic' },
  });
  if (zip) bed.write({ [zip]: zip });
  return `
resource "azurerm_linux_web_app" "app" {
  name = "app"
  resource_group_name = "rg-app"
  location = "westeurope"
  service_plan_id = "${plan.id}"
  ${zip ? `zip_deploy_file = "${zip}"` : ''}
  site_config {}
  ${body}
}
`;
}

/** `azurerm_api_management_subscription.client`, whose name the provider invents. */
export function apiSubscription(bed, body = '') {
  bed.azure.addResource(`${bed.azure.group}/providers/Microsoft.ApiManagement/service/apim`);
  return `
resource "azurerm_api_management_subscription" "client" {
  resource_group_name = "rg-app"
  api_management_name = "apim"
  display_name = "client"
  ${body}
}
`;
}
