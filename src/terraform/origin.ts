import { join } from 'node:path';
import { readText } from '../support/files.js';

export interface BackendConfiguration {
  type: string;
  settings: Record<string, unknown>;
}

/** Which state a command works on. Any `init` or `workspace select` in the directory changes it for every run there. */
export interface Origin {
  backend: BackendConfiguration;
  workspace: string;
}

// The plan stage and the apply stage of a pipeline sign in differently, to one and the same state.
const SIGN_IN_SETTING =
  /token|secret|password|access_key|credential|username|^client_|oidc|^use_|^msi_|^ado_|^(?:tenant|subscription)_id$|^assume_role|^profile$/;

export function readOrigin(dataDirectory: string, env: NodeJS.ProcessEnv): Origin {
  const workspace = env.TF_WORKSPACE || readText(join(dataDirectory, 'environment')).trim() || 'default';
  return { backend: readBackend(dataDirectory), workspace };
}

/** Equal for two backends that keep state in the same place. */
export function locate({ type, settings }: BackendConfiguration): string {
  const placing = Object.entries(settings).filter(([name, value]) => !SIGN_IN_SETTING.test(name) && isSet(value));
  return JSON.stringify([type, placing.sort(([a], [b]) => a.localeCompare(b))]);
}

/** What differs between two origins, if anything does. */
export function compareOrigins(a: Origin, b: Origin): 'workspace' | 'backend' | undefined {
  if (a.workspace !== b.workspace) return 'workspace';
  return locate(a.backend) === locate(b.backend) ? undefined : 'backend';
}

/** HCP Terraform runs elsewhere: it prints errors on stdout, and has no plan file that tf can read. */
export const usesRemoteRuns = ({ backend }: Origin): boolean => backend.type === 'cloud' || backend.type === 'remote';

/** The file that holds the state, from the working directory; undefined unless the backend is local. */
export function findStateFile({ backend: { type, settings }, workspace }: Origin): string | undefined {
  if (type !== 'local') return undefined;
  const { path, workspace_dir: directory } = settings as Record<string, string | null | undefined>;
  return workspace === 'default'
    ? path || 'terraform.tfstate'
    : join(directory || 'terraform.tfstate.d', workspace, 'terraform.tfstate');
}

function readBackend(dataDirectory: string): BackendConfiguration {
  try {
    const { backend } = JSON.parse(readText(join(dataDirectory, 'terraform.tfstate')) || '{}') as {
      backend?: { type?: string; config?: Record<string, unknown> };
    };
    return { type: backend?.type || 'local', settings: backend?.config ?? {} };
  } catch {
    return { type: 'unreadable', settings: {} };
  }
}

// Unset settings differ between terraform versions.
const isSet = (value: unknown) => value !== null && value !== undefined && JSON.stringify(value) !== '[]';
