import { isDeepStrictEqual } from 'node:util';
import { unique } from '../../../support/values.js';
import { actionOf, findChange, type ResourceChange } from '../../../terraform/plan.js';
import { type RuleInput, forEachChange, type PairedChange } from './rule.js';
import { hidesValue, isStampedTags } from './hidden-arguments.js';

/** Under `-auto-approve` the approved plan was only printed. So a retry must print the same values. */
export const samePrintedValues = forEachChange((pair, input) => {
  const printed = [pair.counterpart, findPrinted(pair, input)].flatMap((one) => Object.keys(one?.printedLines ?? {}));
  const names = unique(printed).filter((name) => comparePrinted(pair, name, input) === 'different');
  return names.length ? `would get a different ${names.join(', ')} than was approved` : undefined;
});

/** It is `unknown` if the two plans do not print this attribute in full, or print it from different starting points. */
export function comparePrinted(pair: PairedChange, name: string, input: RuleInput): 'same' | 'different' | 'unknown' {
  const { change, counterpart, resourceHistory } = pair;
  const now = findPrinted(pair, input);
  const action = actionOf(change);
  if (!counterpart?.printedLines || !now?.printedLines || actionOf(counterpart) !== action) return 'unknown';
  const [approved = [], lines = []] = [counterpart.printedLines[name], now.printedLines[name]];
  if (!hidesValue(approved) && isDeepStrictEqual(approved, lines)) return 'same';
  const hasOwnStart =
    action !== 'create' && (resourceHistory.failure ?? (resourceHistory.imported || resourceHistory.patched.length));
  if (hasOwnStart || isStampedTags(change, name, input.tracer) || action === 'delete') return 'unknown';
  if (!hidesValue(approved)) return 'different';
  const isGone = (line: string) => !hidesValue([line]) && /= ["\d]/.test(line) && !lines.includes(line);
  return action === 'create' && !hidesValue(lines) && approved.some(isGone) ? 'different' : 'unknown';
}

const findPrinted = ({ change }: PairedChange, { candidate }: RuleInput): ResourceChange | undefined =>
  change.deposed ? undefined : findChange(candidate.printedPlan ?? candidate.plan, change.address);
