import { findImportId, forcedUpdateOf, isResourceId, toImportId } from 'tf-heal';
import {
  asString,
  definePlaybook,
  judgeEach,
  MINUTE,
  parseAddress,
  refuse,
  repair,
  SECOND,
  valueOf,
  warn,
} from 'tf-heal';
import type { Diagnostic, Evidence, Finding, Ownership, Repair, Verdict, Wait } from 'tf-heal';
import { existingResourceFix } from './fixes/import.js';
import { isApplicationId } from './shared/applications.js';
import { type Existing, EXISTS, foreseeExisting } from './shared/foresee-existing.js';
import { NO_RECORD, readHistory } from './shared/history.js';
import { findOwnership, READ_LOG, recentSince, toAdoption } from './shared/orphan.js';
import { associatedSubnetIn } from './shared/subnet-associations.js';
import { describeUnclaimed } from './shared/unclaimed.js';
import { hasProvisioningState, isAssociation, isBroken, isBusy, showFailures, toArmId } from '../knowledge/health.js';
import { importIdIn } from '../knowledge/ids.js';
import { cannotAsk, isAcceptedCreate, isAzureType, needsImport, wasCreatedByRun } from '../knowledge/signals.js';

const CHECK_PLAN =
  'tf does not import it if terraform would then replace it. If you import it by hand, check your plan for a replacement.';

const SETTLING: Wait = {
  kind: 'wait',
  reason: 'the existing resource to settle',
  pause: 5 * SECOND,
  patience: 15 * MINUTE,
};

interface Target {
  address: string;
  id: string;
}

export default definePlaybook<Existing>({
  id: 'already-exists',
  title: 'A resource already exists',
  remedy: 'imports the resource',
  permissions: [
    READ_LOG,
    'Microsoft.Resources/subscriptions/resourceGroups/read',
    'Microsoft.Resources/subscriptions/resourceGroups/resources/read',
  ],
  findsOrphans: true,
  fix: existingResourceFix,
  lastingFix: 'If the resource is yours, import it, into this state only. Otherwise give the new one another name.',

  recognise(diagnostic) {
    const { address, resourceType, text } = diagnostic;
    const id = importIdIn(text) ?? associatedSubnetIn(resourceType, text);
    if (!isAzureType(resourceType) || !(id ?? needsImport(diagnostic))) return undefined;
    const importId = toImportId(resourceType ?? '', id);
    const commands = importId ? [['terraform', 'import', address ?? 'ADDRESS', importId]] : [];
    return { cause: EXISTS, commands, facts: { id } };
  },

  foresee: foreseeExisting,

  investigate: judgeEach(async (finding, evidence) => {
    const { address, commands } = finding;
    const { mismatch, unclaimed } = finding.facts;
    if (unclaimed) return warn(finding, describeUnclaimed(unclaimed));
    const id = address && (await findImportId(address, finding.facts.id, () => evidence.plan()));
    if (!address || !id) {
      const next = "Import it by the id that the resource's documentation describes.";
      const reason =
        address && finding.facts.id
          ? 'tf does not know what an import of this type takes, or would change.'
          : 'The error gives no address or no id to import.';
      return refuse(finding, { reason, next, commands });
    }
    if (mismatch) {
      const next = 'Make the configuration match it, or give the new one another name.';
      const ownership = await findOwner(finding, { address, id }, evidence);
      return refuse(finding, {
        reason: 'Importing it would destroy and re-create it.',
        evidence: [mismatch],
        ownership,
        next,
      });
    }
    const state = await evidence.state();
    const { type } = parseAddress(address);
    // An association has the id of the resource that it belongs to.
    const isRival = (other: string) => other === type || ![type, other].some(isAssociation);
    // A plan that creates it has found the address empty, whatever state had before its refresh.
    const owner =
      (finding.diagnostic && state.get(address)) ?? state.findOwners(id).find((instance) => isRival(instance.type));
    if (owner) {
      return refuse(finding, {
        reason: `State already has it as ${owner.address}.`,
        next:
          owner.address === address
            ? 'Remove create_before_destroy, or change the name with each replacement.'
            : 'Declare it once, or use a moved block if it has a new address.',
      });
    }

    if (!hasProvisioningState(toArmId(id))) return adopt(finding, { address, id }, evidence);
    return judgeByHealth(finding, { address, id }, evidence);
  }),
});

