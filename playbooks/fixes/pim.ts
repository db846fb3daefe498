import { type Finding, type Fix, type FixEvidence, parseAddress } from 'tf-heal';
import { importFix } from './import.js';
import { isOlder } from '../../knowledge/versions.js';

export function existingScheduleFix(finding: Finding, evidence: FixEvidence): Promise<Fix> {
  const version = azurermVersionOf(finding, evidence);
  const advice = isOlder(version, '3.105')
    ? `Upgrade azurerm from ${version} to 3.105 or later, which keeps an assignment in state after Azure has dropped its 45-day-old request.`
    : 'If this PIM assignment is also created in the portal or by another configuration, keep it in one place only.';
  return importFix(finding, evidence, advice);
}

export function orphanedScheduleFix(finding: Finding, evidence: FixEvidence): Fix {
  const version = azurermVersionOf(finding, evidence);
  const upgrade = `Upgrade azurerm from ${version} to 3.104 or later, which drops an expired assignment from state by itself. `;
  return {
    advice: `${isOlder(version, '3.104') ? upgrade : ''}If this access was meant to end, take it out of the code.`,
  };
}

const azurermVersionOf = ({ address }: Finding, { code }: FixEvidence) =>
  address && !parseAddress(address).type.startsWith('azurerm_') ? undefined : code.versionOf('azurerm');
