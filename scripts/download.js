import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { unzipSync } from 'fflate';

/** Unpacks a release into `folder`, once it has matched its maker's checksum. A mirror serves `MIRROR/HOST/PATH`. */
export async function downloadRelease({ base, file, checksums }, folder, mirror) {
  const from = mirror ? base.replace('https:/', () => mirror.replace(/\/$/, '')) : base;
  const expected = findChecksum(await get(`${from}/${checksums}`), file);
  if (!expected) throw new Error(`${from}/${checksums} has no checksum for ${file}.`);
  const bytes = await get(`${from}/${file}`);
  const actual = createHash('sha256').update(bytes).digest('hex');
  if (actual !== expected) throw new Error(`${file} has the checksum ${actual}, where ${checksums} says ${expected}.`);

  mkdirSync(folder, { recursive: true });
  // HashiCorp's archives are flat.
  const files = Object.entries(unzipSync(bytes)).filter(([name]) => name === basename(name));
  for (const [name, content] of files) writeFileSync(join(folder, name), content, { mode: 0o755 });
}

async function get(url) {
  try {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (error) {
    throw new Error(`cannot download ${url}: ${error.cause?.message || error.message}.`, { cause: error });
  }
}

function findChecksum(list, file) {
  const lines = list
    .toString()
    .split('\n')
    .map((line) => line.trim().split(/\s+/));
  return lines.find(([, name]) => name === file)?.[0];
}
