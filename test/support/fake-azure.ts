import { onTestFinished, vi } from 'vitest';
import { ACTION_KINDS } from '../../src/actions/index.js';

/** The engine's `azure` port. For the length of one test, every kind of action writes here and not to a server. */
export class FakeAzure {
  isCertain = true;
  identity = { status: 'found', value: { description: 'the pipeline' } };
  application = { status: 'found', value: { provisioningState: 'Succeeded' } };
  /** For each reader that was asked for, which call of `openReaders` it came from. */
  versions = [];
  #opened = 0;
  onPerform = () => {};
  onUndo = () => 'undone';

  constructor(log) {
    const replace = (hooks, name, work) => {
      const spy = vi.spyOn(hooks, name).mockImplementation(async (action, connection) => {
        connection.log.push(`${name} ${action.kind}`);
        return work(connection.azure);
      });
      onTestFinished(() => spy.mockRestore());
    };
    for (const { inAzure } of ACTION_KINDS) {
      if (inAzure) replace(inAzure, 'perform', (azure) => azure.onPerform());
      if (inAzure?.undo) replace(inAzure, 'undo', (azure) => azure.onUndo());
    }
    this.connection = { log, azure: this, within: () => this.connection };
  }

  async find() {
    return { connection: this.connection, isCertain: this.isCertain };
  }

  openReaders() {
    const version = this.#opened++;
    return async () => {
      this.versions.push(version);
      const questions = { identity: async () => this.identity, application: async () => this.application };
      return { ...questions, live: questions };
    };
  }

  async subscription() {
    return 'subscription';
  }
}
