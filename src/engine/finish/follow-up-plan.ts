import { kindOf, riskOf } from '../../actions/index.js';
import { Journal } from '../../journal/journal.js';
import type { StopDetails } from '../../support/stop.js';
import type { Plan } from '../../terraform/plan.js';
import { assemble, type Engine } from '../run/run.js';
import type { Done, Stopped } from '../run/failure.js';
import { listLostUpdates } from '../approval/rules/failed-update.js';
import { isFinished } from '../run/history.js';
import type { Ports } from '../ports/ports.js';
import { finishesChange, nameUnfinished } from '../investigate/unfinished.js';
import { discardPlan } from '../review/discard.js';

/**
 * After a stop for approval, and once all is put back: keeps a plan of what is left, with its repairs listed.
 * A second engine makes it, since it starts from state as it is and is bound by no approval.
 */
export async function keepForSecondGate(
  first: Engine,
  why: StopDetails,
  run: (engine: Engine) => Promise<Done | Stopped>,
): Promise<StopDetails> {
  const { settings, invocation, views, journal, secrets, cancellation, forReview } = first;
  const file = settings.planOut;
  if (!file || !why.needsApproval || !invocation.applies || forReview) return why;
  if (why.hasHiddenHarm) {
    discardPlan(first, file, 'a plan of what is left would do harm that it does not show');
    return { ...why, needsApproval: false };
  }
  if (why.hasKeptPlan) return why;
  const discard = () => discardPlan(first, file, 'it is not a plan of what is left now');
  if (cancellation.cause || !(await views.canPlan())) {
    discard();
    return why;
  }

  const record = { ...structuredClone(journal.record), findings: [], errors: [], changes: [] };
  const end = await run(
    assemble({
      ...toPorts(first),
      journal: new Journal(record, journal.store, secrets),
      forReview: { file, after: handOn(first) },
    }),
  );
  if (end.kind === 'stopped' || !record.review) {
    discard();
    const { reason = 'Terraform could not make it.', details = [] } = end.kind === 'stopped' ? end.why : {};
    return { ...why, next: [why.next, 'The plan could not be kept:', reason, details.join(', ')].join(' ').trim() };
  }
  journal.record.review = record.review;
  const commands = [...(why.commands ?? []), ['tf', 'show', file], ['tf', 'apply', '--heal=reviewed', file]];
  const details = [...(why.details ?? []), ...(why.code === 'not-permitted' ? [`Another way: ${why.next}`] : [])];
  return { ...why, details, next: 'Review the plan that tf has kept of what is left, and apply it:', commands };
}

function toPorts(first: Engine): Ports {
  const { azure, listener } = first;
  return {
    ...first,
    // The first engine has used the versions from 0 up.
    azure: {
      find: (address) => azure.find(address),
      subscription: (address) => azure.subscription(address),
      reader: (address, version) => azure.reader(address, -1 - version),
    },
    listener: (event) => event.type !== 'findings' && listener(event),
    prompter: undefined,
  };
}

function handOn({ ledger, views, approval }: Engine): NonNullable<Ports['forReview']>['after'] {
  const { approved, replacements } = views.basis;
  const isOpen = (address: string | null) =>
    address === null || ledger.of(address).failure || !isFinished(ledger.of(address));
  const proposed = ledger
    .all('proposed')
    .map(({ repair }) => repair)
    .filter(({ finding, actions }) => isOpen(finding.address) && riskOf(actions) !== 'none');
  const finishing = proposed.filter((repair) => finishesChange(repair, ledger));
  // An edit ahead of the plan rests on what this run saw. If it is still due, the next plan fails and shows that afresh.
  const repairs = proposed.filter(
    (repair) => !finishing.includes(repair) && repair.actions.every((action) => kindOf(action).phase !== 'before-plan'),
  );
  return {
    basis: { approved, replacements },
    repairs,
    unfinished: new Map(finishing.map((one) => [one, nameUnfinished({ ledger, approval }, one.finding.address ?? '')])),
    listLostUpdates: (plan: Plan) => listLostUpdates(plan, approval.plan, ledger).map(({ address }) => address),
  };
}
