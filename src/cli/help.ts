import { type CommandLine, HEALABLE } from '../terraform/command-line.js';

export const FLAGS = `
tf adds these flags to init, plan, apply, destroy, refresh and import:

  --heal=MODE              What tf may do after a failure: off, dry-run, safe,
                           ask, reviewed or auto. The default is ask at a
                           terminal, and otherwise safe.
  --heal-allow=ID[:ADDR]   Make this playbook's repairs without asking.
  --heal-deny=ID[:ADDR]    Never run this playbook.
  --heal-scopes=ID,...     Repair only resources under these Azure ids.
  --heal-finish=ADDR       Finish a change that an earlier apply left half done.
  --heal-budget=20m        Stop retrying this long after the first failure.
  --heal-deadline=TIME     Interrupt terraform this long after the start.
  --heal-attempts=N        Make at most N attempts, counting the first.
  --heal-preflight         Check the plan, and repair, before the apply.
  --heal-apply-identity=ID Check a plan against the permissions of this object
                           id, which will run the apply.
  --heal-plan-out=FILE     If tf stops for approval, save a plan of the rest.
  --heal-report=FILE       Write a JSON report.

Each flag is also a variable, such as TF_HEAL or TF_HEAL_ALLOW.
To allow, deny or finish in one Terragrunt unit only, end the value with @UNIT.
`;

const COMMANDS = `"tf heal --help" lists tf's own commands, such as check, explain, fix and undo.\n`;

/** After terraform's help, for a person only: a script that reads that help gets nothing more. */
export function addHelp({ args, subcommand }: CommandLine): void {
  const asksForHelp = args.length === 0 || args.some((word) => /^--?(?:h|help)$/.test(word));
  const isRelevant = subcommand === undefined || HEALABLE.some((name) => name === subcommand);
  if (asksForHelp && isRelevant && process.stdout.isTTY && !process.env.COMP_LINE)
    process.stdout.write(FLAGS + COMMANDS);
}
