// Turns a seed into a stack, a command and trouble, and plays it through the engine on fakes.
import stateLocked from '../../playbooks/state-locked.js';
import stateNotSaved from '../../playbooks/state-not-saved.js';
import updateNotSent from '../../playbooks/update-not-sent.js';
import { needsPreparing } from '../../src/journal/review.js';
import { refuse, warn } from '../../src/playbook-api/playbook.js';
import { requireWithinLimit } from '../../src/terraform/limits.js';
import { A, B, C, runHeal } from './engine.js';
import { deleteGrant, on, playbook, repairOf, seen, wait } from './fake-playbooks.js';
import { idOf, LOCKED } from './fake-terraform.js';
import { loseStateIn } from './outage.js';

const ADDRESSES = [A, B, C, 'terraform_data.d'];
const ERRORS = [
  ...['busy', 'busy', 'busy', 'throttled', 'curious', 'curious', 'exists', 'foreign', 'fallback', 'collides'],
  ...['unsure', 'vague', 'inconsistent', 'unregistered', 'strange', 'expecting', 'Plugin did not respond'],
];
const LOCK_ERROR = { summary: LOCKED, detail: 'Lock Info: ID: theirs Path: p Operation: OperationTypeApply Who: x' };

/** The runs of one seed: its command, and then the apply of a plan that it kept for review, if it kept one. */
export async function playSeed(seed) {
  const dice = makeDice(seed);
  const stack = rollStack(dice);
  const playbooks = () => rollPlaybooks(makeDice(-seed), stack);
  const options = rollOptions(dice, stack);
  const runs = [await runHeal({ ...stack, ...options, playbooks: playbooks() })];
  while (runs.length < 3 && runs.at(-1).terraform.keptFile?.archive.review) {
    const { keptFile, resources, serial, remote, fails } = runs.at(-1).terraform;
    const next = rollOptions(dice, stack, { command: 'apply p', mode: dice.chance(0.9) ? 'reviewed' : 'auto' });
    next.settings.preflight = needsPreparing(JSON.parse(keptFile.archive.review));
    const before = (world) => {
      Object.assign(world.terraform, structuredClone({ resources, serial, remote, fails }), { planFile: keptFile });
      next.before(world);
    };
    runs.push(await runHeal({ ...stack, ...next, playbooks: playbooks(), before }));
  }
  return runs;
}

function makeDice(seed) {
  let state = Math.imul(seed, 2654435761) || 1;
  const next = () => {
    for (let round = 0; round < 3; round++) {
      state ^= state << 13;
      state ^= state >>> 17;
      state ^= state << 5;
    }
    return (state >>> 0) / 2 ** 32;
  };
  const below = (limit) => Math.floor(next() * limit);
  return { below, chance: (share) => next() < share, pick: (...items) => items[below(items.length)] };
}

function rollStack({ below, chance, pick }) {
  const stack = { config: {}, state: {}, remote: {}, fails: {}, dependsOn: {} };
  const addresses = ADDRESSES.slice(0, 1 + below(4));
  for (const [index, address] of addresses.entries()) {
    const change = pick('create', 'create', 'create', 'update', 'update', 'replace', 'delete', 'none');
    const values = { name: 'one', size: 1, parameter_values: 'x' };
    const changed = { update: { size: 2 }, replace: { name: 'two' } }[change];
    if (change !== 'create') stack.state[address] = values;
    if (change !== 'delete') stack.config[address] = { ...values, ...changed };
    if (change === 'create' ? chance(0.8) : chance(0.1)) stack.remote[address] = { ...values, size: pick(1, 1, 7) };
    if (index > 0 && chance(0.3)) stack.dependsOn[address] = [addresses[below(index)]];
    const leaves = () => (change === 'update' ? pick('saved', 'hidden') : change === 'create' ? 'tainted' : undefined);
    stack.fails[address] = Array.from({ length: pick(0, 0, 1, 1, 1, 2, 3) }, () => ({
      summary: pick(...ERRORS),
      leaves: chance(0.25) ? leaves() : undefined,
    }));
  }
  return stack;
}

