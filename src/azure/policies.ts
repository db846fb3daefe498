import type { PipelinePolicy, PipelineResponse } from '@azure/core-rest-pipeline';
import { formatDuration, SECOND } from '../support/duration.js';
import { type Question, untilAborted } from './question.js';
import type { RequestQueue } from './queue.js';

const REQUEST_TIMEOUT = 30 * SECOND;
const WRITE_GRACE = 2 * SECOND;

export interface Bounds {
  question: Question;
  queue?: RequestQueue;
  /** For a service where even a POST changes nothing. */
  onlyReads?: boolean;
}

/** Goes around a request and all its retries. */
export function boundCall({ question, queue }: Bounds): PipelinePolicy {
  return {
    name: 'tf-heal-call',
    sendRequest(request, next) {
      if (request.method === 'GET') question.noteRead(request.url);
      request.timeout = REQUEST_TIMEOUT;
      request.abortSignal = question.signal;
      const send = () => question.limits.answerTime?.spendOn(() => next(request)) ?? next(request);
      return question.run(`the call to ${new URL(request.url).host}`, queue ? () => queue.send(question, send) : send);
    },
  };
}

/** Goes around each try, inside the SDK's retries. */
export function boundTry({ question, queue, onlyReads }: Bounds): PipelinePolicy {
  return {
    name: 'tf-heal-try',
    async sendRequest(request, next) {
      question.signal.throwIfAborted();
      // A write may be carried out whether or not tf listens, so its answer is worth a moment more.
      const grace = request.method === 'GET' || onlyReads ? undefined : lagBehind(question.signal, WRITE_GRACE);
      const signal = grace?.signal ?? question.signal;
      request.abortSignal = signal;
      try {
        // The SDK's timeout ends with the headers, and it misses an abort in the middle of a compressed body.
        const response = await untilAborted(next(request), signal);
        queue?.noteStatus(response.status);
        refuseLongWait(response, question.timeLeft);
        return response;
      } catch (error) {
        if ((error as Error).name !== 'AbortError' || question.signal.aborted) throw error;
        const { host } = new URL(request.url);
        throw new Error(`${host} did not answer within ${formatDuration(REQUEST_TIMEOUT)}`, { cause: error });
      } finally {
        grace?.detach();
        // The SDK throws away an answer that comes under an aborted signal.
        if (!question.signal.aborted) request.abortSignal = question.signal;
      }
    },
  };
}

function lagBehind(source: AbortSignal, delay: number) {
  const controller = new AbortController();
  const follow = () => void setTimeout(() => controller.abort(source.reason), delay);
  source.addEventListener('abort', follow);
  return { signal: controller.signal, detach: () => source.removeEventListener('abort', follow) };
}

/** The SDK would sleep for as long as it is told to. */
function refuseLongWait(response: PipelineResponse, timeLeft: number): void {
  const wait = [429, 503].includes(response.status) ? readRetryAfter(response) : 0;
  if (wait <= timeLeft) return;
  const message = `Azure asked tf to wait ${formatDuration(wait)}, and it has only ${formatDuration(timeLeft)} for this`;
  throw Object.assign(new Error(message), { statusCode: response.status });
}

/** In milliseconds, from the headers that the SDK obeys and in its order. */
function readRetryAfter({ headers }: PipelineResponse): number {
  const read = (name: string) => Number(headers.get(name) || NaN);
  const waits = [
    read('retry-after-ms'),
    read('x-ms-retry-after-ms'),
    read('retry-after') * SECOND,
    Date.parse(headers.get('retry-after') ?? '') - Date.now(),
  ];
  return waits.find((wait) => !Number.isNaN(wait)) ?? 0;
}
