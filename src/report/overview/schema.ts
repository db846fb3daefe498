import { z } from 'zod';
import { STANDINGS } from './brief.js';

const text = z.string();
const repairs = z.array(z.object({ playbook: text, addresses: z.array(text) }));

const unitRow = z.object({
  unit: text,
  workspace: text,
  backend: text.optional().describe('A digest of where the backend keeps state. It tells apart two rows of one name.'),
  outcome: z.enum(STANDINGS),
  command: text.describe('Such as plan or apply.'),
  run: text.optional().describe("The id of the run that this row shows. Absent if only Terragrunt's report names it."),
  playbooks: z.array(text).describe('The playbooks and diagnoses of all its runs.'),
  repaired: repairs.describe('What its runs repaired.'),
  toReview: repairs.describe('What a plan lists, and no apply has made yet.'),
  earlierFailures: z.number().describe('How many of its runs stopped, and have been run again since.'),
  stopCode: text.optional(),
  why: z.array(text).describe('Why the unit needs attention.'),
  next: z.array(z.object({ text, commands: z.array(text) })).describe('The steps to take, in order.'),
});

const playbookCount = z.object({ id: text, runs: z.number(), units: z.number() });

export const overview = z.object({
  units: z.array(unitRow).describe('One for each unit, workspace and backend. Worst first.'),
  playbooks: z.array(playbookCount).describe('Playbooks and diagnoses, counted over all the runs.'),
  unreadable: z.array(text).describe('Why each other JSON file could not be read.'),
  mayLackUnits: z.boolean().describe('A Terragrunt unit stopped, and no report says which units were then skipped.'),
});

export type Overview = z.infer<typeof overview>;
export type UnitRow = z.infer<typeof unitRow>;
export type PlaybookCount = z.infer<typeof playbookCount>;
