import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Guard, guardFile } from './guard.js';
import { removeAbandonedScratch, temporaryName } from './leftovers.js';

/** A private directory for plans, variable files and state, which hold secrets. It goes when tf does. */
export class Scratch {
  #directory: string | undefined;
  #guard: Guard | undefined;
  #count = 0;

  path(name: string): string {
    if (!this.#directory) {
      removeAbandonedScratch();
      this.#directory = mkdtempSync(join(tmpdir(), temporaryName('scratch-')));
      this.#guard = guardFile(this.#directory);
      process.once('exit', () => this.remove());
    }
    return join(this.#directory, `${++this.#count}-${name}`);
  }

  write(name: string, content: string | Uint8Array): string {
    const path = this.path(name);
    writeFileSync(path, content, { mode: 0o600 });
    return path;
  }

  remove(): void {
    if (this.#directory) rmSync(this.#directory, { recursive: true, force: true });
    this.#guard?.dismiss();
    this.#directory = this.#guard = undefined;
  }
}
