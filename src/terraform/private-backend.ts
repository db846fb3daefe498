import { copyFileSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { quoteHcl } from '../support/address.js';
import type { Client } from './client.js';
import { temporaryName } from './leftovers.js';

/**
 * A local backend in the scratch folder, for plans against a copy of state. Such a plan names this backend, which goes
 * when tf does, and a lineage that no state has. So terraform can show it, and refuses to apply it.
 */
export class PrivateBackend {
  readonly #home: string;
  #initialised: Promise<void> | undefined;

  constructor(private readonly client: Client) {
    this.#home = client.scratch.path('backend');
  }

  /** What the temporary copy needs. Overrides are read in the order of their names, and the tilde makes this the last. */
  get files(): Record<string, string> {
    return { [`~${temporaryName('state_override.tf')}`]: this.#block };
  }

  /** Where it keeps the state of the run's workspace. */
  get stateFile(): string {
    const { workspace } = this.client.origin;
    return join(this.#home, ...(workspace === 'default' ? ['state'] : ['workspaces', workspace, 'terraform.tfstate']));
  }

  /** Resolves with the data directory that selects it. */
  async open(): Promise<string> {
    const dataDirectory = join(this.#home, 'data');
    await (this.#initialised ??= this.#initialise(dataDirectory));
    return dataDirectory;
  }

  /** In a folder of the backend alone: beside the configuration, `init` would drop a provider that only state needs. */
  async #initialise(dataDirectory: string): Promise<void> {
    mkdirSync(join(dataDirectory, 'modules'), { recursive: true });
    writeFileSync(join(this.#home, 'backend.tf'), this.#block);
    await this.client.initBackend(this.#home, dataDirectory);

    const real = this.client.invocation.line.dataDirectory;
    const [manifest, providers] = [join('modules', 'modules.json'), join(real, 'providers')];
    // It names each module's folder from the working directory, which the temporary copy links to.
    if (existsSync(join(real, manifest))) copyFileSync(join(real, manifest), join(dataDirectory, manifest));
    if (existsSync(providers)) symlinkSync(providers, join(dataDirectory, 'providers'), 'junction');
  }

  get #block(): string {
    const [path, workspaces] = ['state', 'workspaces'].map((name) => quoteHcl(join(this.#home, name)));
    return `terraform {\n  backend "local" {\n    path = ${path}\n    workspace_dir = ${workspaces}\n  }\n}\n`;
  }
}
