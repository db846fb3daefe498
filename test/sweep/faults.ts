// The three ways in which the sweep fails a write.
import { failure, isWithin } from '../azure-simulator/replies.js';
import { firstExitOf } from './site.js';

export const WAYS = ['refused', 'answer-lost', 'poll-fails'];

// The provider resends a 429 or a 5xx some 30 times. This lets it use those up at once.
const AT_ONCE = { 'retry-after': '0' };
const BUSY = failure(409, 'AnotherOperationInProgress', 'Another operation on this resource is in progress.', AT_ONCE);
const THROTTLED = failure(429, 'TooManyRequests', 'Too many requests.', AT_ONCE);
const NO_ANSWER = failure(504, 'GatewayTimeout', 'The gateway did not receive a response in time.', AT_ONCE);
const NO_POLL = failure(503, 'ServerTimeout', 'The request timed out.', AT_ONCE);

const SIGN_IN = /^\/metadata\/|\/oauth2\//;
const READ_BY_POST = /\/(?:list\w*|checkNameAvailability|generateUri)$/i;
const POLL = /\/operationStatuses\/|^\/api\/deployments\//;

const isGraph = ({ path }) => /^\/(?:v1\.0|beta)\//.test(path);
const isOfProvider = ({ by, path }) => by === 'provider' && !SIGN_IN.test(path);
const isWrite = ({ method, path }) => method !== 'GET' && !READ_BY_POST.test(path);

/** Without the subscription and invented names, so that it is the same in each run. */
const describe = ({ method, path }) =>
  `${method} ${path.replace(/^.*\/providers\//, '').replace(/[\da-f]{8}-[\da-f-]{27}/g, '*')}`;

/** The provider's writes in a clean run. One is polled if the next request reads its operation, or reads it back. */
export function listWrites(requests) {
  const sent = requests.filter(isOfProvider);
  return sent.flatMap((request, index) => {
    if (!isWrite(request)) return [];
    const next = sent[index + 1];
    const isPolled = Boolean(next) && !isWrite(next) && (POLL.test(next.path) || isRelated(request, next));
    return { request: describe(request), isPolled };
  });
}

const isRelated = (one, other) => isWithin(one.path, other.path) || isWithin(other.path, one.path);

/**
 * Fails the provider's write of this number. The fault meets each of the provider's own resends too, none of which
 * lands, and ends with the first terraform. Returns an object whose `hit` names the write once the fault has struck.
 */
export function injectFault(bed, { write, way }) {
  const fault = {};
  let writes = 0;
  let landed;
  let failing;

  const strike = (target, request, reply) => {
    fault.hit = describe(target);
    failing = { method: request.method, path: request.path, reply };
    return reply;
  };

  bed.azure.intercept({}, (request, proceed) => {
    if (!isOfProvider(request) || firstExitOf(bed) !== undefined) return undefined;
    if (failing) return request.method === failing.method && request.path === failing.path ? failing.reply : undefined;
    if (landed) return strike(landed, request, NO_POLL);
    if (!isWrite(request) || ++writes !== write) return undefined;
    if (way === 'refused') return strike(request, request, isGraph(request) ? THROTTLED : BUSY);
    const reply = proceed();
    if (way === 'answer-lost') return strike(request, request, NO_ANSWER);
    landed = request;
    return reply;
  });
  return fault;
}
