import { isDeepStrictEqual } from 'node:util';
import { unique } from '../../support/values.js';
import { actionOf, findChange, type ResourceChange } from '../../terraform/plan.js';
import { type Case, forEachStep, type Step } from './case.js';
import { hidesValue, isStampedTags } from './hidden-arguments.js';

/** Under `-auto-approve` the approved plan was only printed. So a retry must print the same values. */
export const samePrintedValues = forEachStep((step, of) => {
  const printed = [step.counterpart, findPrinted(step, of)].flatMap((one) => Object.keys(one?.printedLines ?? {}));
  const names = unique(printed).filter((name) => comparePrinted(step, name, of) === 'different');
  return names.length ? `would get another ${names.join(', ')} than was approved` : undefined;
});

/** `unknown` where the two plans do not show this attribute in full, or show it from different starting points. */
export function comparePrinted(step: Step, name: string, of: Case): 'same' | 'different' | 'unknown' {
  const { change, counterpart, past } = step;
  const now = findPrinted(step, of);
  const action = actionOf(change);
  if (!counterpart?.printedLines || !now?.printedLines || actionOf(counterpart) !== action) return 'unknown';
  const [approved = [], lines = []] = [counterpart.printedLines[name], now.printedLines[name]];
  if (!hidesValue(approved) && isDeepStrictEqual(approved, lines)) return 'same';
  const hasOwnStart = action !== 'create' && (past.failure ?? (past.imported || past.patched.length));
  if (hasOwnStart || isStampedTags(change, name, of.tracer) || action === 'delete') return 'unknown';
  if (!hidesValue(approved)) return 'different';
  const isGone = (line: string) => !hidesValue([line]) && /= ["\d]/.test(line) && !lines.includes(line);
  return action === 'create' && !hidesValue(lines) && approved.some(isGone) ? 'different' : 'unknown';
}

const findPrinted = ({ change }: Step, { candidate }: Case): ResourceChange | undefined =>
  change.deposed ? undefined : findChange(candidate.outline ?? candidate.plan, change.address);
