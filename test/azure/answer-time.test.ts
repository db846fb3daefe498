import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { AnswerTime } from '../../src/azure/answer-time.js';
import { connect } from './connect.js';

test.for([
  ['an SDK client', (reader, group) => reader.assignments(group)],
  ['a plain list', (reader, group) => reader.provisioningStates(group)],
])('a slow sign-in uses none of the time, and a request through %s does', async ([, ask]) => {
  const { azure, limits, reader } = await connect();
  const answerTime = new AnswerTime(1);
  Object.assign(limits, { answerTime, signal: answerTime.signal });
  let isUsedUpBySignIn;
  azure.intercept({ path: /\/token$/ }, async (_, proceed) => {
    await sleep(20);
    isUsedUpBySignIn = answerTime.signal.aborted;
    return proceed();
  });
  azure.intercept({ path: /^\/subscriptions/ }, () => new Promise(() => {}));
  const { status } = await ask(reader, azure.group);
  expect([isUsedUpBySignIn, status, answerTime.signal.aborted]).toEqual([false, 'unknown', true]);
});

test('requests that overlap share their time, and the time between requests is free', async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const answerTime = new AnswerTime(5000);
  const request = (time) => answerTime.spendOn(() => new Promise((done) => setTimeout(done, time)));
  void Promise.all([request(3000), request(3000)]);
  await vi.advanceTimersByTimeAsync(60_000);
  void request(3000);
  await vi.advanceTimersByTimeAsync(1999);
  expect(answerTime.signal.aborted).toBe(false);
  await vi.advanceTimersByTimeAsync(1);
  expect(answerTime.signal.aborted).toBe(true);
});
