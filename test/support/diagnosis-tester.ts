import { describe, expect, test } from 'vitest';
import { listDiagnoses } from '../../diagnoses/index.js';
import { listPlaybooks } from '../../playbooks/index.js';
import { readLog } from '../../src/errors/read.js';
import { matchDiagnoses } from '../../src/engine/investigate/match-diagnoses.js';
import { recognise } from '../../src/engine/investigate/recognise.js';
import { expectLookFor, expectWords } from './advice.js';
import { findSetupInLog } from '../../src/terraform/setup.js';
import { FORBIDDEN, found, toEvidence } from './playbook-tester.js';

export { saying } from './advice.js';

export function diagnosedIn(log) {
  const errors = readLog(log);
  const { unexplained } = recognise(errors, listPlaybooks());
  const { diagnosed, faults } = matchDiagnoses(errors, listDiagnoses(), unexplained, findSetupInLog(log));
  expect(faults).toEqual([]);
  return diagnosed;
}

/** Tests a built-in diagnosis from tables of cases by name, which docs/contributing/testing-playbooks.md describes. */
export function testDiagnosis(id, { matches, leavesAlone, investigates = {}, foresees = {} }) {
  const diagnosis = listDiagnoses().find((candidate) => candidate.id === id);
  const isEmpty = (table) => Object.keys(table).length === 0;
  if (isEmpty(matches) || isEmpty(leavesAlone)) throw new Error(`${id} needs logs of both kinds`);
  if (diagnosis.investigate && isEmpty(investigates)) throw new Error(`${id} needs a case that investigates`);
  if (diagnosis.foresee && new Set(Object.values(foresees).map(({ forecasts }) => forecasts.length > 0)).size < 2)
    throw new Error(`The foresee of ${id} needs a case with a forecast and one with none`);

  describe(id, () => {
    test('knows the errors that its page lists', () => expectLookFor(`diagnoses/${id}`, matches));
    test.for(Object.entries(matches))('matches %s', ([, given]) => {
      const diagnosed = diagnosedIn(given.log ?? given);
      expect(diagnosed.map((found) => found.id)).toEqual([id]);
      expectAdvice(diagnosed[0], given);
    });
    test.for(Object.entries(leavesAlone))('leaves alone %s', ([, log]) => {
      expect(readLog(log)).not.toEqual([]);
      expect(diagnosedIn(log).map((found) => found.id)).not.toContain(id);
    });
    test.for(Object.entries(investigates))('investigates: %s', async ([, given]) => {
      const [found] = diagnosedIn(given.log);
      expect(found?.id).toBe(id);
      const advice = await diagnosis.investigate(found, toEvidence(diagnosis, given));
      if (given.says || given.omits) expectAdvice(advice, given);
      else expect(advice).toBeUndefined();
    });
    test.for(Object.entries(foresees))('foresees: %s', async ([, given]) => {
      const seen = await diagnosis.foresee(given.plan, toEvidence(diagnosis, given));
      expect(seen.flatMap(({ unchecked }) => unchecked ?? [])).toEqual(
        (given.unchecked ?? []).map((words) => expect.stringContaining(words)),
      );
      const forecasts = seen.filter((one) => !('unchecked' in one));
      expect(forecasts).toMatchObject(
        given.forecasts.map(({ address, isSure, mayChange }) => ({
          address,
          isSure,
          ...(mayChange !== undefined && { mayChange }),
        })),
      );
      given.forecasts.forEach((expected, index) => expectAdvice(forecasts[index], { ...given, ...expected }));
    });
  });
}

/** Answers for `azure.read` and `azure.list`, by words of the path. Any other path gets a 403. */
export function serving(replies) {
  const answer = (parse) => (_, path, schema) => {
    const key = Object.keys(replies).find((words) => decodeURIComponent(path).includes(words));
    return key ? found(parse(replies[key], schema)) : FORBIDDEN;
  };
  return {
    read: answer((reply, schema) => schema.parse(reply)),
    list: answer((items, schema) => items.map((item) => schema.parse(item))),
  };
}

function expectAdvice(advice, given) {
  expect(advice).toMatchObject({ cause: expect.stringMatching(/\S/), next: expect.stringMatching(/\S/) });
  expectWords(advice, given);
}
