// Rewrites knowledge/azurerm-ids.json from what the installed azurerm provider does: see docs/contributing/tables.md.
import { writeFileSync } from 'node:fs';
import { groupBy } from '../src/support/values.js';
import { probeType } from './azurerm-ids/probe.js';
import { Recorder } from './azurerm-ids/recorder.js';

// Most of the time goes in the provider's own waits.
const PROVIDERS_AT_ONCE = 4;

const named = process.argv.slice(2);
const recorders = await Promise.all(Array.from({ length: named.length ? 1 : PROVIDERS_AT_ONCE }, Recorder.start));
const types = named.length ? named : Object.keys(recorders[0].schema.resource_schemas).sort();
const results = new Map(types.map((type) => [type, undefined]));
const waiting = types.values();
try {
  await Promise.all(
    recorders.map(async (recorder) => {
      for (const type of waiting) results.set(type, await probeType(recorder, type));
    }),
  );
} finally {
  for (const recorder of recorders) recorder.stop();
}

if (named.length) {
  for (const [type, { entry, leftOut, detail = '' }] of results) console.log(type, entry ?? `${leftOut} ${detail}`);
} else {
  const table = Object.fromEntries([...results].map(([type, { entry }]) => [type, entry]));
  writeFileSync('knowledge/azurerm-ids.json', `${JSON.stringify(table, undefined, 2)}\n`);
  for (const [reason, some] of groupBy(types, (type) => results.get(type).leftOut))
    console.log(`${some.length} ${reason ? `left out. ${reason}\n  ${some.join(' ')}` : 'in the table.'}`);
}
