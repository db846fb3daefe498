import { describe, expect, test } from 'vitest';
import { listPlaybooks } from '../../playbooks/index.js';
import { readLog } from '../../src/errors/read.js';
import { readSource } from '../../src/hcl/blocks.js';
import { loadHclParser } from '../../src/hcl/parser.js';
import { Dependencies } from '../../src/terraform/dependencies.js';
import { State } from '../../src/terraform/state.js';
import { expectLookFor, expectWords } from './advice.js';
import { findingsIn } from './logs.js';
import { expectVerdicts } from './verdicts.js';

export { saying } from './advice.js';

export const found = (value) => ({ status: 'found', value });
export const ABSENT = { status: 'absent' };
export const FORBIDDEN = { status: 'unknown', reason: '403', isUnasked: false };
export const NO_CREDENTIAL = { status: 'unknown', reason: 'no credential', isUnasked: true };

await loadHclParser();

/** Tests a built-in playbook from tables of cases by name, which docs/contributing/testing-playbooks.md describes. */
export function testPlaybook(
  id,
  { live, lastingFix, matches = {}, leavesAlone = {}, verdicts = {}, foresees, examines },
) {
  const playbook = listPlaybooks().find((candidate) => candidate.id === id);
  const logs = [...Object.values(matches).map((given) => given.log ?? given), ...Object.values(leavesAlone)];
  if (playbook.recognise && !(Object.keys(matches).length && Object.keys(leavesAlone).length))
    throw new Error(`${id} needs logs of both kinds`);
  if (new Set(logs).size < logs.length) throw new Error(`${id} has the same log twice`);

  describe(id, () => {
    test('has its lasting fix', () => {
      if (!lastingFix) throw new Error(`Give \`lastingFix\` some words of this advice:\n${playbook.lastingFix}`);
      expectWords({ next: playbook.lastingFix }, { says: lastingFix });
    });
    test('knows the errors that its page lists', () => expectLookFor(`playbooks/${id}`, matches));
    test.for(Object.entries(matches))('matches %s', ([, given]) => {
      const findings = findingsIn(given.log ?? given, live);
      expect(findings.map((finding) => finding.playbook)).toEqual([id]);
      expectWords({ ...findings[0], next: findings[0].lastingFix ?? playbook.lastingFix }, given);
    });
    test.for(Object.entries(leavesAlone))('leaves alone %s', ([, log]) => {
      expect(readLog(log)).not.toEqual([]);
      expect(findingsIn(log, live).map((finding) => finding.playbook)).not.toContain(id);
    });
    addCases(playbook, { live, verdicts, foresees, examines });
  });
}

/** More cases of a playbook, such as through another provider: all the tables but those of recognition. */
export function testCases(id, tables) {
  const playbook = listPlaybooks().find((candidate) => candidate.id === id);
  describe(id, () => addCases(playbook, tables));
}

function addCases(playbook, { live, verdicts = {}, foresees, examines }) {
  for (const [name, given] of Object.entries(verdicts)) test(name, () => checkLog(playbook, { live, ...given }));
  if (foresees) testHook(playbook, 'foresee', 'plan', foresees);
  if (examines) testHook(playbook, 'examine', 'suspects', examines);
}

async function checkLog(playbook, given) {
  const findings = findingsIn(given.log, given.live).map((finding) => ({ ...finding, aftermath: given.aftermath }));
  expect([...new Set(findings.map((finding) => finding.playbook))]).toEqual([playbook.id]);
  const verdicts = await playbook.investigate(findings, toEvidence(playbook, given));
  expectVerdicts(findings, verdicts, given.findings ?? findings.map(() => given));
}

function testHook(playbook, hook, input, cases) {
  const kinds = new Set(Object.values(cases).map(({ findings }) => findings.length > 0));
  if (kinds.size < 2) throw new Error(`The ${hook} of ${playbook.id} needs a case with a finding and one with none`);

  test.for(Object.entries(cases))(`${hook}: %s`, async ([, given]) => {
    const evidence = toEvidence(playbook, given);
    const seen = await playbook[hook](given[input], evidence);
    expect(seen.flatMap(({ unchecked }) => unchecked ?? [])).toEqual(
      (given.unchecked ?? []).map((words) => expect.stringContaining(words)),
    );
    const findings = seen.filter((one) => !('unchecked' in one)).map((one) => ({ ...one, playbook: playbook.id }));
    expectVerdicts(findings, findings.length ? await playbook.investigate(findings, evidence) : [], given.findings);
  });
}

/** Any question that a case does not answer is refused with a 403. */
export function toEvidence(
  playbook,
  {
    state = {},
    azure = {},
    backend = {},
    run = {},
    plan,
    unrefreshedPlan,
    deletedBefore = [],
    subscription,
    sources = '',
    hasLockFile = true,
    versions = {},
    namesakes = [],
    signIn,
    denied = [],
    provisioned = [],
    features = {},
  },
) {
  const resources = Object.entries(state).map(([address, { isTainted, sensitive = [], ...attributes }]) => {
    const [type, name] = address.split('.');
    const marks = sensitive.map((value) => [{ type: 'get_attr', value }]);
    const instance = { attributes, sensitive_attributes: marks, status: isTainted && 'tainted' };
    return { mode: 'managed', type, name, instances: [instance] };
  });
  const reader = new Proxy(
    {},
    {
      get(_, question) {
        if (question === 'then') return undefined;
        if (question === 'live') return reader;
        const answer = azure[question] ?? (question === 'roleName' ? 'Reader' : FORBIDDEN);
        return async (...args) => (typeof answer === 'function' ? answer(...args) : answer);
      },
    },
  );
  const none = new Set();
  return {
    run: {
      command: 'apply',
      isApplying: true,
      startedAt: Date.now(),
      created: none,
      updated: none,
      destroyed: none,
      destroyedIds: none,
      elapsed: new Map(),
      earlierPlaybooks: () => [],
      earlierErrors: () => [],
      isNoted: () => false,
      hasWaitedOut: () => false,
      allowedNames: [],
      allowFlag: (name) => `--heal-allow=${playbook.id}:${name}`,
      flag() {},
      ...run,
    },
    options: playbook.options ?? {},
    hasLockFile: () => hasLockFile,
    providerUse: (name) => ({ version: versions[name], constraints: [] }),
    state: async () => new State(JSON.stringify({ version: 4, serial: 1, lineage: 'l', resources })),
    backend: { type: 'http', readUnsavedState() {}, ...backend },
    plan: async () => plan,
    unrefreshedPlan: async () => unrefreshedPlan,
    dependencies: (of) =>
      new Dependencies(of, {
        local() {},
        mayMissBlocks: () => false,
        blocks: () => [],
        declarationsOf: () => readSource('main.tf', sources).blocks,
      }),
    namesakes: () => namesakes,
    deletedBefore: () => deletedBefore,
    azure: async () => reader,
    signIn: async () => ({ isCertain: true, namesClient: false, ...signIn }),
    hasProvisioner: (address) => provisioned.includes(address),
    isDenied: (address) => denied.includes(address),
    subscription: async () => subscription,
    features: async () => features ?? undefined,
  };
}