/** Terraform plans nothing for a broken resource that it has imported, so that would pass for a heal. */
async function judgeByHealth(finding: Finding, target: Target, evidence: Evidence): Promise<Verdict> {
  const { address } = target;
  const id = toArmId(target.id);
  const azure = await evidence.azure(address);
  const resource = await azure.resource(id);
  if (resource.status === 'unknown') {
    const next = 'Check that its deployment succeeded, and import it if it is yours.';
    return refuse(finding, { reason: cannotAsk(resource.reason), next, commands: finding.commands });
  }
  if (resource.status === 'absent') {
    return repair(finding, {
      evidence: [`Azure does not show ${id}, though the provider saw it.`],
      actions: [{ ...SETTLING, retries: 2 }],
    });
  }
  const { provisioningState: state = '', failure } = resource.value;
  // Behind a live holder that wait would only add to the lock's. It follows once tf has the lock.
  if (isBusy(state) && evidence.run.isLockedOut) {
    const adoption = await adopt(finding, target, evidence);
    const warning = `Azure has it as ${state}, so the run that holds the lock may still be alive. tf waits for it to settle before an import.`;
    return { ...adoption, warning: [warning, adoption.warning].filter(Boolean).join(' ') };
  }
  if (isBusy(state)) {
    const until = async () => !isBusy(valueOf(await azure.live.resource(id))?.provisioningState);
    return repair(finding, { evidence: [`${id} is ${state}.`], actions: [{ ...SETTLING, until }] });
  }
  if (!isBroken(state)) return adopt(finding, target, evidence);
  if (isApplicationId(id) && forcedUpdateOf(parseAddress(address).type)) {
    return {
      ...(await adopt(finding, target, evidence, state)),
      actions: [{ kind: 'redeploy', address, id, needsImport: true }],
      expect: [{ kind: 'application-succeeded', id }],
    };
  }
  const earlier = evidence.run.earlierErrors(address).findLast(isAcceptedCreate);
  const reason = failure ?? (earlier && reasonIn(earlier));
  const ownership = await findOwner(finding, target, evidence);
  let next =
    'Repair it in Azure, or delete it there if it is yours and holds nothing that you need. Then run the command again.';
  if (isAssociation(parseAddress(address).type)) next = 'Repair that resource in Azure, and run the command again.';
  else if (ownership.owner === 'other')
    next = 'Give the new one another name, or ask whoever created the existing one to repair or delete it.';
  return refuse(finding, {
    reason: `Azure has it as ${state}. After an import, terraform would plan no change and leave it broken.`,
    evidence: [
      `${id} is ${state}.`,
      reason ? `Azure's reason: ${reason}` : 'Azure keeps no reason on the resource; its activity log has one.',
    ],
    ownership,
    next,
    commands: [showFailures(id)],
  });
}

async function adopt(finding: Finding, target: Target, evidence: Evidence, state?: string): Promise<Repair> {
  const { address, id } = target;
  const ownership = await findOwner(finding, target, evidence);
  // `auto` adopts a stopped apply's own, and must not take over one that has failed.
  const needsYes = isBroken(state) && ownership.owner === 'stopped-apply';
  const adoption = toAdoption(needsYes ? { ...ownership, owner: 'unknown' } : ownership);
  return repair(finding, {
    evidence: [
      `${toArmId(id)} exists${isBroken(state) ? ', and its deployment failed' : ''}.`,
      'No address in this state holds it.',
    ],
    actions: [{ kind: 'import', address, id }],
    ...adoption,
    warning: adoption.warning && `${adoption.warning} ${CHECK_PLAN}`,
  });
}

async function findOwner(finding: Finding, { address, id: importId }: Target, evidence: Evidence): Promise<Ownership> {
  const id = toArmId(importId);
  const orphan = { address, hasPlan: !finding.diagnostic };
  const withoutRecord = () =>
    findOwnership({ ...orphan, history: NO_RECORD, wasCreatedByRun: wasCreatedByRun(address, evidence) }, evidence);
  if (!isResourceId(id)) return withoutRecord();
  const azure = await evidence.azure(address);
  const resource = valueOf(await azure.resource(id)) ?? {};
  const history = await readHistory(azure, id, resource, recentSince(evidence));
  if (!isAssociation(parseAddress(address).type)) {
    const isOwn = wasCreatedByRun(address, evidence, resource.createdAt);
    return findOwnership({ ...orphan, history, tags: resource.tags, wasCreatedByRun: isOwn }, evidence);
  }
  // Under an association's id Azure shows its parent. That tells whose it is only if all of the parent is the stopped apply's.
  const parent = await findOwnership({ ...orphan, history, wasCreatedByRun: false }, evidence);
  return parent.owner === 'stopped-apply' ? parent : withoutRecord();
}

function reasonIn({ text, code }: Diagnostic): string | undefined {
  const status = /\bStatus: "(?!Failed")(\w+)"/.exec(text)?.[1];
  const message = /\bMessage: "(.{1,1000}?)" Activity Id:/.exec(text)?.[1];
  return asString([code ?? status, message].filter(Boolean).join(': '));
}
