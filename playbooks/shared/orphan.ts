// What a verdict says about an orphan: an object that Azure has, that state lacks, and that the plan would create.
import {
  actionOf,
  findChange,
  findDeclaration,
  holdsMark,
  isUnknown,
  parseAddress,
  unique,
  valueOf,
  withoutKeys,
} from 'tf-heal';
import type { Evidence, Ownership, Plan, Repair, ResourceChange } from 'tf-heal';
import { valueAt } from '../../knowledge/targets.js';
import type { Provenance } from './history.js';
import { judgeOwnership } from './ownership.js';

/** Their values are in Azure, or only pass through them. Entra shows a password once. */
const KEEPS_NO_VALUE = /^(?:azurerm_|azapi_|azuread_(?!.*_password$)|(?:terraform_data|null_resource|time_sleep)$)/;

const PASSES_VALUES_ON = /^(?:terraform_data|null_resource|time_sleep|azurerm_key_vault_secret)$/;

const keepsValue = (address: string): boolean => !KEEPS_NO_VALUE.test(parseAddress(address).type);

export const READ_LOG = 'Microsoft.Insights/eventtypes/values/read';

const WARNINGS: Record<Ownership['owner'], string | undefined> = {
  'this-run': undefined,
  'stopped-apply': 'Once it is imported, a destroy here deletes it.',
  other:
    'Another state or team may use it, and a later destroy here would delete it. If it is not yours, rename your resource, or take it out of the configuration.',
  unknown: 'It may belong to another state or team, and a later destroy here would delete it.',
};

export interface Orphan {
  address: string;
  history: Provenance;
  wasCreatedByRun: boolean;
  /** The playbook has the plan already, so a look at it costs nothing. */
  hasPlan: boolean;
  /** The tags that it has in Azure. */
  tags?: Record<string, string>;
}

/** The time from which the writes of this run, and of the stopped apply, are in the activity log. */
export const recentSince = ({ run }: Evidence): number => run.stoppedApplySince ?? run.startedAt;

export async function findOwnership(orphan: Orphan, evidence: Evidence): Promise<Ownership> {
  const { address, history, wasCreatedByRun, hasPlan, tags = {} } = orphan;
  const identity = valueOf(await (await evidence.azure(address)).identity());
  const { stoppedApplySince, startedAt } = evidence.run;
  const facts = { history, identity, wasCreatedByRun, stoppedApplySince, startedAt };
  const ownership = judgeOwnership(facts);
  // Only tags or a new value make a plan worth its cost.
  const needsPlan = hasPlan || Object.keys(tags).length > 0 || [...evidence.run.created].some(keepsValue);
  const plan = needsPlan && ownership.owner !== 'this-run' ? await evidence.plan() : undefined;
  const change = plan && findChange(plan, address);
  if (!plan || !change) return ownership;
  const lost = listLostValues(change, plan, evidence);
  return {
    ...judgeOwnership({ ...facts, otherTags: findOtherTags(change, tags) }),
    lost: lost.length ? lost : undefined,
  };
}

/** The parts of an import's repair that follow from whose the object is. */
export const toAdoption = (ownership: Ownership): Pick<Repair, 'ownership' | 'adopts' | 'warning'> => ({
  ownership,
  adopts: ownership.owner !== 'this-run',
  warning: WARNINGS[ownership.owner],
});

/** None where the plan does not tell the names of the tags. Azure ignores their case, and adds `hidden-` ones itself. */
function findOtherTags(resource: ResourceChange, tags: Record<string, string>): Record<string, string> {
  const { after, after_unknown: unknown } = resource.change;
  if (!after || !('tags' in after) || isUnknown(resource, 'tags')) return {};
  const planned = [after.tags, valueAt(unknown, 'tags'), valueAt(after.body, 'tags')];
  const names = new Set(planned.flatMap((some) => Object.keys(some ?? {})).map((name) => name.toLowerCase()));
  return Object.fromEntries(
    Object.entries(tags).filter(([name]) => !names.has(name.toLowerCase()) && !name.startsWith('hidden-')),
  );
}

/** The arguments that take a value which only state held, such as a generated password. */
function listLostValues({ address, change }: ResourceChange, plan: Plan, evidence: Evidence): string[] {
  const dependencies = evidence.dependencies(plan);
  // A write-only argument is null in every plan.
  const isUntold = (name: string) => name.endsWith('_wo') || holdsMark(valueAt(change.after_unknown, name));
  const names = [findDeclaration(plan, address)?.expressions, change.after_unknown].flatMap((some) =>
    Object.keys(some ?? {}),
  );
  const traceBack = (source: ResourceChange): ResourceChange[] =>
    PASSES_VALUES_ON.test(source.type) ? dependencies.ofResource(source.address).flatMap(traceBack) : [source];
  return unique(names).flatMap((name) => {
    const isNew = (source: ResourceChange) =>
      evidence.run.created.has(source.address) || (actionOf(source) === 'create' && isUntold(name));
    const sources = dependencies
      .ofAttribute(address, name)
      .flatMap(traceBack)
      .filter((one) => keepsValue(one.address) && isNew(one));
    const from = unique(sources.map((source) => withoutKeys(source.address))).join(' and ');
    return from
      ? `The value of ${name} comes from ${from}, which this apply creates anew. Azure still has the old value, and an import does not bring that back.`
      : [];
  });
}
