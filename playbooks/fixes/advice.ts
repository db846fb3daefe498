// Lasting fixes that have no patch, and still depend on the code or the versions.
import { type Finding, type Fix, type FixEvidence, type InitNeed, parseAddress, unique, withoutKeys } from 'tf-heal';

const RECOVERY_FEATURES = new Map([
  ['azurerm_key_vault', 'key_vault { recover_soft_deleted_key_vaults = true }'],
  ['azurerm_key_vault_secret', 'key_vault { recover_soft_deleted_secrets = true }'],
  ['azurerm_key_vault_key', 'key_vault { recover_soft_deleted_keys = true }'],
  ['azurerm_key_vault_certificate', 'key_vault { recover_soft_deleted_certificates = true }'],
  ['azurerm_api_management', 'api_management { recover_soft_deleted = true }'],
  ['azurerm_app_configuration', 'app_configuration { recover_soft_deleted = true }'],
]);

/** For a finding that only follows from another, whose fix is the one to make. */
export const noAdvice = (): Fix => ({ advice: '' });

/** Where tf found that waiting would not help, advice against a lag does not apply either. */
export async function refusalFix(evidence: FixEvidence): Promise<Fix | undefined> {
  const verdict = evidence.isRecalled ? undefined : await evidence.verdict();
  return verdict?.kind === 'refusal' ? { advice: verdict.next } : undefined;
}

export function recoveryAdvice({ address }: Finding, { code }: FixEvidence): Fix {
  const feature = RECOVERY_FEATURES.get(parseAddress(address ?? '').type);
  // Each is on unless the code says otherwise.
  const isOff = feature && code.mentions(new RegExp(`\\b${feature.split(' ')[2]}"?\\s*[=:](?!\\s*true\\b)`));
  const rename = 'each new object a name of its own.';
  return { advice: isOff ? `Set ${feature} in the provider's features, or give ${rename}` : `Give ${rename}` };
}

export function initAdvice({ facts }: Finding<InitNeed>, evidence: FixEvidence): Fix {
  if (evidence.isRecalled) return noAdvice();
  const init = facts === 'backend' ? "init, with the backend's settings," : 'init';
  const lock = evidence.hasLockFile() ? '' : ' Keep .terraform.lock.hcl in version control.';
  return { advice: `Run ${init} before ${evidence.run.command} in each new checkout.${lock}` };
}

export async function identityAdvice(_: Finding, evidence: FixEvidence): Promise<Fix | undefined> {
  const verdict = evidence.isRecalled ? undefined : await evidence.verdict();
  if (verdict?.kind !== 'repair') return { advice: verdict?.kind === 'refusal' ? verdict.next : '' };
  const owners = verdict.actions.flatMap((action) => (action.kind === 'apply-first' ? action.targets : []));
  if (!owners[0]) return undefined;
  const names = unique(owners.map(withoutKeys)).join(', ');
  return {
    at: { address: owners[0] },
    advice: `This happens once in each environment that has ${names} without the identity. There, use tf, or apply that with -target first.`,
  };
}

export function finalPlanAdvice({ address, diagnostic }: Finding, { code }: FixEvidence): Fix | undefined {
  if (!address) return undefined;
  const { type } = parseAddress(address);
  const [provider = ''] = type.split('_');
  const attribute = /invalid new value for\s+\.(\w+)/.exec(diagnostic?.text ?? '')?.[1];
  const maker = [provider, code.versionOf(provider)].filter(Boolean).join(' ');
  const files = code.mentions(/\b(?:template)?file\w*\(/)
    ? ' See that no file which it reads changes during an apply.'
    : '';
  return {
    at: { address, argument: attribute },
    advice: `${maker} changed its plan for ${attribute ?? 'a value'} of this ${type}.${files} If it recurs with the newest version, report it to the provider's maintainers.`,
  };
}

export function upgradeAdvice({ address }: Finding, { code }: FixEvidence): Fix | undefined {
  const { type } = parseAddress(address ?? '');
  const [provider = ''] = type.split('_');
  const version = code.versionOf(provider);
  if (!version) return undefined;
  return {
    advice: `${provider} ${version} could not read back this ${type}. If it recurs with the newest version, report it to the provider's maintainers.`,
  };
}

export function parallelismAdvice(_: Finding, { run }: FixEvidence): Fix {
  const given = Number(run.flag('parallelism') ?? 10);
  const lower = given > 1 ? `run with -parallelism=${Math.floor(given / 2)} in place of ${given}, ` : '';
  return { advice: `If it recurs, ${lower}split the configuration, or give this pipeline an identity of its own.` };
}
