import { kindOf } from '../../../actions/index.js';
import type { Task } from '../../../actions/plan-context.js';
import { Stop } from '../../../support/stop.js';
import type { SavedPlan } from '../../../terraform/saved-plan.js';
import type { State } from '../../../terraform/state.js';
import { stateChanged } from '../../approval/violations.js';
import type { WritePorts } from '../../ports/ports.js';
import type { Run } from '../../run/run.js';
import { groupRepeats, journalFirst } from './journal-first.js';

export async function editState(run: Run, ports: WritePorts, wanted: readonly Task[], preview?: SavedPlan) {
  if (wanted.length === 0) return;
  const { repairQueue, cache, states, history, journal } = run;
  const tasks = groupRepeats(wanted).map(([first]) => first);
  const actions = tasks.map(({ action }) => action);
  const before = await cache.state();
  const draft = before.toDraft();
  const events = actions.flatMap((action) => kindOf(action).inState?.edit(action, draft, preview?.archive.state) ?? []);
  // The repair was chosen from the cached state, and a prompt or a wait can have taken minutes since.
  if (!before.isSameVersion(await states.pullState())) throw stateChanged('Run the command again.');

  const changes = await journalFirst(run, tasks, preview?.plan);
  repairQueue.finish(wanted);
  cache.invalidate('state-write');
  // A kind's own command, such as `state rm`, can replace the push only if all the actions are of that kind.
  const [kind, ...otherKinds] = new Set(actions.map(kindOf));
  const ownWrite = otherKinds.length ? undefined : kind?.inState?.write?.(actions, ports.terraform);
  await (ownWrite ?? ports.terraform.pushState(draft));
  history.record(events);
  journal.confirm(changes);
  const after = await cache.state();
  if (haveSameInstances(after, draft)) return journal.noteState(after);
  const reason = 'State does not hold what tf expected after its edit.';
  throw new Stop({ code: 'state-changed', reason, next: 'Check the state, then run the command again.' });
}

const haveSameInstances = (one: State, other: State): boolean =>
  one.instances.length === other.instances.length && one.instances.every(({ address }) => other.get(address));
