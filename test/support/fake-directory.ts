import { withoutKeys } from '../../src/support/address.js';
import { UNKNOWN_SETUP } from '../../src/terraform/setup.js';
import { ORIGIN } from './fake-terraform.js';

export const NO_DEPENDENCIES = {
  upstreamOf: () => new Set(),
  blocksBehind: () => new Set(),
  ofAttribute: () => [],
  referencesOf: () => [],
  referencesOfOutput: () => [],
  referencesOfProvider: () => [],
};

export const NO_CALLS = {
  argumentsOf: () => [],
  ignoredArgumentsOf: () => [],
  callsBehind: () => [],
  callsBehindOutput: () => [],
};

/** The engine's `directory` port, where nobody edits anything. A test replaces the answers that it is about. */
export const fakeDirectory = (terraform) => ({
  origin: ORIGIN,
  watchFiles() {},
  noteInstalled() {},
  listEditedFiles: () => [],
  readSetup: () => UNKNOWN_SETUP,
  isPlanFileOverwritten: () => false,
  readPlanArchive: () => terraform.planFile?.archive,
  findUnsavedState: () => undefined,
  dependenciesOf() {
    const upstreamOf = (address) => new Set(terraform.dependsOn[address]);
    return { ...NO_DEPENDENCIES, upstreamOf, blocksBehind: upstreamOf };
  },
  tracerOf: () => NO_CALLS,
  findChangedFile: () => undefined,
  isDeclared: () => true,
  hasProvisioner: () => false,
  blockOf: withoutKeys,
  isTemporaryCopyFaithful: () => true,
  hasConditions: () => false,
  makesNewValues: () => false,
  hasReplaceTriggers: () => false,
  mayEncryptState: () => false,
  marksValues: () => false,
  describeInputs: () => undefined,
  print: (command) => command.join(' '),
});
