import type { PlanContext } from '../../actions/plan-context.js';
import type { PlanRequest, SavedPlan } from '../../terraform/saved-plan.js';
import { isFinished } from '../run/history.js';
import type { Uses } from '../parts.js';

export type BenchParts = Uses<
  'settings' | 'directory' | 'ledger' | 'agenda' | 'person' | 'announcer' | 'views' | 'approval' | 'consent' | 'changes'
>;

/** The part of the engine that the hooks of an action may use. */
export function openPlanContext(uses: BenchParts): PlanContext {
  const { settings, directory, ledger, agenda, person, announcer, views, approval, consent, changes } = uses;

  async function isAccepted(request: PlanRequest): Promise<boolean> {
    for (const [{ inPlan }, tasks] of agenda.byKind('in-plan')) {
      if (inPlan?.accept && !(await inPlan.accept(tasks, workbench, request))) return false;
    }
    return true;
  }

  async function planWithRepairs(wanted: PlanRequest): Promise<SavedPlan> {
    const request = { ...wanted, imports: agenda.importBlocks };
    // Made first, since what the hooks record of the plan could otherwise ask for a second one.
    const trial = await views.tryPlan(request);
    if (!(await isAccepted(request))) return planWithRepairs(wanted);
    return views.requireSuccess(trial);
  }

  const workbench: PlanContext = {
    state: () => views.state(),
    azure: (address) => views.azure(address),
    isFinished: (address) => isFinished(ledger.of(address)),
    isPatched: (address, attribute) => ledger.of(address).patched.includes(attribute),
    isBuiltIn: (playbook) => !settings.ownPlaybooks.some(({ id }) => id === playbook),
    isTemporaryCopyFaithful: () => directory.isTemporaryCopyFaithful(),
    hasCreateProvisioner: (address) => directory.hasProvisioner(address, 'create'),
    approvedPlan: () => approval.saved?.plan,
    record: (events) => ledger.append(events),
    note: (text, details) => person.note(text, details),

    pending: () => agenda.tasks,
    add: (task) => agenda.add(task),
    finish: (tasks) => agenda.finish(tasks),
    async replace(tasks, repairs) {
      agenda.drop(tasks);
      announcer.announce(repairs);
      await consent.seek(repairs);
    },
    editState: (tasks, preview) => changes.editState(tasks, preview),

    tryPlan: (request) => views.tryPlan(request),
    plan: (request) => views.plan(request),
    planWithRepairs,
    importBlocks: () => agenda.importBlocks,
    currentPlan: () => views.currentPlan(),
    keepReplacements: (plan) => approval.keepReplacements(plan),
    check: (saved, role) => approval.check(saved, role),
    checkAt: (saved, addresses) => approval.checkAt(saved, addresses),
    goesBeyond: (part, whole) => approval.goesBeyond(part, whole),
  };
  return workbench;
}
