import { addressOf } from '../../actions/index.js';
import type { Suspect, Verdict } from '../../playbook-api/index.js';
import { parseAddress } from '../../support/address.js';
import { findAction, type Plan } from '../../terraform/plan.js';
import { judgePlan } from '../approval/judge-plan.js';
import type { Run } from '../run/run.js';
import { examine } from './ask-playbooks.js';
import { findUnsent } from './unsent.js';

/** Before a retry, asks the playbooks about each failure that `plan` would pass over, or would answer with a delete. */
export async function examineFailures(run: Run, plan: Plan): Promise<Verdict[]> {
  await findUnsent(run, plan);
  const suspects = await listSuspects(run, plan);
  const { verdicts } = await examine(run, suspects);
  const found = verdicts.map(({ finding }) => finding.address);
  // A finding at another address counts for all suspects. Otherwise tf would ask about them for ever.
  const isElsewhere = found.some((address) => !suspects.some((one) => one.address === address));
  const answered = suspects.flatMap(({ address, error }) =>
    error && (isElsewhere || found.includes(address)) ? error : [],
  );
  run.history.record(answered.map((error) => ({ kind: 'examined', error })));
  return verdicts;
}

async function listSuspects(run: Run, plan: Plan): Promise<Suspect[]> {
  const { history, repairQueue, cache } = run;
  const state = await cache.state();
  const queued = repairQueue.where(({ phase, risk }) => phase === 'in-plan' && risk === 'state');
  const beingRepaired = new Set(queued.map(({ action }) => addressOf(action)));
  const examined = new Set(history.all('examined').map(({ error }) => error));
  const rules = new Map((await judgePlan(run, { plan }, 'targeted')).map(({ address, rule }) => [address, rule]));
  return history
    .where(({ isBlocked }) => !isBlocked)
    .flatMap((address) => {
      const { failure } = history.of(address);
      if (!failure || failure.operation === 'delete' || examined.has(failure.error)) return [];
      const { error, unsent, mayBeUnchanged, named, taint, isRecognised } = failure;
      const isPassedOver = rules.get(address) === 'failed-update-planned' || findAction(plan, address) === 'create';
      const isHalfMade = rules.get(address) === 'only-disposable-taint' && taint === 'own' && isRecognised;
      if (beingRepaired.has(address) || !(isPassedOver || isHalfMade)) return [];
      return {
        ...{ address, type: parseAddress(address).type, id: state.get(address)?.id, error, isHalfMade },
        ...{ unsent: mayBeUnchanged ? [] : unsent, isNamed: Boolean(named), isTouched: true, isTargeted: true },
      };
    });
}
