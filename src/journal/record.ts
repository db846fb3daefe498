import { z } from 'zod';
import { type Action, ACTION_KINDS, isJournalled, isKnownAction, kindOf } from '../actions/index.js';

const text = z.string();
const optionalText = text.optional();
const address = text.nullable();

const schemas = ACTION_KINDS.filter(isJournalled).map(({ schema }) => schema) as unknown as [z.ZodObject];
const knownAction = z.discriminatedUnion('kind', schemas) as unknown as z.ZodType<Action>;
const isKnownChange = (action: { kind: string }) => isKnownAction(action) && isJournalled(kindOf(action));
const newerAction = z
  .looseObject({ kind: text.refine((kind) => !isKnownChange({ kind })) })
  .describe('An action of a kind that a newer tf added.');

const change = z.object({
  playbook: text,
  summary: text,
  action: z.union([knownAction, newerAction]).describe('All that is needed to undo the change, state backups aside.'),
  status: z
    .enum(['intended', 'done', 'undone', 'superseded'])
    .describe(
      'intended: recorded, but tf does not know whether the change was made. superseded: there was nothing left to undo.',
    ),
  wasNotMade: z.boolean().optional().describe('The change is superseded because tf knows that it was never made.'),
  at: text,
  identity: optionalText.describe('Who changed Azure.'),
  backup: optionalText.describe('The name of the state backup made just before.'),
  undo: z.array(text).describe('Commands that undo the change by hand.'),
  stays: optionalText.describe('What followed from the change, and is not undone with it.'),
  problem: optionalText.describe('Why the last try to undo it failed.'),
});

export const finding = z.object({
  playbook: text,
  title: text,
  address,
  addresses: z
    .array(text)
    .optional()
    .describe('When one cause affects several resources: all their addresses, `address` first.'),
  file: text.nullable(),
  line: z.number().nullable(),
  cause: text,
  evidence: z.array(text),
  ownership: z
    .object({
      owner: z.enum(['this-run', 'stopped-apply', 'other', 'unknown']),
      summary: text,
      maker: optionalText,
      isByThisIdentity: z.boolean().optional(),
      madeAt: optionalText,
      otherTags: z
        .array(text)
        .optional()
        .describe('The tags that Azure has and the configuration lacks, as name=value.'),
      lost: z.array(text).optional().describe('What an import cannot bring back.'),
    })
    .optional()
    .describe('For an object that Azure has and state lacks: whose it is.'),
  verdict: z.enum(['repair', 'refusal', 'warning']),
  steps: z.array(text).describe('What the repair does.'),
  commands: z.array(text).describe('The commands that make the repair by hand, or what to run after a refusal.'),
  undo: z.array(text),
  reason: optionalText.describe('Why it was refused, or what to know before you allow it.'),
  next: optionalText,
  stopsApply: z.boolean().optional().describe('For a warning: the apply will fail unless the cause is fixed first.'),
  lastingFix: text.describe(
    'The lasting fix for this configuration, set when the run ends. Empty when the code needs no change.',
  ),
  fix: z
    .object({
      file: text.nullable(),
      line: z.number().nullable(),
      hasPatch: z.boolean(),
      obstacle: optionalText.describe('Why the patch could not be written.'),
      commands: z.array(text).optional().describe('What to run once, in place of that patch.'),
      facts: z.record(text, z.unknown()).optional().describe('What `tf heal fix --from` needs.'),
    })
    .optional(),
  wouldChange: z.array(text).optional().describe('For an import: what terraform would then change on the object.'),
  isConditional: z
    .boolean()
    .optional()
    .describe('In a reviewed plan: the repair is allowed only after the apply has failed at its address.'),
});

const unchecked = z.array(z.object({ playbook: text, address, reason: text }));

/** What a reviewer is to see beside a plan. */
export const reviewPage = z.object({
  file: text.describe('The plan file that holds the list.'),
  isAgainstCopy: z.boolean().describe('The plan was made against a copy of state, so that only tf can apply it.'),
  repairs: z.array(finding),
  warnings: z.array(finding),
  unchecked,
});

