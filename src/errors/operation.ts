import type { Diagnostic } from './diagnostic.js';
import { findAnswer } from './dialects/index.js';

/** What was being done. `backend` is terraform's own access to state, under any command. */
export type Operation = 'backend' | 'read' | 'write' | 'delete';

const BACKEND =
  /\b(?:existing workspaces|state lock|inspecting states|(?:load|loading|save|saving|persist|lock|locking|unlock|read|write) (?:the )?(?:azure )?state|retrieving keys? for Storage Account)\b|refreshing state: (?:storage|blobs|executing)/i;

/** The verbs of the providers' messages, the methods of their SDKs, and those of HTTP. */
const VERBS: [Operation, RegExp][] = [
  ['delete', /\b(?:delet(?:e|ing|ion)|destroy(?:ing)?|remov(?:e|ing|al)|purg(?:e|ing))\b|#Delete/i],
  [
    'write',
    /\b(?:creat(?:e|ing|ion)|updat(?:e|ing)|add(?:ing)?|set(?:ting)?|assign(?:ing)?|put|patch)\b|CreateOrUpdate|CreateUpdate|#(?:Create|Update|Set|Put)/i,
  ],
  ['read', /\b(?:read(?:ing)?|retriev(?:e|ing)|list(?:ing)?|loading|checking|get(?:ting)?)\b|#(?:Get|List)/i],
];
// "listing keys after creation of …" is a read, but of what was just written.
const AFTER_WRITE = /\bafter (?:creat|updat)/i;
const isName = (word: string) => /^"|\w-\w|\/.*\//.test(word);

/** What the provider says of an error, before it quotes Azure. With no answer from Azure, that is the whole text. */
export const providerWords = ({ text }: Diagnostic): string => text.slice(0, findAnswer(text) ?? text.length);

/** Azure's answer, without the provider's words before it. Empty when Azure gave none. */
export const azureWords = ({ text }: Diagnostic): string => text.slice(findAnswer(text) ?? text.length);

/** By the provider's first verb, since the later ones name its steps. Null when the text has none. */
export function operationOf(diagnostic: Diagnostic): Operation | null {
  const words = providerWords(diagnostic).replace(/"[^"]*"|\S+/g, (word) => (isName(word) ? '' : word));
  if (!diagnostic.resourceType && BACKEND.test(words)) return 'backend';
  const [first] = VERBS.map(([operation, verb]) => ({ operation, at: words.search(verb) }))
    .filter(({ at }) => at >= 0)
    .sort((a, b) => a.at - b.at);
  if (first?.operation === 'read' && AFTER_WRITE.test(words)) return 'write';
  return first?.operation ?? null;
}

/** The id that an error of azapi is about, which is all that tells its resources apart. */
export function azapiIdOf(diagnostic: Diagnostic): string | undefined {
  const words = providerWords(diagnostic);
  const called = /\b(?:PUT|PATCH|DELETE) https:\/\/[^/ ]+(\/(?:subscriptions|providers)\/[^ ?]+)/.exec(words)?.[1];
  return /\(ResourceId "([^"]+)"/.exec(words)?.[1]?.replaceAll(' ', '') ?? called;
}
