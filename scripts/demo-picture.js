// Records a real heal at a terminal, against the simulated Azure, as the README's animated picture.
import { writeFileSync } from 'node:fs';
import { Bed } from '../test/support/bed.js';
import { toFrames } from './demo-picture/frames.js';
import { recordHeal } from './demo-picture/record.js';
import { toSvg } from './demo-picture/svg.js';

const [file = 'docs/demo.svg'] = process.argv.slice(2);
const SIZE = { columns: 100, rows: 28 };

const bed = await Bed.start();
try {
  writeFileSync(file, toSvg(await toFrames(await recordHeal(bed, SIZE), SIZE), SIZE));
} finally {
  await bed.stop();
}
