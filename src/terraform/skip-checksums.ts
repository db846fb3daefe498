import { join } from 'node:path';
import { readText } from '../support/files.js';
import { type Origin, usesRemoteRuns } from './origin.js';

/** A provider that terraform is to reach at no address. The state commands never try to. */
const NOWHERE = { Protocol: 'grpc', ProtocolVersion: 5, Pid: 0, Test: true, Addr: { Network: 'unix', String: '' } };

/**
 * The environment for a command that works on state alone, such as `state pull`. Terraform checksums every locked
 * provider even for those, which takes seconds for azurerm's 370 MB. It skips a provider that it is told is already
 * running. The command still runs in the user's directory, so relative paths, workspaces and encryption work as usual.
 */
export function skipChecksums(directory: string, origin: Origin, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  // A write to HCP Terraform does need the providers, for their schemas.
  if (usesRemoteRuns(origin) || env.TF_REATTACH_PROVIDERS) return {};
  const lockFile = readText(join(directory, '.terraform.lock.hcl')).replace(/\/\*.*?\*\//gs, '');
  const locked = lockFile.match(/(?<=^provider ")[^"]+(?=" \{)/gm);
  if (!locked) return {};
  return { TF_REATTACH_PROVIDERS: JSON.stringify(Object.fromEntries(locked.map((source) => [source, NOWHERE]))) };
}
