import { messageOf } from '../../support/errors.js';
import type { Run } from '../run/run.js';

/** Call when tf could not write a plan for review. A later job would take whatever is at that path for the plan. */
export function discardPlan({ planning, ui }: Run, file: string, why: string): void {
  try {
    if (planning.discardPlan(file)) ui.note(`Removed ${file}: ${why}.`);
  } catch (error) {
    ui.note(`Do not apply ${file}: ${why}. tf could not remove it: ${messageOf(error)}`);
  }
}
