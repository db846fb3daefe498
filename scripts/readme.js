// The manual's lists of playbooks, diagnoses and stop codes, made from the code's lists and from each one's page.
import { readFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import { listDiagnoses } from '../diagnoses/index.js';
import { listPlaybooks } from '../playbooks/index.js';
import { STOP_CODES } from '../src/support/stop.js';

const TABLE = /(?<=^<!-- npm run readme .*-->\n\n)(?:\|.*\n)+/m;

const readParagraphs = (page) =>
  readFileSync(`docs/${page}.md`, 'utf8')
    .split('\n\n')
    .map((paragraph) => paragraph.replaceAll('\n', ' '));
const readSummary = (page) => readParagraphs(page)[1];

/** What a person sees of the failure, from the page's line "Look for". */
export function readLookFor(page) {
  const line = readParagraphs(page).find((paragraph) => paragraph.startsWith('**Look for:** '));
  if (!line) throw new Error(`docs/${page}.md has no line "**Look for:**"`);
  return line.replace('**Look for:** ', '');
}

/** Each file that has a list, and the rows of that list. */
export const TABLES = {
  'README.md': () => [
    ['You see', 'What `tf` does', 'Playbook'],
    ...listPlaybooks()
      .map(({ id, remedy }) => [readLookFor(`playbooks/${id}`), remedy, `[${id}](docs/playbooks/${id}.md)`])
      // Error texts come first, in the order of the alphabet.
      .sort(([a], [b]) => Number(b.startsWith('`')) - Number(a.startsWith('`')) || a.localeCompare(b, 'en')),
  ],
  'docs/diagnoses/README.md': () => [
    ['You see', 'What it means', 'Diagnosis'],
    ...listDiagnoses().map(({ id }) => [
      readLookFor(`diagnoses/${id}`),
      readSummary(`diagnoses/${id}`),
      `[${id}](${id}.md)`,
    ]),
  ],
  'docs/troubleshooting.md': () => [
    ['Stop code', 'What it means'],
    ...Object.keys(STOP_CODES)
      .sort()
      .map((code) => [`[${code}](stops/${code}.md)`, readSummary(`stops/${code}`)]),
  ],
};

/** The file's text, with its list made afresh. */
export async function refreshTable(file, text) {
  if (!TABLE.test(text)) throw new Error(`${file} has no table under a comment that starts with "npm run readme"`);
  const [head, ...rows] = TABLES[file]();
  const table = [head, head.map(() => '-'), ...rows].map((cells) => `| ${cells.join(' | ')} |\n`).join('');
  return format(
    text.replace(TABLE, () => table),
    { ...(await resolveConfig(file)), parser: 'markdown' },
  );
}
