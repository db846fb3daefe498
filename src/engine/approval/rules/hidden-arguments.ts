import { isRecord } from '../../../support/json.js';
import { unique } from '../../../support/values.js';
import { actionOf, type ResourceChange, holdsMark } from '../../../terraform/plan.js';
import type { RuleInput } from './rule.js';
import { afterOf, partOf } from './values.js';

export const PROVISIONING = ['provisioner', 'connection'];
const WRITE_ONLY = /_wo$|^sensitive_body$/;

/**
 * The arguments that a change takes and that no plan holds: write-only ones, and those of the provisioners that it
 * runs.
 */
export const listUnplannedArguments = (change: ResourceChange, tracer: RuleInput['tracer']): string[] => [
  ...tracer.argumentsOf(change.address).filter((name) => WRITE_ONLY.test(name)),
  ...(actionOf(change) === 'update' ? [] : PROVISIONING),
];

/** The arguments whose values a plan does hold. */
export const listPlannedArguments = ({ address, change }: ResourceChange, tracer: RuleInput['tracer']): string[] =>
  unique([
    ...tracer.argumentsOf(address),
    ...Object.keys(isRecord(change.after_unknown) ? change.after_unknown : {}),
  ]).filter((name) => !PROVISIONING.includes(name) && !WRITE_ONLY.test(name));

/** Whether a part of this attribute's value is known only after apply. True too where a printed plan does not tell. */
export function mayBeUnknown({ change, printedLines }: ResourceChange, name: string): boolean {
  if (change.after) return holdsMark(partOf(afterOf(change), name).unknown);
  return !printedLines || hidesValue(printedLines[name] ?? []);
}

/** Whether these tags hold `plantimestamp()`. They differ in each plan, which does no harm, so they are not compared. */
export const isStampedTags = ({ address }: ResourceChange, name: string, tracer: RuleInput['tracer']): boolean =>
  name === 'tags' && tracer.callsBehind(address, name).some((call) => call.name === 'plantimestamp');

/** Whether the printed lines of an attribute leave out a part of its value. */
export const hidesValue = (lines: readonly string[]): boolean =>
  lines.some((line) => /\(known after apply\)|\(sensitive|\(write-only|block is \(or was\) sensitive/.test(line));
