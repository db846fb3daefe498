import { createInterface } from 'node:readline/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Prompter } from '../engine/ports/ui-events.js';
import { printDetails, printProposals } from './proposals.js';
import type { Terminal } from './terminal.js';
import { inert } from './text.js';

const output = process.stderr;
/** The details of more repairs than this would scroll the question away, so they are shown one at a time. */
const MOST_DETAILED = 2;

/** Every answer is typed and confirmed with Enter, and anything but a yes is a no. */
export function createPrompter(terminal: Terminal): Prompter {
  const { page } = terminal;
  const begin = () => {
    terminal.release();
    page.blank();
    return discardTypeAhead();
  };
  const open = async () => (await Promise.all([import('@clack/prompts'), begin()]))[0];
  // The choices stay together, with room for the answer. The line editor is given only the last line.
  const ask = (question: string, choices: string, signal: AbortSignal) => {
    const lines = page.wrap(question);
    const isBeside = page.wrap(`${lines.at(-1)} ${choices} yes`).length === 1;
    const prompt = isBeside ? `${lines.pop()} ${choices}` : choices;
    for (const line of lines) output.write(`${page.paint('bold', line)}\n`);
    return readAnswer(`${page.paint('bold', prompt)} `, signal);
  };
  const pick = async (message: string, labels: string[], signal: AbortSignal) => {
    const { select, isCancel } = await open();
    const options = labels.map((label, value) => ({ value, label: inert(label) }));
    const chosen = await select({ message, options, output, signal });
    return isCancel(chosen) ? undefined : chosen;
  };
  const isYes = (answer: string) => answer === 'y' || answer === 'yes';

  return {
    async confirm(question, signal) {
      await begin();
      const answer = await ask(question, '[y/N]', signal);
      return answer === undefined ? undefined : isYes(answer);
    },

    async approveRepairs(repairs, { actors, question, canChoose, signal }) {
      terminal.release(repairs);
      printProposals(page, repairs, actors);
      const choices = `[y/N${canChoose ? ', or c to choose' : ''}] (d for details)`;
      const labels = repairs.map(({ address, title }) => address ?? title);
      let answer: string | undefined;
      for (;;) {
        await begin();
        answer = await ask(question, choices, signal);
        if (answer !== 'd' && answer !== 'details') break;
        const index =
          repairs.length > MOST_DETAILED ? await pick('Show the details of which repair?', labels, signal) : -1;
        if (index === undefined) return undefined;
        printDetails(page, index < 0 ? repairs : repairs.slice(index, index + 1), actors);
      }
      if (answer === undefined) return undefined;
      if (!canChoose || !['c', 'choose'].includes(answer)) return isYes(answer) ? [...repairs.keys()] : [];

      const { multiselect, isCancel } = await open();
      const options = labels.map((label, value) => ({ value, label: inert(label) }));
      const chosen = await multiselect({
        message: 'Which repairs? Press Space to select, and Enter to confirm.',
        options,
        required: false,
        output,
        signal,
      });
      return isCancel(chosen) ? undefined : chosen;
    },

    async choose(question, labels, signal) {
      const chosen = await pick(question, ['None of these', ...labels], signal);
      return chosen === undefined ? undefined : chosen - 1;
    },
  };
}

/** Undefined on Ctrl-C, Ctrl-D or a signal. */
async function readAnswer(prompt: string, signal: AbortSignal): Promise<string | undefined> {
  const reader = createInterface({ input: process.stdin, output });
  const closed = new Promise<undefined>((resolve) => reader.once('close', () => resolve(undefined)));
  const answer = await Promise.race([reader.question(prompt, { signal }).catch(() => undefined), closed]);
  reader.close();
  if (answer === undefined) output.write('\n');
  return answer?.trim().toLowerCase();
}

/** A `yes` typed ahead for terraform, minutes ago, must not answer a question that nobody has read. */
async function discardTypeAhead(): Promise<void> {
  const { stdin } = process;
  const discard = () => undefined;
  stdin.setRawMode(true).on('data', discard).resume();
  await sleep(50);
  stdin.off('data', discard).pause().setRawMode(false);
}
