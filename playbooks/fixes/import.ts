import {
  findChange,
  type Finding,
  type Fix,
  type FixEvidence,
  isWithin,
  quoteFlag,
  sameId,
  stringsIn,
  subscriptionOf,
} from 'tf-heal';

/**
 * What exists outside state needs one import, in one state, and no change to the code. `otherwise` is the advice that
 * is left once state holds it, and `instead` is what to do about one that is somebody else's.
 */
export async function importFix(
  finding: Finding,
  evidence: FixEvidence,
  otherwise = '',
  instead = 'take the assignment out of this configuration, since Azure allows it only once',
): Promise<Fix> {
  const { address } = finding;
  if (!address || evidence.isHealed || (await evidence.state()).get(address)) return { advice: otherwise };
  const verdict = await evidence.verdict();
  if (verdict?.kind === 'refusal') return { advice: `${verdict.reason} ${verdict.next}` };
  if (verdict?.kind !== 'repair') return { advice: otherwise };
  const permit = evidence.run.allowFlag(address);
  const stranger = verdict.ownership?.owner === 'other' ? verdict.ownership.maker : undefined;
  if (verdict.adopts && (evidence.isDeclined || stranger)) {
    const whose = stranger ? `${stranger} created the existing object, so` : 'To leave the existing object alone,';
    const afterAll = evidence.isDeclined
      ? ''
      : ` If it is yours after all, ${quoteFlag(permit)} lets an apply import it.`;
    return { advice: `${whose} ${instead}.${afterAll}` };
  }
  // Not `terraform import`, which does not check that the next apply would replace and overwrite nothing.
  const commands = [['tf', 'apply', permit]];
  const action = verdict.actions.find((one) => one.kind === 'import');
  // Such as one that is still busy, or whose deployment failed.
  if (!action)
    return {
      advice: 'An import alone would not fix this. Apply with tf, which first waits for the resource or repairs it.',
      commands,
    };
  const { id } = action;
  if (evidence.isRecalled && !(await isOfThisEnvironment(address, id, evidence)))
    return {
      advice: `The run's record names ${id}, which is not in this environment's subscription. Apply here first.`,
    };
  const advice = [
    `If ${id} is yours, import it once, in this environment: a later destroy then deletes it.`,
    `Otherwise ${instead}.`,
    ...(action.otherwise ? ['Where terraform cannot import it, tf removes it in Azure, and creates it again.'] : []),
  ];
  return { advice: advice.join(' '), commands };
}

/** No plan foresees most of these, so the record keeps what the error said. */
export async function existingResourceFix(finding: Finding<object>, evidence: FixEvidence): Promise<Fix> {
  const fix = await importFix(finding, evidence, '', 'give the new one another name');
  const isOpen = fix.commands ?? (fix.advice && (await evidence.verdict())?.ownership);
  return isOpen && finding.diagnostic ? { ...fix, facts: { ...finding.facts } } : fix;
}

export const existingAssignmentFix = (finding: Finding, evidence: FixEvidence): Promise<Fix> =>
  importFix(
    finding,
    evidence,
    'If another configuration or a script creates this assignment too, keep it in one place only.',
  );

/** A record of another environment may name an object that the command would not import here. */
async function isOfThisEnvironment(address: string, id: string, evidence: FixEvidence): Promise<boolean> {
  const subscription = subscriptionOf(id);
  if (!subscription || sameId(subscription, await evidence.subscription(address))) return true;
  const plan = await evidence.plan();
  const planned = stringsIn(plan && findChange(plan, address)?.change.after);
  return planned.some((parent) => subscriptionOf(parent) && isWithin(id, parent));
}
