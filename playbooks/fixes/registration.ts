import { type Finding, findDeclaration, type Fix, type FixEvidence, parseAddress } from 'tf-heal';
import { isOlder } from '../../knowledge/versions.js';

const ARGUMENT = 'resource_providers_to_register';
const NAMESPACE = /^[a-z\d]+(?:\.[a-z\d]+)+$/i;

export async function registrationFix(
  { address, facts }: Finding<{ namespace?: string }>,
  evidence: FixEvidence,
): Promise<Fix | undefined> {
  const { code } = evidence;
  const namespace = String(facts.namespace);
  if (!address || !NAMESPACE.test(namespace)) return undefined;
  const byHand = `Register ${namespace} when a subscription is created.`;
  const { type } = parseAddress(address);
  const skips = type.startsWith('azapi_') && code.mentions(/\bskip_provider_registration\b/);
  if (skips) return { advice: `${byHand} azapi does that itself, unless skip_provider_registration is set.` };
  if (!type.startsWith('azurerm_')) return { advice: byHand };
  const version = code.versionOf('azurerm');
  if (isOlder(version, '4.0'))
    return {
      advice: `azurerm ${version} has no ${ARGUMENT}. Add an azurerm_resource_provider_registration for ${namespace}.`,
    };
  // Its create fails on a namespace that the provider has registered first.
  if (code.mentions(/"azurerm_resource_provider_registration"/))
    return {
      advice: `Make ${address} depend on an azurerm_resource_provider_registration for ${namespace}, as the code manages registrations.`,
    };
  const plan = await evidence.plan();
  const key = (plan && findDeclaration(plan, address)?.provider_config_key) ?? 'azurerm';
  const listed = plan?.configuration?.provider_config?.[key]?.expressions?.[ARGUMENT]?.constant_value;
  if (Array.isArray(listed) && listed.includes(namespace)) return { advice: '' };
  const summary = `Add "${namespace}" to ${ARGUMENT} of the provider ${key}, which then registers it in each subscription as it starts.`;
  const edits = [{ kind: 'add-to-provider-list', address, argument: ARGUMENT, item: namespace } as const];
  return { advice: summary, facts: { namespace }, patches: [{ summary, edits, outcomes: [] }] };
}
