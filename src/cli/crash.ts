import { inert } from '../report/text.js';
import { isUserError } from '../support/errors.js';
import { MASKS } from '../support/masks.js';

/** An error that nothing else has caught, as tf may print it. During a heal this loads nothing, so nothing runs on. */
export async function describeCrash(error: unknown): Promise<string> {
  try {
    if (MASKS.length === 0) new (await import('../support/secrets.js')).Secrets(process.env);
    const mask = (text: string) => MASKS.reduce((masked, next) => next(masked), text);
    if (isUserError(error)) return inert(mask(error.message));
    const lines = mask((error instanceof Error && error.stack) || String(error)).split('\n');
    return `internal error: ${lines.map(inert).join('\n')}`;
  } catch {
    return 'internal error. Its text is left out, since it could not be searched for secrets.';
  }
}
