// The names in the manual's sentences and output, which no test runs, must be real too.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { listDiagnoses } from '../../diagnoses/index.js';
import { listPlaybooks } from '../../playbooks/index.js';
import { FLAGS } from '../../src/cli/help.js';
import { takeFlags } from '../../src/cli/settings/flags.js';
import { STOP_CODES } from '../../src/support/stop.js';
import { pageAt, PAGES } from '../support/manual.js';

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));
const FLAG = /--heal(?:-[a-z]+)*/g;

function listFlags() {
  try {
    return takeFlags(['--heal-none'], {});
  } catch ({ message }) {
    return message.match(FLAG).slice(1);
  }
}

const flags = listFlags();
const variables = [
  ...flags.map((flag) => `TF_${flag.slice(2).toUpperCase().replaceAll('-', '_')}`),
  ...['TF_HEAL_BINARY', 'TF_HEAL_DIR'],
];
const builtIn = [...listPlaybooks(), ...listDiagnoses()].map(({ id }) => id);
const ofExamples = PAGES.flatMap(({ code }) =>
  code.flatMap((line) => /(?:id: '|- name: )([\w-]+)/.exec(line)?.[1] ?? []),
);

test.for([
  ['flag', FLAG, flags],
  ['variable', /\bTF_HEAL(?:_[A-Z]+)*/g, [...variables, 'TF_HEAL_DEPTH', 'TF_HEAL_TOOLS', 'TF_HEAL_TOOLS_MIRROR']],
  ['mode', /(?<=--heal=|TF_HEAL=)[a-z-]+/g, ['off', 'dry-run', 'safe', 'ask', 'reviewed', 'auto']],
  ['script', /(?<=npm run )[a-z][\w:-]*/g, Object.keys(readJson('package.json').scripts)],
  ['id to allow or deny', /(?<=--heal-(?:allow|deny)=|_(?:ALLOW|DENY)=)[a-z][a-z-]+/g, [...builtIn, ...ofExamples]],
  [
    'id to explain',
    /(?<=heal explain )[a-z][a-z-]+(?![\w./-])/g,
    [...builtIn, ...ofExamples, ...Object.keys(STOP_CODES)],
  ],
])('each %s that the manual names exists', ([, pattern, known]) => {
  const named = PAGES.flatMap(({ path, code }) =>
    (code.join('\n').match(pattern) ?? []).map((name) => ({ path, name })),
  );
  expect(named).not.toEqual([]);
  expect(named.filter(({ name }) => !known.includes(name))).toEqual([]);
});

test('the help has every flag', () => {
  expect(FLAGS.match(FLAG).sort()).toEqual(flags.toSorted());
});

test.for([
  ['flags.md', [...flags, ...variables]],
  ['settings.md', Object.keys(readJson('schemas/settings.json').properties)],
])('reference/%s has every name', ([file, names]) => {
  const words = pageAt(`docs/reference/${file}`).code.flatMap((line) => line.match(/[\w-]+/g) ?? []);
  expect(names.filter((name) => !words.includes(name))).toEqual([]);
});
