// Puts answers recorded from Azure through tf's readers. See docs/contributing/recordings.md.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import pLimit from 'p-limit';
import { replayError } from './replay/errors.js';
import { NOT_CALLED, READERS } from './replay/readers.js';
import { RIGHTS_READERS } from './replay/rights-readers.js';
import { replayAnswer } from './replay/serve.js';

// Most of the time goes in the pauses before a 5xx is asked again.
const AT_ONCE = 8;

const command = new Command('npm run replay --').argument('<folder>', 'it is searched for .json files').parse();
const [folder] = command.args;
const files = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.json'));
if (files.length === 0) command.error(`error: ${folder} holds no .json file.`);

const results = await pLimit(AT_ONCE).map(files.sort(), replay);
const misread = results.filter(({ problems }) => problems?.length);
const uncalled = results.filter(({ problems }) => !problems);
for (const { file, problems } of misread) console.log([file, ...problems].join('\n  '));
console.log(`Replayed: ${results.length - uncalled.length}`);
console.log(`Misread: ${misread.length}`);
const apis = [...new Set(uncalled.map(({ api }) => api))].join(', ');
console.log(`Of APIs that tf does not call: ${uncalled.length}${apis && ` (${apis})`}`);
process.exitCode = misread.length ? 1 : 0;

/** A file that cannot be replayed counts as misread, so that none is passed over. */
async function replay(file) {
  try {
    const recording = JSON.parse(readFileSync(join(folder, file), 'utf8'));
    const { api } = recording;
    if (NOT_CALLED.includes(api)) return { file, api };
    if (api === 'errors') return { file, problems: replayError(recording) };
    if (!Object.hasOwn(READERS, api)) throw new Error(`scripts/replay/readers.js does not know the API "${api}"`);
    const readers = [READERS[api], RIGHTS_READERS[api] ?? []].flat();
    return { file, problems: (await Promise.all(readers.map((reader) => replayAnswer(recording, reader)))).flat() };
  } catch (error) {
    return { file, problems: [`It could not be replayed: ${error.message}`] };
  }
}
