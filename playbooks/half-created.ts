import {
  definePlaybook,
  type Evidence,
  findChange,
  findDeclaration,
  type Finding,
  forcedUpdateOf,
  healthOf,
  isResourceId,
  judgeEach,
  type Plan,
  repair,
  type Verdict,
  warn,
} from 'tf-heal';
import { noAdvice } from './fixes/advice.js';
import { isApplicationId } from './shared/applications.js';
import { isAssociation, isBroken } from '../knowledge/health.js';
import { findCreateOnly, planRedeploy } from './shared/redeploy.js';
import { cannotAsk } from '../knowledge/signals.js';

/** Arguments that a create sends or acts on, and that a refresh copies from state. Sensitive ones come on top. */
const NEVER_RETURNED =
  /_wo(?:_version)?$|^(?:source|source_content|source_uri|content|create_mode|import|zip_deploy_file|triggers|parameter_values|run_on_create)$|^(?:creation_source|restore|recover)_/;

/** The request that failed was a poll of the operation, so Azure had accepted the write. */
const WHILE_POLLING = /Api Version "[^"]*"\): (?:GET |Get ")/;

interface Facts {
  id: string;
  type: string;
  /** Azure had accepted the create, so the object is not somebody else's. */
  isAccepted: boolean;
}

export default definePlaybook<Facts>({
  id: 'half-created',
  title: 'A create failed after Azure had created the resource',
  remedy: 'keeps the tainted resource, and finishes it with an update',
  permissions: [],
  fix: noAdvice,
  lastingFix: 'Remove the cause of the error that interrupted the create. It is named in the finding before this one.',

  examine: (suspects) =>
    suspects.flatMap(({ address, type, id, error, isHalfMade, isNamed }) => {
      const cause = 'Its create failed half way, so terraform would delete it and create it again.';
      const isAccepted = isNamed === true || WHILE_POLLING.test(error?.text ?? '');
      return isHalfMade && id ? { address, cause, facts: { id, type, isAccepted } } : [];
    }),

  investigate: judgeEach(async (finding, evidence) => {
    const address = finding.address ?? '';
    const { id, type } = finding.facts;
    if (forcedUpdateOf(type)?.finishesCreate) return sendAgain(finding, evidence);
    const obstacle =
      findInType(type, id) ?? (await findInPlan(address, evidence)) ?? (await findInAzure(address, id, evidence));
    if (obstacle) return leaveTainted(finding, obstacle);
    return repair(finding, {
      evidence: [`Azure has ${id}.`, 'It has no provisioner, and a refresh shows every value that it is given.'],
      actions: [{ kind: 'untaint', address, id }],
    });
  }),
});

const leaveTainted = (finding: Finding, obstacle: string) =>
  warn(finding, `An update may not finish it, so its replacement needs approval. ${obstacle}`);

/** azapi's refresh would not show what is missing. But its update is the create's own request, which can be sent again. */
async function sendAgain(finding: Finding<Facts>, evidence: Evidence): Promise<Verdict> {
  const address = finding.address ?? '';
  const { id, isAccepted } = finding.facts;
  if (!isAccepted) {
    const doubt =
      "The provider saves this type to state even when Azure refused the create, so the object may be somebody else's.";
    return leaveTainted(finding, doubt);
  }
  const actions = await planRedeploy({ address, id, isUnfinished: true }, evidence);
  if (typeof actions === 'string') return leaveTainted(finding, actions);
  const obstacle = await findInAzure(address, id, evidence, isBroken);
  if (obstacle) return leaveTainted(finding, obstacle);
  return repair(finding, {
    evidence: [`Azure accepted the create, and has ${id}.`, 'An update sends the same request again.'],
    actions,
    expect: isApplicationId(id) ? [{ kind: 'application-succeeded', id }] : [],
  });
}

function findInType(type: string, id: string): string | undefined {
  const isReadable = type.startsWith('azurerm_') && isResourceId(id) && !isAssociation(type);
  return isReadable ? undefined : 'tf cannot tell whether Azure shows every setting of this type.';
}

async function findInPlan(address: string, evidence: Evidence): Promise<string | undefined> {
  const plan = await evidence.unrefreshedPlan();
  if (!plan || !findChange(plan, address)) return 'No plan shows how it is configured.';
  const createOnly = await findCreateOnly(address, evidence);
  if (createOnly) return createOnly;
  const unseen = listUnseen(plan, address);
  return unseen.length ? `Azure does not show whether it got its ${unseen.join(', ')}.` : undefined;
}

async function findInAzure(
  address: string,
  id: string,
  evidence: Evidence,
  isRepairable?: (state?: string) => boolean,
): Promise<string | undefined> {
  const resource = await (await evidence.azure(address)).live.resource(id);
  if (resource.status === 'unknown') return cannotAsk(resource.reason);
  if (resource.status === 'absent') return 'Azure does not show it.';
  const { provisioningState } = resource.value;
  return healthOf(provisioningState) === 'succeeded' || isRepairable?.(provisioningState)
    ? undefined
    : `Azure has it as ${provisioningState}.`;
}

/** The configured arguments that hold, at any depth, a value that Azure never returns. */
function listUnseen(plan: Plan, address: string): string[] {
  const { after, after_sensitive: marks } = findChange(plan, address)?.change ?? {};
  const written = findDeclaration(plan, address)?.expressions ?? {};
  // A dynamic block is in the values alone, and a write-only argument in the configuration alone.
  const names = Object.keys({ ...after, ...written }).filter((name) => name in written || isSet(after?.[name]));
  return names.filter(
    (name) =>
      holdsSecret(partOf(marks, name), after?.[name]) || namesUnreturned({ [name]: written[name] ?? after?.[name] }),
  );
}

/** An unknown value is missing from `value`, and one that is not set is null. */
function holdsSecret(marks: unknown, value: unknown): boolean {
  if (marks === true) return value !== null;
  return entriesOf(marks).some(([key, inner]) => holdsSecret(inner, partOf(value, key)));
}

const namesUnreturned = (value: unknown): boolean =>
  entriesOf(value).some(
    ([key, inner]) => isSet(inner) && (NEVER_RETURNED.test(key) || (isBlock(inner, key) && namesUnreturned(inner))),
  );

/** Nested blocks are lists of objects. A map's keys, such as those of tags, are the user's own words. */
const isBlock = (value: unknown, key: string) => Array.isArray(value) || /^\d+$/.test(key);

const entriesOf = (value: unknown): [string, unknown][] =>
  typeof value === 'object' && value ? Object.entries(value) : [];

const partOf = (value: unknown, key: string): unknown => entriesOf(value).find(([name]) => name === key)?.[1];

const isSet = (value: unknown): boolean =>
  typeof value === 'object' ? entriesOf(value).length > 0 : value !== undefined && value !== '' && value !== false;
