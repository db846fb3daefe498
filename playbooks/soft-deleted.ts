import {
  type Action,
  asString,
  azapiIdOf,
  type AzureReader,
  definePlaybook,
  type DeletedResource,
  type Diagnostic,
  findChange,
  findImportId,
  hasCode,
  judgeEach,
  lastSegment,
  type Lookup,
  mentions,
  objectInPlan,
  parseAddress,
  refuse,
  repair,
  sameId,
  subscriptionOf,
} from 'tf-heal';
import { findMismatch, KEY_VAULT, RECOVERABLE, skuOf } from './shared/recoverable.js';
import { recoveryAdvice } from './fixes/advice.js';
import { subscriptionFlagIn } from '../knowledge/ids.js';
import { cannotAsk } from '../knowledge/signals.js';

const CODE = /SoftDeleted|DeletedButRecoverable|^FlagMustBeSetForRestore$/;
const PHRASES = [
  'An existing soft-deleted',
  'already exists in deleted state',
  'deleted but recoverable',
  'has been soft-deleted',
  'was soft-deleted',
  'Soft-deleted workspace exists',
];
const ONLY = 'tf recovers only key vaults, Cognitive Services accounts, App Configuration and API Management.';

export default definePlaybook<undefined>({
  id: 'soft-deleted',
  title: 'A deleted object may still hold the name',
  remedy: 'recovers the deleted resource, and imports it',
  permissions: [
    'Microsoft.KeyVault/locations/deletedVaults/read',
    'Microsoft.CognitiveServices/locations/resourceGroups/deletedAccounts/read',
    'Microsoft.AppConfiguration/locations/deletedConfigurationStores/read',
    'Microsoft.ApiManagement/locations/deletedservices/read',
    ...RECOVERABLE.map(({ armType }) => `${armType}/write`),
  ],
  fix: recoveryAdvice,
  lastingFix: "Turn on the provider's recover_soft_deleted features, or give each new object a name of its own.",

  recognise(diagnostic, run) {
    // Only Azure can tell whether this is a deleted store or somebody else's, so a saved log does not nominate.
    if (run && isStoreNameTaken(diagnostic))
      return { cause: 'The name is in use, by a deleted store or by a live one.', facts: undefined };
    const isHeld = diagnostic.codes.some((code) => CODE.test(code)) || mentions(diagnostic, ...PHRASES);
    // The provider words the failure of its own look-up alike.
    if (!isHeld || mentions(diagnostic, 'presence of an existing soft-deleted')) return undefined;
    const vault = /soft-deleted Key Vault exists with the Name "([^"]+)"/.exec(diagnostic.text)?.[1];
    return {
      cause: mentions(diagnostic, 'insufficient permissions to check')
        ? 'The provider was not allowed to look for a deleted object of this name.'
        : 'An object of this name was deleted, and Azure keeps the name until it is recovered or purged.',
      commands: vault ? [['az', 'keyvault', 'recover', '--name', vault, ...subscriptionFlagIn(diagnostic.text)]] : [],
      facts: undefined,
    };
  },

  investigate: judgeEach(async (finding, evidence) => {
    const { address, commands } = finding;
    const next = 'Recover it and import it, or use another name. Purging cannot be undone, so tf never does it.';
    const leave = (reason: string) => refuse(finding, { reason, next, commands });
    const type = address ? parseAddress(address).type : '';
    const known = RECOVERABLE.find(({ azurermTypes }) => azurermTypes.includes(type));
    if (!address || !(known ?? type === 'azapi_resource')) return leave(ONLY);

    const plan = await evidence.plan();
    const change = plan && findChange(plan, address);
    if (!change) return leave('No plan shows which object this is.');
    const planned = change.change.after ?? {};
    const object = objectInPlan(change);
    const row = known ?? RECOVERABLE.find(({ armType }) => sameId(armType, object.armType));
    if (!row) return leave(ONLY);
    const [subscription, group] = [await evidence.subscription(address), asString(planned.resource_group_name)];
    const built = `/subscriptions/${subscription}/resourceGroups/${group}/providers/${row.armType}/${object.name}`;
    const id = known ? subscription && group && object.name && built : object.id;
    const location = object.location?.toLowerCase().replaceAll(' ', '');
    const importId = id && (await findImportId(address, id, () => evidence.plan()));
    if (!id || !importId || !location) return leave('No plan shows which object this is.');
    if (evidence.run.destroyedIds.has(id.toLowerCase())) {
      return refuse(finding, {
        reason: 'This run deleted it, and to bring it back would undo that.',
        next: 'Use another name, or purge the old one yourself.',
      });
    }

    const isVault = row.armType === KEY_VAULT;
    const deleted = await findDeleted(await evidence.azure(address), { id, location, isVault });
    if (deleted.status === 'unknown') return leave(cannotAsk(deleted.reason));
    const rename = (reason: string) => refuse(finding, { reason, next: 'Use another name.' });
    if (deleted.status === 'absent')
      return rename('No deleted object of this name is where the configuration puts it.');
    const { value } = deleted;
    const mismatch = sameId(value.id, id) ? findMismatch(value, type, planned) : `it is ${value.id}`;
    if (mismatch) return rename(`The deleted object is not the one that the configuration describes: ${mismatch}.`);

    const recovery: Action = isVault
      ? { kind: 'recover-key-vault', address, vault: value }
      : { kind: 'recover-deleted', address, resource: value, sku: skuOf(row, planned) };
    return repair(finding, {
      evidence: [`${id} was deleted${value.deletedAt ? ` at ${value.deletedAt}` : ''}, and can be recovered.`],
      actions: [recovery, { kind: 'import', address, id: importId }],
      adopts: true,
      warning: `Its old ${row.contents} come back with it, and tf does not delete it again.`,
    });
  }),
});

const isStoreNameTaken = (diagnostic: Diagnostic): boolean =>
  hasCode(diagnostic, 'NameUnavailable') &&
  (diagnostic.resourceType === 'azurerm_app_configuration' ||
    /\/configurationStores\/[^/]+$/i.test(azapiIdOf(diagnostic) ?? ''));

function findDeleted(
  azure: AzureReader,
  { id, location, isVault }: { id: string; location: string; isVault: boolean },
): Promise<Lookup<DeletedResource>> {
  return isVault
    ? azure.deletedVault(subscriptionOf(id) ?? '', location, lastSegment(id))
    : azure.deleted(id, location);
}
