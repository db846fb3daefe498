import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { RunRecord } from '../../journal/record.js';
import { readJsonFile, readRecord, Store, toRecord } from '../../journal/store.js';
import { type TerragruntReport, terragruntReport } from '../../report/overview/folder.js';
import { messageOf, UserError } from '../../support/errors.js';
import { findHome } from '../../support/home.js';

export interface FoundRuns {
  /** Newest first. */
  records: RunRecord[];
  problems: string[];
  /** Present for a directory of reports. */
  terragruntReports?: TerragruntReport[];
}

/** With no name, the whole journal. A name is a report file, a directory of reports, or all or one end of a run id. */
export function findRuns(name: string | undefined): FoundRuns {
  if (name && existsSync(name))
    return statSync(name).isDirectory() ? readFolder(name) : { records: [complete(readRecord(name))], problems: [] };
  const store = new Store(findHome(process.env));
  const journal = store.list();
  if (name === undefined) return journal;
  const records = journal.records.filter(({ id }) => name && (id.startsWith(name) || id.endsWith(name)));
  if (records.length) return { records, problems: [] };
  throw new UserError(
    journal.problems.find((problem) => problem.includes(name)) ??
      `"${name}" is neither a file nor a run in ${store.home}. See \`tf heal history\`. For a run on another machine, give its report file.`,
  );
}

/** Downloaded artifacts are in subfolders, and two of them may hold the same run. */
function readFolder(folder: string): FoundRuns {
  const byId = new Map<string, RunRecord>();
  const terragruntReports: TerragruntReport[] = [];
  const problems: string[] = [];
  const readFile = (path: string) => {
    const json = readJsonFile(path);
    const { data } = terragruntReport.safeParse(json);
    if (data) return void terragruntReports.push(data);
    const record = toRecord(json, path);
    if (!byId.get(record.id)?.endedAt) byId.set(record.id, complete(record));
  };
  const readDirectory = (directory: string) => {
    for (const entry of readdirSync(directory, { withFileTypes: true })) {
      try {
        if (entry.isDirectory() && !entry.name.startsWith('.')) readDirectory(join(directory, entry.name));
        else if (entry.name.endsWith('.json')) readFile(join(directory, entry.name));
      } catch (error) {
        problems.push(messageOf(error));
      }
    }
  };
  readDirectory(folder);
  const records = [...byId.values()].sort((a, b) => b.startedAt.localeCompare(a.startedAt));
  return { records, problems, terragruntReports };
}

/** A report with no end was written at the run's start. What the run changed since is only in the journal. */
function complete(record: RunRecord): RunRecord {
  return !record.endedAt && existsSync(pathInJournal(record)) ? readRecord(pathInJournal(record)) : record;
}

/** Without the journal, such a report would pass for that of a run that changed nothing. */
export function requireKnownChanges(record: RunRecord): void {
  if (record.endedAt || record.changes.length || existsSync(pathInJournal(record))) return;
  throw new UserError(
    `run ${record.id} did not end, so its report does not say what it changed. The run's log has the undo of each change.`,
  );
}

const pathInJournal = ({ id }: RunRecord) => new Store(findHome(process.env)).recordPath(id);
