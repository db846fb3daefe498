import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import pty from '@lydell/node-pty';
import { applicationStatus, deployApplication } from '../../test/support/stacks.js';

const PROMPT = 'infra $ ';
const LOOK_EVERY = 100;
const LONGEST_SILENCE = 900;
const GIVE_UP_AFTER = 120_000;

/** Plays the demo in a shell. Returns what the terminal received, in pieces, each with the milliseconds to show it. */
export async function recordHeal(bed, { columns, rows }) {
  bed.azure.offer.defaults = { tier: { value: 'standard' } };
  await deployApplication(bed);
  const env = { ...bed.env, TERM: 'xterm-256color', PS1: PROMPT };
  // Printed commands would carry it. The journal then goes into the bed's home.
  delete env.TF_HEAL_DIR;
  const shell = pty.spawn('/bin/bash', ['--norc'], { cwd: bed.directory, env, cols: columns, rows });
  bed.onStop(() => shell.kill());
  const pieces = [];
  let unread = '';
  shell.onData((data) => (unread += data));

  /** Records until the screen ends with `words`, and then leaves `pause` to read it. */
  async function until(words, pause) {
    let seen = '';
    for (let waited = 0; !stripVTControlCharacters(seen).trimEnd().endsWith(words.trimEnd()); waited += LOOK_EVERY) {
      if (waited > GIVE_UP_AFTER) throw new Error(`The demo never showed "${words}":\n${seen}`);
      await sleep(LOOK_EVERY);
      if (unread) pieces.push({ text: unread.replaceAll(bed.directory, '/infra'), duration: LOOK_EVERY });
      else if (pieces.length) pieces.at(-1).duration = Math.min(pieces.at(-1).duration + LOOK_EVERY, LONGEST_SILENCE);
      [seen, unread] = [seen + unread, ''];
    }
    pieces.at(-1).duration = pause;
  }

  async function type(line) {
    for (const keys of line.match(/ ?\S{1,3}/g)) {
      shell.write(keys);
      await until(keys.trim(), LOOK_EVERY);
    }
    pieces.at(-1).duration = 600;
    shell.write('\r');
  }

  await until(PROMPT, 800);
  await type('tf apply -auto-approve');
  await until('(d for details)', 7000);
  await type('y');
  await until(PROMPT, 6000);
  if (applicationStatus(bed) !== 'Succeeded') throw new Error(`The application is ${applicationStatus(bed)}.`);
  await type('tf heal fix --write');
  await until(PROMPT, 7000);
  await bed.arrange(['plan', '-detailed-exitcode']);
  return pieces;
}
