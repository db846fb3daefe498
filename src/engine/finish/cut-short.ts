// After an interrupt, a crash or unsaved state, tf neither plans nor asks Azure. So only the progress lines tell what
// the next apply might skip or repeat.
import { subjectOf } from '../../errors/diagnostic.js';
import { isMadeOnlyOnce } from '../../providers/adapters.js';
import { isDisposable, mayAnswerResend, mayHaveLanded } from '../../providers/retry-safety.js';
import { parseAddress } from '../../support/address.js';
import { groupBy } from '../../support/values.js';
import { findChange } from '../../terraform/plan.js';
import { listChanged } from '../approval/rules/failed-update.js';
import { nameAttributes, toFinishFlag } from '../investigate/unfinished.js';
import type { Run } from '../run/run.js';

/** Advice on the creates and updates that were under way when the last attempt was cut short. */
export function describeCutShort(run: Run): string[] {
  const { history, approval } = run;
  const last = history.all('attempt-ended', 'cut-short').at(-1);
  if (last?.kind !== 'cut-short') return [];
  const plan = last.plan ?? approval.plan;
  const plannedAt = (address: string) => plan && findChange(plan, address);
  const unfinished = [...groupBy(last.progress, ({ address }) => address).values()]
    .flatMap((steps) => steps.slice(-1))
    // A failure that tf has examined has advice of its own.
    .filter(
      ({ address, stage }) =>
        stage !== 'finished' && !last.errors.some((error) => error === history.of(address).failure?.error),
    );
  const under = (operation: string) => unfinished.flatMap((step) => (step.operation === operation ? step.address : []));

  const mayBeMadeTwice = (address: string) => {
    const [planned, error] = [plannedAt(address), last.errors.find((one) => subjectOf(one) === address)];
    const wasRefused = error?.status && !mayHaveLanded(error) && !mayAnswerResend(error);
    return !wasRefused && !isDisposable(parseAddress(address).type) && !(planned && isMadeOnlyOnce(planned));
  };
  const creates = under('create').filter(mayBeMadeTwice).join(', ');
  const onCreates = `Before any new apply, check whether Azure has created ${creates}. Import or delete what exists, or that apply could create a duplicate.`;

  const updates = under('update').map((address) => {
    const planned = plannedAt(address);
    const attributes = planned ? listChanged(planned) : [];
    return { address, names: attributes.length ? nameAttributes(address, attributes) : [] };
  });
  const names = updates.flatMap((update) => update.names);
  const unknown = updates.flatMap((update) => (update.names.length ? [] : update.address)).join(', ');
  const onNames = `State may show an unfinished update as done, so a new apply would skip the update. To send it again, add ${toFinishFlag(run, names)} to that apply.`;
  const onUnknown = `State may show the unfinished update of ${unknown} as done. Give the next apply ${toFinishFlag(run, ['ADDRESS.ATTRIBUTE'])} for each attribute that the update was to change.`;
  return [...(creates ? [onCreates] : []), ...(names.length ? [onNames] : []), ...(unknown ? [onUnknown] : [])];
}
