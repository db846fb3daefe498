import type { Command } from '../support/shell.js';

/** Why an edit is left to a person, as a clause that can follow "because", and what to run in its place. */
export class CannotEdit extends Error {
  constructor(
    reason: string,
    readonly commands: Command[],
  ) {
    super(reason);
  }
}

export function cannotEdit(reason: string, ...commands: Command[]): never {
  throw new CannotEdit(reason, commands);
}
