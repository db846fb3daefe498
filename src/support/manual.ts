// This finds the pages when tf runs from source. The build puts a module that holds their text in its place.
import { readFileSync } from 'node:fs';

/** The Markdown of a stop code, a playbook or a diagnosis, by its path under `docs`. */
export const readManualPage = (path: string): string =>
  readFileSync(new URL(`../../docs/${path}`, import.meta.url), 'utf8');
