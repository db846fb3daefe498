import { type Syntax, syntaxOf } from '../../hcl/parser.js';
import type { Edit } from '../../playbook-api/fix.js';
import type { Plan } from '../../terraform/plan.js';
import { cannotEdit } from '../cannot-edit.js';
import type { Draft } from '../draft.js';

/** Makes one kind of edit in the draft. It does nothing where the edit is there already, and throws where it cannot. */
export type Editor<Kind extends Edit['kind']> = (
  edit: Edit & { kind: Kind },
  draft: Draft,
  plan: Plan | undefined,
) => void;

export const nodeOf = (read: object): Syntax => syntaxOf(read) ?? cannotEdit('it is written in JSON');
