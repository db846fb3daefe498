import type { Plan } from '../../terraform/plan.js';
import type { Result } from '../../terraform/result.js';
import { eventsOfFailure, eventsOfOrder, eventsOfSuccess } from './apply-events.js';
import type { Uses } from '../parts.js';

/** Writes down what terraform did. */
export class Recorder {
  constructor(
    private readonly uses: Uses<'invocation' | 'playbooks' | 'directory' | 'notes' | 'ledger' | 'views' | 'approval'>,
  ) {}

  /** Call as soon as a command ends, since tf may be killed at any moment. */
  noteEnd({ hasSucceeded, errors }: Result): void {
    const { playbooks, notes, ledger } = this.uses;
    ledger.append([{ kind: 'state-written' }]);
    if (hasSucceeded) return;
    const added = errors.flatMap((error) => {
      const id = playbooks.map((playbook) => playbook.note?.(error)).find(Boolean);
      return id && error.address ? { address: error.address, id } : [];
    });
    notes.add(added);
  }

  /** Without `applied`, it was the user's own command, which printed its plan or was given a file. */
  async recordApply(result: Result, applied?: Plan, { isStage = false } = {}): Promise<void> {
    const { ledger, invocation, approval, views } = this.uses;
    const { transcript, exitCode } = result;
    const given = applied ?? (approval.kind === 'saved' ? approval.saved?.plan : undefined);
    const plan = given ?? transcript.printedPlan;
    if (!plan && transcript.progress.length === 0) return;
    if (!given) await approval.acceptPrintedPlan(transcript.printedPlan);

    const isConcise = Boolean(invocation.isOn('concise')) && transcript.progress.length === 0;
    const events =
      exitCode === 0
        ? eventsOfSuccess(plan, transcript)
        : eventsOfFailure({
            plan,
            transcript,
            showsAllProgress: transcript.isComplete && !isConcise,
            errors: result.errors,
            stateAfter: await views.state(),
          });
    ledger.append(events);
    const hasBegun = exitCode === 0 || events.some(({ kind }) => kind === 'began' || kind === 'failed');
    if (hasBegun && !isStage) ledger.append([{ kind: 'refreshed-all' }]);
  }

  /** Without progress lines, the order of the apply tells what neither state nor the errors do. */
  async inferFromOrder(): Promise<void> {
    const { ledger, approval, views, directory } = this.uses;
    if (!approval.plan || ledger.where(({ isUnsure }) => isUnsure).length === 0) return;
    const configured = approval.saved?.plan ?? (await views.currentPlan());
    if (configured) ledger.append(eventsOfOrder(ledger, approval.plan, directory.dependenciesOf(configured)));
  }
}
