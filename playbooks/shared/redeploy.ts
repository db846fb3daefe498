import {
  type Action,
  type Evidence,
  findDeclaration,
  forcedUpdateOf,
  listConfigured,
  parseAddress,
  sameId,
} from 'tf-heal';

/**
 * The actions that make terraform send this resource again, or why tf cannot. `isUnfinished` says that an
 * approved change of this run failed on it.
 */
export async function planRedeploy(
  { address, id, isUnfinished }: { address: string; id: string; isUnfinished: boolean },
  evidence: Evidence,
): Promise<Action[] | string> {
  const forced = forcedUpdateOf(parseAddress(address).type);
  if (!forced) return 'tf does not know how to make terraform deploy this type again.';
  const redeploy: Action = { kind: 'redeploy', address, id };
  const instance = (await evidence.state()).get(address);
  if (!instance) return [{ ...redeploy, needsImport: true }];
  if (forced.valueFor(instance.attributes) === undefined)
    return 'tf does not know how to make this version of the provider deploy it again.';

  const isHalfMade = instance.isTainted && isUnfinished && forced.finishesCreate;
  // A failed update left state as it was, so the next one leaves out no more than the approved one did.
  if (isUnfinished && !isHalfMade) return [redeploy];
  const gap = forced.findGap?.(instance.attributes, instance.isTainted, await listArguments(address, evidence));
  if (gap) return gap;
  if (!isHalfMade) return [redeploy];
  if (!sameId(instance.id, id)) return 'State holds an older object at this address.';
  return (await findCreateOnly(address, evidence)) ?? [{ kind: 'untaint', address, id: instance.id ?? id }, redeploy];
}

async function listArguments(address: string, evidence: Evidence): Promise<string[]> {
  return listConfigured((await evidence.unrefreshedPlan()) ?? {}, address);
}

/** What the configuration has that an update would not do in place of a create. */
export async function findCreateOnly(address: string, evidence: Evidence): Promise<string | undefined> {
  const plan = await evidence.unrefreshedPlan();
  const declaration = plan && findDeclaration(plan, address);
  if (!plan || !declaration) return 'No plan shows how it is configured.';
  if (declaration.provisioners?.length) return 'Its provisioner runs only on a create.';
  const mayIgnore = evidence.dependencies(plan).mayIgnoreChanges(address);
  return mayIgnore ? 'An update would leave out what ignore_changes names.' : undefined;
}
