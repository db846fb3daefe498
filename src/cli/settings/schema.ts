import { z } from 'zod';
import { DURATION } from '../../support/duration.js';

const TIME = 'expected a time such as 90s, 20m or 1h30m';
const time = z.string(TIME).regex(DURATION, TIME);
const count = z.int('expected a whole number from 1').min(1, 'expected a whole number from 1');
const names = z.union(
  [z.string().min(1), z.array(z.string().min(1)).min(1)],
  'expected a name or a list of names; put a number in quotes',
);

export const PLAYBOOK_ID = /^[a-z][a-z\d]*(?:-[a-z\d]+)*$/;

export const retryRule = z.strictObject({
  name: z
    .string()
    .regex(PLAYBOOK_ID, 'expected lower-case words joined by dashes')
    .optional()
    .describe("The rule's id. Default: retry-N."),
  code: names.optional().describe('An Azure error code.'),
  pattern: z
    .string()
    .min(1)
    .optional()
    .describe('A regular expression. It is matched against each error, with wrapped lines joined.'),
  resource_type: names.optional().describe('Only errors of these resource types.'),
  wait: time
    .optional()
    .describe('The first pause. Each later pause doubles, up to eight times the first. Default 10s.'),
  attempts: count.optional().describe('The most attempts, counting the first. Default 3.'),
});

export const tuning = z
  .object({
    wait: time.optional().describe('The first pause.'),
    patience: time.optional().describe('The longest that the playbook waits, in all.'),
    attempts: count.optional().describe('The most attempts, counting the first.'),
  })
  .catchall(z.union([z.string(), z.number(), z.boolean()], 'expected a word, a number, true or false'));

export const settingsFile = z.strictObject({
  mode: z
    .enum(['off', 'dry-run', 'safe', 'ask'])
    .optional()
    .describe('The default mode. A settings file cannot set auto or reviewed.'),
  budget: time.optional().describe('No new attempt starts this long after the first failure.'),
  attempts: count.optional().describe('The most attempts in a run, counting the first.'),
  preflight: z.boolean('expected true or false').optional().describe('Check the plan, and repair, before each apply.'),
  apply_identity: z
    .guid('expected the object id of an identity')
    .optional()
    .describe('The object id of the identity that applies, for checks that another identity runs.'),
  deny: z
    .array(z.string(), 'expected a list of playbook ids')
    .optional()
    .describe('Playbooks and diagnoses that never run.'),
  scopes: z
    .array(
      z
        .string()
        .regex(
          /^\/(?:[Ss]ubscriptions\/[\da-fA-F-]{36}|providers\/[^/]+\/[^/]+\/[^/]+)(?:\/[^*]*)?$/i,
          'expected an Azure id such as /subscriptions/ID/resourceGroups/NAME',
        ),
      'expected a list of Azure ids',
    )
    .optional()
    .describe('Repairs may change only what is inside these Azure scopes.'),
  options: z
    .record(z.string(), tuning, 'expected options by playbook id')
    .optional()
    .describe('Options, by playbook id.'),
  retry: z
    .array(retryRule, 'expected a list of rules')
    .optional()
    .describe('Retry rules: errors after which tf waits and tries again, on any cloud.'),
  playbooks: z
    .array(z.string(), 'expected a list of paths')
    .optional()
    .describe("The team's own playbook modules, by their paths from this file."),
  diagnoses: z
    .array(z.string(), 'expected a list of paths')
    .optional()
    .describe("The team's own diagnosis modules, by their paths from this file."),
});

export type SettingsFile = z.infer<typeof settingsFile>;
export type RetryRule = z.infer<typeof retryRule>;