const diagnosis = z.object({
  id: text,
  title: text,
  address,
  file: text.nullable(),
  line: z.number().nullable(),
  cause: text,
  next: text,
  commands: z.array(text),
});

const left = z.array(
  z.object({ address: text, behind: optionalText.describe('The skipped address that this one depends on.') }),
);

/** One run, as the journal keeps it and as `--heal-report` writes it. */
export const runRecord = z.object({
  schema: z.literal(1),
  id: text.regex(/^[\w-]+$/),
  version: text.describe('The version of tf.'),
  startedAt: text,
  endedAt: optionalText.describe('Absent while the run goes on, and after a crash.'),
  program: z
    .enum(['tf', 'tf-heal'])
    .optional()
    .describe('The name that starts tf on that machine. Absent from older records.'),
  command: z
    .array(text)
    .describe("Terraform's arguments, without the values of variables or the credentials in a URL."),
  limitedBy: z
    .array(text)
    .optional()
    .describe(
      'The flags that limit its work, also from `TF_CLI_ARGS` or its plan file. For `init`, a digest of its backend settings.',
    ),
  directory: text,
  unit: optionalText.describe(
    "The path from the repository's root to the Terragrunt unit, or to the root module. Outside a repository, the whole path.",
  ),
  workspace: text,
  backend: optionalText.describe('A digest of where the backend keeps state.'),
  lineage: optionalText.describe('The lineage of the state that was edited.'),
  serial: z
    .number()
    .optional()
    .describe('The serial of that state, as the run left it. An undo uses it to detect later writes.'),
  commit: text.nullable(),
  process: z.object({ host: text, pid: z.number() }),
  outcome: z.enum(['ok', 'healed', 'needs-approval', 'failed']),
  exitCode: z.number(),
  attempts: z.number(),
  errors: z.array(
    z.object({ address, code: text.nullable(), summary: text, file: text.nullable(), line: z.number().nullable() }),
  ),
  findings: z.array(finding),
  diagnoses: z
    .array(diagnosis)
    .optional()
    .describe('The diagnoses of the errors that were not healed. Absent from older records.'),
  unchecked,
  review: reviewPage.optional().describe('Present when the run listed repairs in a plan file, or found none to list.'),
  patch: z
    .object({ command: text.describe('Proves the patch, and prints it.'), unprovedDiff: optionalText })
    .optional(),
  changes: z.array(change),
  undo: optionalText.describe('The command that undoes the run.'),
  temporaryFiles: z.array(text).describe('Always empty. Only tf 0.1 put files in the working directory.'),
  partial: z
    .object({
      done: z.array(text).describe('The addresses that were healed, and stay so.'),
      left,
    })
    .optional()
    .describe('Present when the run stopped after it had healed something.'),
  stop: z
    .object({
      code: optionalText.describe('A stable name for the reason. Absent from records of tf 0.1.'),
      reason: text,
      details: z.array(text),
      left: left.optional().describe('The approved changes that are not made, once an apply has begun.'),
      next: text,
      commands: z.array(text),
      byHand: z
        .array(z.object({ commands: z.array(text), next: optionalText.describe('What to do after the commands.') }))
        .optional()
        .describe('The repairs that tf did not make, as commands, and what to run after a refusal.'),
    })
    .optional(),
  wasInterrupted: z.boolean().optional().describe('For a failure with no stop: a signal ended terraform.'),
  caution: z
    .object({ advice: text, details: z.array(text) })
    .optional()
    .describe('After a failure with no stop: what the next apply must not skip or repeat.'),
});

export type RunRecord = z.infer<typeof runRecord>;
export type RunOutcome = RunRecord['outcome'];
export type FindingRecord = z.infer<typeof finding>;
export type DiagnosisRecord = z.infer<typeof diagnosis>;
export type ReviewPage = z.infer<typeof reviewPage>;
export type RecordedChange = z.infer<typeof change>;
/** A change whose action this tf knows. */
export type Change = Omit<RecordedChange, 'action'> & { action: Action };

export const isKnown = (recorded: RecordedChange): recorded is Change => isKnownChange(recorded.action);
