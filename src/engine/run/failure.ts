import type { Plan } from '../../terraform/plan.js';
import type { Result } from '../../terraform/result.js';

/** Thrown when terraform fails. It ends the attempt, and the loop then chooses repairs for its errors. */
export class Failure extends Error {
  constructor(
    readonly result: Result,
    /** Undefined if one of tf's own plans failed. It has no `plan` if the user's own command failed. */
    readonly apply?: { plan?: Plan; isTargeted?: boolean },
  ) {
    super('terraform failed');
  }
}