function rollPlaybooks({ chance, pick }, { config }) {
  const addresses = Object.keys(config);
  const address = pick(...addresses) ?? A;
  const foreseeing = (share) => (chance(share) ? { foresee: () => [seen(address)] } : {});
  let brokenFor = chance(0.12) ? pick(1, 1, 9) : 0;
  const isUnchecked = chance(0.05);
  const fallback = (at) => ({ otherwise: { actions: [deleteGrant(at)], warning: 'It is deleted.' } });
  const withChoice = (finding) => [{ label: 'This', repair: repairOf(finding, [deleteGrant(finding.address)]) }];
  const expect = [{ kind: 'application-succeeded', id: idOf(address) }];
  return [
    stateNotSaved,
    ...(chance(0.5) ? [stateLocked] : []),
    ...(chance(0.8) ? [updateNotSent] : []),
    playbook('throttled', () => [wait({ lowersParallelism: true, retries: 2 })]),
    playbook('expecting', (finding) => repairOf(finding, [wait()], { expect })),
    playbook('curious', async (finding, evidence) => {
      await Promise.all([evidence.state(), evidence.plan(), evidence.azure(finding.address)]);
      return [wait({ reason: `try ${evidence.run.earlierErrors(finding.address).length}`, patience: 3000 })];
    }),
    playbook('fallback', (finding) => [on('import', finding.address, fallback(finding.address))]),
    playbook('vague', (one) => refuse(one, { reason: 'Two.', next: 'Pick.', choices: withChoice(one) })),
    playbook('early', () => [{ kind: 'apply-first', targets: [address] }]),
    playbook('foreign', (one) => repairOf(one, [on('import', one.address)], { adopts: true }), foreseeing(0.2)),
    playbook('churn', () => [{ kind: 'avoid-churn', address, reads: [A] }], foreseeing(0.1)),
    playbook('doomed', (finding) => refuse(finding, { reason: 'No.', next: 'Look.' }), foreseeing(0.04)),
    playbook(
      'unsure',
      (finding) => ({
        ...(finding.diagnostic ? refuse(finding, { reason: 'Unsure.', next: 'Look.' }) : warn(finding, 'It may.')),
        reviewable: repairOf(finding, [deleteGrant(finding.address)]),
      }),
      foreseeing(0.3),
    ),
    playbook('half', (finding) => [on('untaint', finding.address)], {
      examine: (suspects) => suspects.filter(({ isHalfMade }) => isHalfMade).map((one) => seen(one.address)),
    }),
    playbook('broken', (finding) => [on('redeploy', finding.address)], {
      foresee: () => (isUnchecked ? [{ address, unchecked: '503' }] : []),
      examine(suspects) {
        if (isUnchecked) return [{ address, unchecked: '503' }];
        return suspects.some((one) => one.address === address) && brokenFor-- > 0 ? [seen(address)] : [];
      },
    }),
  ];
}

function rollOptions(dice, stack, given = {}) {
  const { chance, pick } = dice;
  const applies = ['apply -auto-approve', 'apply -auto-approve', 'apply plan.tfplan', 'apply plan.tfplan', 'apply'];
  const base = given.command ?? pick(...applies, 'plan', 'plan -out=p -detailed-exitcode', 'plan -out=p');
  const flags = [`-replace=${A}`, '-concise', '-json', '-lock=false', '-lock-timeout=1s', '-state-out=o'];
  const command = base.replace(/^\w+/, (word) => (chance(0.2) ? `${word} ${pick(...flags)}` : word));
  const isApply = base.startsWith('apply');
  const mode =
    given.mode ?? (base.includes('-out') ? 'reviewed' : pick('auto', 'auto', 'auto', 'auto', 'safe', 'ask', 'dry-run'));
  const settings = {
    mode,
    allow: chance(0.3) ? ['foreign', 'collides', 'orphaned', 'state-locked:theirs'] : [],
    deny: chance(0.05) ? [pick('busy', 'broken', `collides:${A}`)] : [],
    finish: isApply && chance(0.04) ? [pick(A, `${A}.size`)] : [],
    preflight: isApply && chance(0.2),
    planOut: chance(0.35) ? 'next' : undefined,
    attempts: chance(0.05) ? 2 : undefined,
    budget: chance(0.05) ? 1500 : 600_000,
    report: chance(0.2) ? 'report.json' : undefined,
  };
  const [isFaithful, marksValues] = [chance(0.85), chance(0.3)];
  const troubles = rollTroubles(dice);
  const call = (name) => (first, second) => troubles.forEach((trouble) => trouble[name]?.(first, second));
  return {
    ...{ command, settings, canPlan: chance(0.92) || mode === 'reviewed', planFails: rollPlanFailures(dice, stack) },
    answers: chance(base === 'apply' || mode === 'ask' ? 0.85 : 0.15) ? [] : undefined,
    directory: { isTemporaryCopyFaithful: () => isFaithful, marksValues: () => marksValues },
    diagnoses: [DIAGNOSIS],
    ...{ duringWait: call('duringWait'), onEvent: call('onEvent') },
    before(world) {
      if (world.prompter) answerAtRandom(world, dice);
      call('before')(world);
    },
  };
}

