import { createReadStream, existsSync, readFileSync, statSync } from 'node:fs';
import { listDiagnoses } from '../../../diagnoses/index.js';
import { listPlaybooks } from '../../../playbooks/index.js';
import { decodeText } from '../../errors/decode.js';
import { describeError } from '../../errors/diagnostic.js';
import { shortenLines } from '../../errors/long-lines.js';
import { readLog } from '../../errors/read.js';
import { findVeto } from '../../errors/vetoes.js';
import { NEVER_MASKED } from '../../journal/new-record.js';
import { describeDiagnosed, matchDiagnoses } from '../../engine/investigate/match-diagnoses.js';
import { recognise } from '../../engine/investigate/recognise.js';
import { judgeCommands } from '../../engine/investigate/sure-commands.js';
import type { Settings } from '../../engine/ports/settings.js';
import { printDiagnoses } from '../../report/diagnoses.js';
import { abridge, Page } from '../../report/text.js';
import { codeOf, messageOf, UserError } from '../../support/errors.js';
import { copyEnvironment } from '../../support/environment.js';
import { Secrets } from '../../support/secrets.js';
import { quoteCommand } from '../../support/shell.js';
import { groupBy, unique } from '../../support/values.js';
import { findSetupInLog } from '../../terraform/setup.js';
import { type Context, printJson } from './context.js';

const LARGEST_LOG_MB = 256;
const MB = 1024 * 1024;
const FOLDED =
  'A command is left out, because a line of this log may end in the middle of a name. Give the log without wrapped lines.';

/** `name` is a saved log, or else an id or an error's text that the manual has a page for. */
export async function explain({ settings, problem }: Context, name = '-', { json = false }): Promise<number> {
  if (problem) new Page(process.stderr).heading(`The settings file is left out: ${problem}`, 'yellow');
  // A file of that name wins, be it a pipe. A folder does not, since a module may well be called `quota`.
  const exists = name === '-' || existsSync(name);
  if (!exists || (name !== '-' && statSync(name).isDirectory())) {
    const { findTopics, printTopics, suggestId } = await import('./topics.js');
    const topics = findTopics(settings, name);
    if (topics.length) return printTopics(topics, { json });
    const unknown = `cannot explain ${name}: there is no such file, stop code, playbook or diagnosis.`;
    if (!exists && /^[\w-]+$/.test(name))
      throw new UserError(`${unknown} The nearest id is ${suggestId(settings, name)}.`);
  }
  return explainLog(settings, await readText(name), { json });
}

function explainLog(settings: Settings, log: string, { json }: { json: boolean }): number {
  const diagnostics = readLog(log);
  const playbooks = listPlaybooks(settings.ownPlaybooks, settings.retryRules);
  const { findings, unexplained, faults } = recognise(diagnostics, playbooks);
  const errors = diagnostics.filter(({ kind }) => kind === 'error');
  const veto = findVeto(errors);
  // Beside unsaved state or a crash, any other repair would be bad advice.
  const answering = playbooks.filter(({ answersVetoes }) => veto && answersVetoes?.includes(veto.code));
  const advised = veto?.isStateUnsafe ? recognise(errors, answering).findings : findings;
  const diagnoses = listDiagnoses(settings.ownDiagnoses);
  const matched = matchDiagnoses(errors, diagnoses, unexplained, findSetupInLog(log));
  faults.push(...matched.faults);
  const isSure = judgeCommands(log, playbooks, diagnoses);
  if (![...advised, ...matched.diagnosed].every(({ commands = [] }) => commands.every(isSure))) faults.push(FOLDED);
  const secrets = new Secrets(copyEnvironment(process.env));
  const answer = secrets.maskAll(
    {
      schema: 1,
      errors: errors.map(describeError),
      findings: advised.map(({ playbook, address, cause, commands = [], lastingFix }) => {
        const { title, lastingFix: usualFix } = playbooks.find(({ id }) => id === playbook) ?? {};
        return {
          playbook,
          address,
          title,
          cause,
          commands: commands.filter(isSure).map((command) => quoteCommand(command)),
          lastingFix: lastingFix ?? usualFix,
        };
      }),
      diagnoses: matched.diagnosed.map((found) =>
        describeDiagnosed({ ...found, commands: found.commands?.filter(isSure) }, (command) =>
          quoteCommand(secrets.maskAll(command)),
        ),
      ),
      unexplained: unexplained.map(describeError),
      veto: veto && { reason: veto.reason, next: veto.next },
    },
    NEVER_MASKED,
  );
  for (const fault of faults) new Page(process.stderr).heading(fault, 'yellow');
  if (json) {
    printJson(answer);
    return 0;
  }

  const page = new Page(process.stdout);
  for (const [playbook, group] of groupBy(answer.findings, (finding) => finding.playbook)) {
    page.heading(group[0]?.title ?? '', 'cyan', playbook);
    page.field('Where', unique(group.map(({ address }) => address ?? undefined)));
    page.field('Cause', unique(group.map(({ cause }) => cause)));
    page.commands('By hand', unique(group.flatMap(({ commands }) => commands)));
    page.field('Prevention', unique(group.map(({ lastingFix }) => lastingFix)));
    page.blank();
  }
  printDiagnoses(page, answer.diagnoses);
  if (answer.diagnoses.length) page.blank();
  const undiagnosed = answer.unexplained.filter((_, index) => !matched.known.has(unexplained[index]));
  if (answer.veto) page.heading(`${answer.veto.reason} ${answer.veto.next}`, 'red');
  if (undiagnosed.length && !answer.veto) {
    page.heading('No playbook knows these errors', 'yellow');
    page.items(
      abridge(
        undiagnosed.map(({ address, summary }) => `${address ? `${address}: ` : ''}${summary.slice(0, 300)}`),
        20,
      ),
    );
  }
  if (answer.findings.length)
    page.heading('This is from the text alone. A run under tf checks state and Azure before it repairs.');
  else if (answer.diagnoses.length) page.heading('This is from the text alone. A run under tf asks Azure too.');
  else if (errors.length === 0) page.heading('This log holds no terraform error.');
  return 0;
}

async function readText(file: string): Promise<string> {
  if (file === '-' && process.stdin.isTTY) process.stderr.write('Paste the log, then press Ctrl-D.\n');
  try {
    return shortenLines(decodeText(await readBytes(file)));
  } catch (error) {
    const known: Record<string, string> = {
      ENOENT: 'there is no such file',
      EISDIR: 'it is a directory',
      EACCES: 'permission is denied',
    };
    throw new UserError(
      `cannot read ${file === '-' ? 'stdin' : file}: ${known[codeOf(error) ?? ''] ?? messageOf(error)}.`,
    );
  }
}

async function readBytes(file: string): Promise<Buffer> {
  const tooLarge = new Error(`it is over the limit of ${LARGEST_LOG_MB} MB. Give its end, where the errors are`);
  const stats = file === '-' ? undefined : statSync(file);
  if (stats && stats.size > LARGEST_LOG_MB * MB) throw tooLarge;
  if (stats?.isFile()) return readFileSync(file);
  // The system gives this memory only as it is written. Joining the chunks at the end would hold the log twice.
  const bytes = Buffer.allocUnsafeSlow(LARGEST_LOG_MB * MB);
  let size = 0;
  for await (const chunk of (stats ? createReadStream(file) : process.stdin) as AsyncIterable<Buffer>) {
    if (size + chunk.length > bytes.length) throw tooLarge;
    size += chunk.copy(bytes, size);
  }
  return bytes.subarray(0, size);
}
