import { Command, CommanderError } from 'commander';
import { messageOf, UserError } from '../../support/errors.js';
import { VERSION } from '../../support/version.js';
import { awaitsValue, type CommandLine } from '../../terraform/command-line.js';
import { FLAGS } from '../help.js';
import type { Given } from '../settings/flags.js';
import { resolveSettings } from '../settings/resolve.js';
import type { Context } from './context.js';
import type { HistoryOptions } from './history.js';

type Json = { json?: boolean };

const addToList = (text: string, earlier: string[] = []) => [...earlier, ...text.split(',').map((one) => one.trim())];

/** tf's own commands. Each loads only what it needs. Resolves with the exit code. */
export async function runHealCommand(line: CommandLine, given: Given): Promise<number> {
  let exitCode = 0;
  const run = async (
    command: (context: Context) => Promise<number> | number,
    files: 'needed' | 'wanted' | 'unused' = 'needed',
  ) => {
    const withoutFiles = (problem?: string) =>
      resolveSettings(given, line.directory, { isHealing: false }).then((settings) => ({ settings, problem }));
    const loaded =
      files === 'unused' ? withoutFiles() : resolveSettings(given, line.directory).then((settings) => ({ settings }));
    // A mistake in the file must not lock out the commands that people turn to when something is wrong.
    exitCode = await command({
      line,
      ...(await (files === 'wanted' ? loaded.catch((error) => withoutFiles(messageOf(error))) : loaded)),
    });
  };
  // `tf heal explain big.log | head` is no error.
  process.stdout.on('error', () => undefined);
  const program = new Command('tf heal')
    .description("tf's own commands. tf passes every other command to terraform.")
    .addHelpText('after', FLAGS)
    .exitOverride();
  const json = ['--json', 'print JSON'] as const;

  program
    .command('explain')
    .description('explain a stop code, a playbook, a diagnosis, or the errors in a saved log')
    .argument('[id-or-file]', 'an id such as not-permitted, or a log file; without one, the log is read from stdin')
    .option(...json)
    .action((name: string | undefined, options: Json) =>
      run(async (context) => (await import('./explain.js')).explain(context, name, options), 'wanted'),
    );
  program
    .command('check')
    .description('find what would fail in a plan, before the apply; exits 2 if it finds something')
    .argument('[plan...]', "a saved plan, or terraform's plan flags")
    .option(...json)
    .allowUnknownOption()
    .action((args: string[], options: Json) =>
      run(async (context) => (await import('./check.js')).check(context, args, options)),
    );
  program
    .command('fix')
    .description('print a patch to your code that keeps a failure from coming back; exits 2 if there is one')
    .argument('[plan...]', "a saved plan, or terraform's plan flags")
    .option('--from <run>', 'also fix the failures of an earlier run: its id, or its report file')
    .option('--write', 'apply the patch to your files')
    .option(...json)
    .allowUnknownOption()
    .action((args: string[], options: Json & { from?: string; write?: boolean }) =>
      run(async (context) => (await import('./fix.js')).fix(context, args, options)),
    );
  program
    .command('playbooks')
    .description('list the failures that tf can repair')
    .option(...json)
    .action((options: Json) =>
      run(async (context) => (await import('./playbooks.js')).showPlaybooks(context, options)),
    );
  program
    .command('history')
    .description('list earlier runs, show one run, or sum up a directory of reports')
    .argument('[run]', 'a run id, a report file or a directory of reports; with --markdown, also a reviewed plan file')
    .option(...json)
    .option('--markdown', 'print Markdown, such as for a comment on a pull request')
    .option('--outcome <outcomes>', 'only these outcomes, such as failed,needs-approval', addToList)
    .option('--playbook <ids>', 'only where one of these playbooks or diagnoses came up', addToList)
    .action((name: string | undefined, options: HistoryOptions) =>
      run(async () => (await import('./history.js')).showHistory(name, options), 'unused'),
    );
  program
    .command('undo')
    .description('undo the changes that tf itself made in a run')
    .argument('[run]', 'a run id or a report file; by default the latest run here that changed something')
    .option('--dry-run', 'only say what would be undone')
    .option('--yes', 'do not ask; needed where there is no terminal')
    .allowUnknownOption()
    .allowExcessArguments()
    .action((_, options: { dryRun?: boolean; yes?: boolean }, { args }: Command) =>
      run(async (context) => (await import('./undo.js')).undo(context, args, options), 'unused'),
    );
  program
    .command('push-state')
    .description("save errored.tfstate to the backend, and move the file to tf's backups")
    .option(
      '--lock-id <id>',
      'the state lock that the failed run left: tf saves the state, and then releases this lock',
    )
    .option('--over <version>', 'overwrite this version of state without asking; tf prints the value to give')
    .allowUnknownOption()
    .allowExcessArguments()
    .action((options: { lockId?: string; over?: string }, { args }: Command) =>
      run(async (context) => (await import('./push-state.js')).pushState(context, args, options), 'unused'),
    );
  program
    .command('doctor')
    .description('check that tf finds terraform, reads its settings and can sign in to Azure')
    .action(() => run(async (context) => (await import('./doctor.js')).doctor(context), 'wanted'));
  program
    .command('version')
    .description("print tf's own version")
    .action(() => void process.stdout.write(`tf ${VERSION}\n`));

  try {
    await program.parseAsync(
      restoreWords(
        line.rest.map((word) => (word === '-help' ? '--help' : word)),
        program,
      ),
      { from: 'user' },
    );
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode;
    throw error;
  }
  return exitCode;
}

/** Terragrunt takes one dash off each flag, and puts all flags before the other words. Terraform's users write one dash too. */
function restoreWords(words: readonly string[], program: Command): string[] {
  const first = words.find((word, index) => !word.startsWith('-') && !awaitsValue(words[index - 1]));
  const command = program.commands.find((one) => one.name() === first);
  if (!command) return [...words];
  const at = words.indexOf(command.name());
  const restored = words.map((word, index) => {
    const option = command.options.find(({ long }) => long === `-${word.split('=')[0]}`);
    if (option?.required && !word.includes('=') && index < at - 1)
      throw new UserError(`Terragrunt separates ${option.long} from its value. Write ${option.long}=VALUE.`);
    return option ? `-${word}` : word;
  });
  return [command.name(), ...restored.toSpliced(at, 1)];
}
