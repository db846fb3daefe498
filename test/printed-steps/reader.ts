// Reads what tf printed, as a person would. It knows nothing of the scenario, and shares no code with `src/`.
import { split } from 'shlex';

const FIELD = /^ {4}(.{11})(\S.*)$/;
const FLAGS = String.raw`((?: ?(?:'[^']*'|-\S*[^\s.]))+)`;
const CONDITIONS = '(?:the run that holds the lock is dead|the resource is yours|these resources are yours| and )+';
const REVIEWED = 'plan again, have that plan reviewed, and apply it';

/**
 * Each form of sentence under "Next", and what it adds to the two ways. A way has `commands` to paste, and may then
 * have the pipeline run `again`: from the command that stopped, or with `isNewPlan` from its plan.
 */
const FORMS = Object.entries({
  [`(run again|plan again and apply) with ${FLAGS}\\.`]: ({ next }, text, again, flags) => {
    next.again = { isNewPlan: /^plan/i.test(again), flags: split(flags) };
  },
  [`if ${CONDITIONS}, (this finishes the apply[^:]*|make a new plan, and apply it once it is reviewed):`]: (
    { next },
    text,
    how,
  ) => {
    Object.assign(next, { commands: text.commands, usesPlanFile: how.startsWith('this') });
  },
  'Run again without (--heal=dry-run)\\.': ({ next }, text, without) => (next.again = { without }),
  'Run the command again\\.': ({ next }) => (next.again = {}),
  [`${REVIEWED}\\.`]: ({ next }) => (next.again = { isNewPlan: true }),
  'With --heal-plan-out=FILE, tf saves that plan for you\\.': () => {},
  'The apply had begun, so make a new plan first\\.': ({ next }) => (next.again.isNewPlan = true),
  [`Give the new plan ${FLAGS}, or it may leave out that replacement\\.`]: ({ next }, text, flags) => {
    next.again.planFlags = split(flags);
  },
  'Stop any queued run, and then make the repair by hand\\.': ({ next }, text) => (next.commands = text.commands),
  'Review the follow-up plan that tf saved, and apply it:': ({ next }, text) => {
    Object.assign(next, { commands: text.commands, keeps: [split(text.commands[0]).at(-1)] });
  },
  'Review and apply the first step, then plan the rest\\.': (ways, text) => {
    Object.assign(ways.next, { commands: text.commands, endsInPlan: true });
    ways.byHand = { commands: text.byHand };
  },
}).map(([form, follow]) => [new RegExp(`^${form} ?`, 'i'), follow]);

/** The ways on that the text offers, `next`, `byHand` and `another`. It throws on a sentence that it does not know. */
export function readWays(output) {
  const stop = output.slice(Math.max(0, output.lastIndexOf('\ntf: Stopped.')));
  const fields = readFields(stop);
  const hand = readFields(/\ntf: By hand\n(.+\n)+(?=\ntf: Stopped)/.exec(output)?.[0] ?? '');
  const [sentences, ...commands] = fields.Next ?? [];
  const text = { commands, byHand: hand.Run };
  const ways = sentences ? readSentences(sentences, text) : { byHand: { commands: fields['By hand'] } };
  if (hand.Then) {
    const { again } = readSentences(hand.Then[0], text).next;
    ways.byHand = { commands: hand.Run, again: { ...again, without: ways.next.again?.without } };
  }
  const [, another] = /^ {4}.{11}Another way: (.*)/m.exec(stop) ?? [];
  if (another) ways.another = readSentences(another, text).next;
  const followed = Object.values(ways).flatMap((way) => way.commands ?? []);
  const idle = [...commands, ...(text.byHand ?? [])].find((command) => !followed.includes(command));
  if (idle) throw new Error(`No sentence says when to run this, or what comes after it: ${idle}`);

  const keeps = stop.match(/\S+(?=\. Have the pipeline keep it)/g) ?? [];
  const takesVariables = readNeeds(fields.Needs ?? hand.Needs);
  for (const way of Object.values(ways))
    Object.assign(way, { takesVariables, keeps: [...keeps, ...(way.keeps ?? [])] });
  return ways;
}

function readSentences(sentences, text) {
  const ways = { next: {} };
  for (let rest = sentences; rest;) {
    const [pattern, follow] = FORMS.find(([form]) => form.test(rest)) ?? [];
    if (!pattern) throw new Error(`No known form of sentence begins: ${rest}`);
    const [whole, ...parts] = pattern.exec(rest);
    follow(ways, text, ...parts);
    rest = rest.slice(whole.length);
  }
  return ways;
}

/** The lines under each label. */
function readFields(text) {
  const fields = {};
  let lines = [];
  for (const [, label, line] of text.split('\n').map((one) => FIELD.exec(one) ?? [])) {
    if (label?.trim()) lines = fields[label.trim()] = [];
    if (line) lines.push(line);
  }
  return fields;
}

/** The name of the shell variable that is to hold the flags of the plan's variables. */
function readNeeds([sentence] = []) {
  const name = /^Before you run this, set (\w+) to the -var and -var-file flags that made the plan\.$/.exec(
    sentence,
  )?.[1];
  if (sentence && !name) throw new Error(`No known form of sentence begins: ${sentence}`);
  return name;
}