const DIAGNOSIS = {
  ...{ id: 'any', title: 'Any error', permissions: [] },
  recognise: ({ summary }) => ({ cause: `It said ${summary}.`, next: 'Fix it.' }),
  investigate: async (_, evidence) => ({
    cause: `The plan has ${(await evidence.plan())?.resource_changes.length} resources.`,
    next: 'Fix it.',
  }),
};

function rollPlanFailures({ chance, pick }, { state }) {
  if (chance(0.6)) return [];
  const [address = A] = Object.keys(state);
  const orphaned = ({ refresh }, { resources }) =>
    refresh && resources[address]?.size === state[address]?.size && state[address] && { summary: 'orphaned', address };
  const early = ({ targets }, { resources }) => !targets && resources[address]?.size === 1 && 'early';
  const once = () =>
    pick('busy', 'curious', 'strange', 'Module not installed', LOCK_ERROR, LOCK_ERROR, undefined, undefined, {
      summary: pick('unregistered', 'bad value'),
      address,
      file: 'main.tf',
    });
  return pick(orphaned, orphaned, early, [once()], [once()], [once(), once()], [once(), once(), once()]);
}

function answerAtRandom({ prompter, questions }, { chance, below }) {
  const answer = async (asked, value) => {
    questions.push(asked);
    return chance(0.03) ? undefined : value;
  };
  prompter.confirm = (question) => answer({ question }, chance(0.85));
  prompter.choose = (question, labels) => answer({ question, labels }, below(2) - 1);
  prompter.approveRepairs = (repairs, { actors, question }) =>
    answer(
      { question, actors, repairs },
      [...repairs.keys()].filter(() => chance(0.8)),
    );
}

function rollTroubles({ below, chance, pick }) {
  const atEvent = (meddle) => {
    let left = below(8);
    return { onEvent: (_, world) => left-- === 0 && meddle(world) };
  };
  const refusal = Object.assign(new Error('no'), { statusCode: pick(403, 500) });
  const cause = pick('signal', 'deadline', 'closed');
  const tooLarge = (what) => async () => requireWithinLimit(what, 2 ** 30);
  const troubles = [
    [0.08, { before: (world) => startOutage(world, pick('runCommand', 'apply'), chance(0.3)) }],
    [0.06, atEvent(({ interrupt }) => interrupt(cause))],
    [0.04, atEvent(({ terraform }) => terraform.serial++)],
    [0.04, atEvent(({ terraform }) => (terraform.config[pick(A, B)] = { name: 'one', size: 9 }))],
    [0.02, atEvent(({ directory }) => (directory.listEditedFiles = () => ['main.tf']))],
    [0.02, atEvent(({ terraform }) => (terraform.pullState = tooLarge('state')))],
    [0.02, { before: ({ terraform }) => (terraform.pullState = tooLarge('state')) }],
    [
      0.03,
      { before: ({ terraform }) => (terraform.findOwnPlan = (result) => ({ result, open: tooLarge('planFile') })) },
    ],
    [0.01, { before: ({ terraform }) => (terraform.openPlanFile = tooLarge('planFile')) }],
    [0.04, { before: ({ terraform }) => failFirstPulls(terraform, 1 + below(2)) }],
    [0.05, { duringWait: ({ terraform }) => terraform.serial++ }],
    [0.5, { before: ({ backend }) => (backend.lock ??= { id: 'theirs' }) }],
    [0.06, { before: ({ azure }) => (azure.onPerform = () => Promise.reject(refusal)) }],
    [0.06, { before: ({ azure }) => (azure.onUndo = () => Promise.reject(refusal)) }],
    [0.05, { before: ({ azure }) => (azure.isCertain = false) }],
    [0.2, { before: ({ azure }) => (azure.application = { status: 'found', value: { provisioningState: 'Failed' } }) }],
  ];
  return troubles.flatMap(([share, trouble]) => (chance(share) ? trouble : []));
}

function startOutage(world, method, staysDown) {
  loseStateIn(world, { method, then: ({ backend }) => (backend.isDown = staysDown) });
}

function failFirstPulls(terraform, count) {
  const pull = terraform.pullState.bind(terraform);
  terraform.pullState = () => (count-- > 0 ? Promise.reject(new Error('no answer')) : pull());
}
