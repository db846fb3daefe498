// Asks `tf heal check` about each apply that succeeded. See docs/contributing/audit.md.
import { createHash, randomUUID } from 'node:crypto';
import { cpSync, lstatSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';

const PROGRAM = /^(?:tf|tf\.cjs|tf-heal|terraform|tofu)$/;
const CONFIGURATION = /\.(?:tf|tofu|tfvars)(?:\.json)?$|^\.tf-heal\./;
const CHANGE = /\b(?:azurerm|azapi|azuread)_[^\n:]*: (?:Creating|Modifying|Destroying|Importing)\.\.\./g;
const ERROR = /\bError: /;
const NOT_FOR_A_PLAN = /^--?(?:heal|auto-approve|backup|json|input|lock)/;
// These differ between two beds, or two runs, that hold the same.
const INVENTED = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|localhost:\d+|\d{4}-\d\d-\d\dT[\d:.]+Z|\b\d{13}\b|-bed-\w+/g;
const TRACES = ['requests', 'mostInFlight', 'tokens', 'operations', 'history', 'sideEffects'];

/**
 * Notes a bed as it is before each apply. Once the test is over, it puts the bed back as it was before each apply that
 * succeeded, and runs the check there. So the test never meets the check. Each outcome is a file in `folder`.
 */
export class Audit {
  #applies = [];
  #keepers = [];
  #exemption;

  constructor(bed, folder, title) {
    Object.assign(this, { bed, folder, title });
  }

  /** For what lies outside the bed's folder and its Azure. `remember()` returns a function that puts it back. */
  keep(remember) {
    this.#keepers.push(remember);
  }

  /** For a test whose next applies succeed after a finding that is true. The summary lists it, with this reason. */
  exempt(reason) {
    this.#exemption = reason;
  }

  /** Call it just before a program starts. It may return a function that takes the program's pid and how it ended. */
  watch(program, args, { cwd = this.bed.directory, env }) {
    const words = [program, ...args];
    if (basename(program) === 'git' || !words.some((word) => /\b(?:apply|destroy)\b/.test(word))) return undefined;
    const line = words.slice(words.findIndex((word) => PROGRAM.test(basename(word))) + 1);
    const at = line.findIndex((word) => !word.startsWith('-'));
    const isDirect = line.length < words.length;
    if (isDirect && !['apply', 'destroy'].includes(line[at])) return undefined;

    const apply = { command: words.map((word) => word.replace(/^\/\S*\//, '')).join(' '), cwd };
    try {
      const configuration = this.#readFiles(({ name }) => CONFIGURATION.test(name));
      const states = this.#readFiles(({ name }) => name.endsWith('.tfstate'));
      if (![...configuration, ...states].some((text) => /azurerm|azapi|azuread/.test(text))) return undefined;
      if (this.#exemption) throw new Error(this.#exemption);
      if (!isDirect) throw new Error('a shell or another program started it');
      apply.env = { ...this.bed.env, ...env };
      if (apply.env[`TF_CLI_ARGS_${line[at]}`]) throw new Error('its flags are in the environment');
      apply.args = [...line.slice(0, at), 'heal', 'check', '--json', ...toPlanFlags(line[at], line.slice(at + 1))];
      apply.basis = [configuration, apply.args, describeEstate(this.bed.azure)];
      Object.assign(apply, this.#snapshot());
    } catch (error) {
      apply.obstacle = error.code ? `its folder could not be copied (${error.code})` : error.message;
    }
    this.#applies.push(apply);
    return (pid, { code, stdout, stderr }) => {
      const output = stripVTControlCharacters(stdout + stderr);
      apply.hasSucceeded = code === 0 && !ERROR.test(output) && !this.#hasRepaired(pid);
      apply.changes = [...new Set(output.match(CHANGE))].sort();
    };
  }

  async finish() {
    for (const apply of this.#applies.splice(0)) {
      await this.#judge(apply);
      if (apply.copy) rmSync(apply.copy, { recursive: true, force: true });
    }
  }

  async #judge(apply) {
    const { command, hasSucceeded, changes, obstacle, basis } = apply;
    const record = (outcome, more, name = randomUUID(), flag = 'w') =>
      writeFileSync(
        join(this.folder, `${name}.json`),
        JSON.stringify({ test: this.title, command, outcome, ...more }),
        {
          flag,
        },
      );
    if (!hasSucceeded) return record('failed');
    if (obstacle) return record('not-audited', { reason: obstacle });
    if (changes.length === 0) return record('no-change');

    const key = createHash('sha256')
      .update(JSON.stringify([basis, changes]).replace(INVENTED, ''))
      .digest('hex');
    try {
      // Of the workers that meet the same case, only one can make this file.
      record('not-audited', { reason: 'the check did not end' }, key, 'wx');
    } catch (error) {
      if (error.code !== 'EEXIST') throw error;
      return record('repeat');
    }
    const { code, stdout, stderr } = await this.#check(apply);
    if (code !== 0 && code !== 2) {
      const reason = /Error: .*|\S.*/.exec(stripVTControlCharacters(stderr).replace(/^[^]*?(?=Error: )/, ''))?.[0];
      return record('not-audited', { reason: `the check failed: ${reason}`, stderr }, key);
    }
    const { findings, unchecked } = JSON.parse(stdout);
    return record('checked', { changes, findings, unchecked }, key);
  }

  #snapshot() {
    const { root, azure } = this.bed;
    const copy = mkdtempSync(join(tmpdir(), 'tf-heal-audit-'));
    const filter = (path) => basename(path) !== 'node_modules' && isCopyable(lstatSync(path));
    cpSync(root, copy, { recursive: true, verbatimSymlinks: true, filter });
    return { copy, restorers: [azure.snapshot(), ...this.#keepers.map((remember) => remember())] };
  }

  async #check({ copy, restorers, args, cwd, env }) {
    const { bed } = this;
    rmSync(bed.root, { recursive: true, force: true, maxRetries: 5 });
    renameSync(copy, bed.root);
    for (const restore of restorers) await restore();
    // A test's script before terraform would meddle again.
    return bed.tf(args, { cwd, env: { ...env, TF_HEAL_BINARY: bed.binary } });
  }

  #hasRepaired(pid) {
    const isRecord = ({ name, parentPath }) => basename(parentPath) === 'runs' && name.endsWith('.json');
    return this.#readFiles(isRecord).some(
      (text) => new RegExp(`"pid": ?${pid}\\b`).test(text) && /"outcome": ?"healed"|"verdict": ?"repair"/.test(text),
    );
  }

  #readFiles(isWanted, directory = this.bed.root) {
    return readdirSync(directory, { withFileTypes: true }).flatMap((entry) => {
      const path = join(directory, entry.name);
      if (entry.isDirectory())
        return ['tmp', 'node_modules'].includes(entry.name) ? [] : this.#readFiles(isWanted, path);
      return entry.isFile() && isWanted(entry) ? [readFileSync(path, 'utf8')] : [];
    });
  }
}

const isCopyable = (stats) => !stats.isFIFO() && !stats.isSocket();

const toPlanFlags = (subcommand, words) => [
  ...(subcommand === 'destroy' ? ['-destroy'] : []),
  ...words.filter((word) => !NOT_FOR_A_PLAN.test(word)),
];

/** What Azure holds, without the traces of how it came to. */
const describeEstate = (azure) =>
  JSON.stringify(azure, (key, value) => {
    if (TRACES.includes(key) || (key && value === azure)) return undefined;
    return value instanceof Map || value instanceof Set ? [...value] : value;
  });

/** The report on a folder of outcomes. It is clean if something was checked, and nothing was found. */
export function sumUp(folder) {
  const records = readdirSync(folder).map((name) => JSON.parse(readFileSync(join(folder, name), 'utf8')));
  const having = (outcome) => records.filter((record) => record.outcome === outcome);
  const checked = having('checked');
  const alarmed = checked.filter(({ findings }) => findings.length > 0);
  const gaps = checked.flatMap(({ test, unchecked }) => unchecked.map(({ reason }) => ({ test, reason })));
  const lines = [
    ...alarmed.flatMap(({ test, command, findings }) => [
      `FOUND in ${test}, before \`${command}\` succeeded:`,
      ...findings.map(({ verdict, playbook, address, cause }) => `  ${verdict} ${playbook} ${address}: ${cause}`),
    ]),
    ...listByReason('Left unchecked', gaps),
    ...listByReason('Not audited', having('not-audited')),
    `${checked.length} distinct configurations checked, ${alarmed.length} with a finding. ${having('not-audited').length} applies not audited.`,
    `Skipped: ${having('repeat').length} repeats, ${having('no-change').length} applies with no change in Azure, and ${having('failed').length} that failed at first or needed a repair.`,
  ];
  return { text: lines.join('\n'), isClean: checked.length > 0 && alarmed.length === 0 };
}

function listByReason(heading, entries) {
  const tests = new Map();
  for (const { test, reason } of entries) {
    const general = reason.replace(INVENTED, '…');
    tests.set(general, [...(tests.get(general) ?? []), test]);
  }
  return [...tests].flatMap(([reason, titles]) => [
    `${heading}, ${titles.length} times: ${reason}`,
    ...[...new Set(titles)].sort().map((title) => `  ${title}`),
  ]);
}
