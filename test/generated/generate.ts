import { createHash } from 'node:crypto';
import fc from 'fast-check';

/** The scenario of a seed, as plain data: a stack, how its second version is approved, and what goes wrong. */
export function generate(seed) {
  const drawn = draw(SCENARIO, seed);
  // Drawn apart from the rest, so that a seed keeps its stack and its trouble.
  const { ofBlocks, ...values } = draw(valuesFor(KINDS[seed % KINDS.length]), scramble(seed));
  const { blocks, moduleStart, moduleSize, cancel, meddling, failures, ...choices } =
    seed % 6 === 0 ? forPartialHeal(drawn) : drawn;
  const resources = blocks.map((block, index) => ({
    ...block,
    ...ofBlocks[index],
    name: `r${index}`,
    inModule: index >= moduleStart && index < moduleStart + moduleSize,
  }));
  const { signal, at, before } = cancel;
  if (signal && at === 'script') failures[0].outcomes = [...failures[0].outcomes.slice(1), signal];
  const cancels = signal && at === 'command' ? [{ kind: signal, before }] : [];
  const review = choices.approval === 'saved-plan' ? draw(REVIEW, seed) : undefined;
  return { seed, ...choices, ...values, review, resources, failures, events: [...meddling, ...cancels] };
}

const draw = (arbitrary, seed) => structuredClone(fc.sample(arbitrary, { seed, numRuns: 1, unbiased: true })[0]);
/** Draws from one seed, or from two that are a fixed way apart, begin with related numbers. */
const scramble = (seed) => createHash('sha256').update(String(seed)).digest().readInt32LE();

/** Chance alone seldom gives an unknown failure beside a known one that does not wait for it. */
function forPartialHeal(drawn) {
  const [{ pick }] = drawn.failures;
  const blocks = drawn.blocks.map((block, index) => ({
    ...block,
    trigger: 'version',
    ...(index % 2 && { link: 'none' }),
  }));
  const failures = [
    { pick, outcomes: ['unknown'] },
    ...[2, 3, 5].map((step) => ({ pick: pick + step, outcomes: ['known'] })),
  ];
  return { ...drawn, blocks, failures, meddling: drawn.meddling.slice(1) };
}

/** One of the values, each as often as the number before it says. */
const weighted = (...pairs) => fc.oneof(...pairs.map(([weight, value]) => ({ weight, arbitrary: fc.constant(value) })));
const percent = (share) => weighted([share, true], [100 - share, false]);
const oneOf = fc.constantFrom;
const listOf = (item, sizes) => sizes.chain((size) => fc.array(item, { minLength: size, maxLength: size }));

const MOST_BLOCKS = 5;
/** A position in a list that is not known yet. It wraps around. */
const PICK = fc.nat(59);
const SOURCE = oneOf('literal', 'variable', 'file', 'data');
/** The number of instances in the first version and in the second. */
const SIZES = oneOf([1, 1], [2, 2], [1, 2], [2, 1]);

const BLOCK = fc.record({
  life: weighted([6, 'kept'], [3, 'added'], [1, 'removed']),
  repeat: weighted([3, 'single'], [1, 'count'], [1, 'for_each']),
  sizes: SIZES,
  inputSource: SOURCE,
  scriptSource: SOURCE,
  inputChanges: percent(50),
  trigger: weighted([4, 'none'], [4, 'version'], [1, 'data'], [1, 'file']),
  createBeforeDestroy: percent(20),
  link: weighted([2, 'none'], [3, 'depends_on'], [3, 'input'], [1, 'triggers_replace'], [3, 'replace_triggered_by']),
  upstream: PICK,
});

/** What the script of one approved create or destroy does on each try. After the last, it succeeds. */
const FAILURE = fc.record({
  pick: PICK,
  outcomes: weighted([14, ['known']], [3, ['known', 'known']], [2, ['unknown']], [1, ['known', 'unknown']]),
});

/** A terraform command that follows the first apply: the nth of any kind, or the nth plan or apply. */
const MOMENT = weighted([4, 'any 1'], [1, 'any 2'], [1, 'any 4'], [3, 'plan 1'], [1, 'plan 2'], [2, 'apply 1']);

const MEDDLING = fc.record({
  kind: oneOf(
    'writer-adds',
    'writer-updates',
    'edit-inputs',
    'edit-scripts',
    'edit-adds',
    'edit-removes',
    'file',
    'data',
    'data',
    'workspace',
  ),
  before: MOMENT,
});

/** Whether a saved plan is made and applied under `reviewed`, and which object then fails every refresh. */
const REVIEW = fc.option(fc.record({ orphan: fc.option(PICK, { freq: 4 }), isListEmptied: percent(15) }), { freq: 2 });

/** Four seeds in seven have a value that makes every plan show a change again: a shared `uuid()`, or a time stamp. */
const KINDS = ['plain', 'plain', 'shared', 'stamped', 'plain', 'shared', 'stamped'];

const valuesFor = (kind) =>
  fc.record({
    ofBlocks: listOf(
      fc.record({
        sharedUuid: kind === 'shared' ? oneOf('none', 'input', 'script') : fc.constant('none'),
        hasTimestamp: kind === 'stamped' ? percent(40) : fc.constant(false),
        hasOwnUuid: percent(25),
        // Or else it takes the file from a local.
        callsFile: percent(50),
      }),
      fc.constant(MOST_BLOCKS),
    ),
    moduleUuid: oneOf('local.shared', 'uuid()'),
    isPathComputed: percent(50),
    outputs: fc.oneof(
      fc.constant([]),
      fc.subarray(['variable', 'file', 'data', 'id', 'value', ...(kind === 'shared' ? ['shared'] : [])]),
    ),
    outputBlock: PICK,
    // A file that only scripts read, so that no plan records it. It is then the one that gets edited.
    hasScriptFile: percent(40),
  });

const SCENARIO = fc.record({
  blocks: fc.array(BLOCK, { minLength: 2, maxLength: MOST_BLOCKS }),
  moduleStart: fc.nat(2),
  moduleSize: weighted([3, 0], [1, 1], [1, 2]),
  moduleSizes: fc.option(SIZES, { freq: 2 }),
  changedSources: fc.subarray(['variable', 'file', 'data']),
  history: weighted([16, 'change'], [2, 'first-apply'], [1, 'destroy']),
  replace: fc.option(PICK, { freq: 2 }),
  workspace: weighted([3, 'default'], [1, 'selected'], [1, 'variable']),
  approval: oneOf('saved-plan', 'auto-approve'),
  style: weighted(
    [10, { binary: 'terraform', flags: ['-no-color'] }],
    [3, { binary: 'terraform', flags: [] }],
    [3, { binary: 'terraform', flags: ['-json'] }],
    [1, { binary: 'tofu', flags: ['-no-color'] }],
    [2, { binary: 'tofu', flags: ['-no-color', '-concise'] }],
  ),
  failures: listOf(FAILURE, weighted([3, 1], [1, 2])),
  meddling: listOf(MEDDLING, weighted([11, 0], [8, 1], [1, 2])),
  cancel: fc.record({
    signal: weighted([40, null], [1, 'SIGINT'], [1, 'SIGTERM'], [1, 'SIGHUP'], [3, 'SIGKILL']),
    at: oneOf('script', 'command'),
    before: MOMENT,
  }),
});
