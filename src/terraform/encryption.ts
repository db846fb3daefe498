import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Client } from './client.js';
import { buildTemporaryCopy } from './temporary-copy.js';
import { PrivateBackend } from './private-backend.js';
import type { Sources } from './sources.js';
import type { State } from './state.js';

// A method that encrypts, in either syntax, or its keys. The word `encryption` would not do: providers have such blocks.
const ENCRYPTS = /(?<![\w.])(?:method[^\w=]+(?:aes_gcm|external)\b|key_provider +")/;

/** It errs towards yes: a state that is not to be encrypted comes back from `encrypt` as it is. */
export const mayEncryptState = (sources: Sources): boolean =>
  Boolean(sources.invocation.env.TF_ENCRYPTION) || sources.mentions(ENCRYPTS);

/**
 * OpenTofu's state encryption. `state pull` prints decrypted state and `state push` takes no other, so those two
 * commands, on a private local backend, convert between the forms with the configuration's own keys.
 */
export class Encryption {
  constructor(
    private readonly client: Client,
    private readonly sources: Sources,
  ) {}

  /** A state file as a backend would store it. An empty one stands for a state that was never written. */
  async encrypt(plain: Buffer): Promise<Buffer> {
    if (!mayEncryptState(this.sources) || !plain.includes('{')) return plain;
    const { place, stateFile } = await this.#openPrivateBackend();
    await this.client.pushPrivately(plain, place);
    return readFileSync(stateFile);
  }

  async decrypt(stored: State): Promise<State> {
    if (!stored.isEncrypted) return stored;
    const { place, stateFile } = await this.#openPrivateBackend();
    writeFileSync(stateFile, stored.toBytes());
    return this.client.pullPrivately(place);
  }

  async #openPrivateBackend() {
    const { client, sources } = this;
    const backend = new PrivateBackend(client);
    const temporaryCopy = buildTemporaryCopy({ files: backend.files }, sources, client.scratch.path('copy'));
    const place = { temporaryCopy, dataDirectory: await backend.open() };
    mkdirSync(dirname(backend.stateFile), { recursive: true });
    return { place, stateFile: backend.stateFile };
  }
}
