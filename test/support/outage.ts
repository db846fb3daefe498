import { toDiagnostic } from '../../src/errors/diagnostic.js';
import { findVeto } from '../../src/errors/vetoes.js';
import { toState } from './fake-terraform.js';

const LOST = ['Failed to save state: refused 1a2b', 'Error releasing the state lock: response code 403'];

/** The first call of `method` ends in an outage: what it did is only in errored.tfstate, and its lock is still held. */
export function loseStateIn(world, { method, beside = [], veto, then }) {
  const { terraform, backend } = world;
  const real = terraform[method].bind(terraform);
  terraform[method] = async (...args) => {
    terraform[method] = real;
    const [resources, serial] = [structuredClone(terraform.resources), terraform.serial];
    const result = await real(...args);
    backend.unsaved = toState(terraform.resources, { serial: serial + 1 });
    Object.assign(terraform, { resources, serial });
    backend.lock = { id: 'own', who: 'me@here', since: 1500 };
    then?.(world);
    const errors = [...result.errors, ...[...beside, ...LOST].map((summary) => toDiagnostic({ summary }))];
    return { ...result, exitCode: 1, hasSucceeded: false, errors, veto: veto ?? findVeto(errors) };
  };
}
