import { INTERRUPT } from '../../errors/vetoes.js';
import { NEVER_MASKED } from '../../journal/new-record.js';
import { Stop } from '../../support/stop.js';
import type { Actor, UiEvent, RepairProposal } from '../ports/ui-events.js';
import type { Uses } from '../parts.js';

/** Tells and asks, with secrets masked. */
export class Person {
  constructor(private readonly uses: Uses<'invocation' | 'listener' | 'prompter' | 'secrets' | 'cancellation'>) {}

  /** Enough for the question that terraform itself would ask. */
  get isAtTerminal(): boolean {
    return this.uses.prompter !== undefined;
  }

  /** Terragrunt keeps the terminal on stdin while it runs many units, and says so with `-input=false`. */
  get canBeAsked(): boolean {
    return this.isAtTerminal && this.uses.invocation.allowsInput;
  }

  mask<T>(value: T): T {
    return this.uses.secrets.maskAll(value, NEVER_MASKED);
  }

  tell(event: UiEvent): void {
    this.uses.listener(this.mask(event));
  }

  note(text: string, details?: string[]): void {
    this.tell({ type: 'note', text, details });
  }

  async confirm(question: string): Promise<boolean> {
    const { prompter, cancellation } = this.uses;
    return this.#requireAnswer(await prompter?.confirm(question, cancellation.signal));
  }

  /** The index of one of the labels, or -1 for none. */
  async choose(question: string, labels: string[]): Promise<number> {
    const { prompter, cancellation } = this.uses;
    return this.#requireAnswer(await prompter?.choose(question, this.mask(labels), cancellation.signal));
  }

  /** The indexes of the repairs that may go ahead. */
  async approveRepairs(repairs: RepairProposal[], actors: Actor[], question?: string): Promise<number[]> {
    const { prompter, cancellation } = this.uses;
    const options = { actors, question, signal: cancellation.signal };
    return this.#requireAnswer(await prompter?.approveRepairs(this.mask(repairs), options));
  }

  /** A prompt takes Ctrl-C as a key, so no signal tells of it. */
  #requireAnswer<T>(answer: T | undefined): T {
    this.uses.cancellation.throwIfCancelled();
    if (answer === undefined) throw new Stop(INTERRUPT);
    return answer;
  }
}
