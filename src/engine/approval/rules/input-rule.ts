import { isDeepStrictEqual } from 'node:util';
import { withoutKeys } from '../../../support/address.js';
import { isRecord } from '../../../support/json.js';
import { groupBy } from '../../../support/values.js';
import type { Reference } from '../../../terraform/dependencies.js';
import { actionOf, findAction, findDeclaration, holdsMark } from '../../../terraform/plan.js';
import type { Instance } from '../../../terraform/state.js';
import type { Call } from '../../../terraform/tracer.js';
import { type RuleInput, forEachChange, type Violation, type Rule, type PairedChange } from './rule.js';
import {
  isStampedTags,
  listPlannedArguments,
  listUnplannedArguments,
  mayBeUnknown,
  PROVISIONING,
} from './hidden-arguments.js';
import { comparePrinted } from './printed-rule.js';

/**
 * A new plan reads data sources and files again. Where a planned value is known, other rules compare it with the approved
 * one. This rule covers the rest: unknown values, provisioners and provider blocks. Their sources must not have changed.
 */
export const sameInputs: Rule = (pairs, input) => {
  const { approved, candidate, dependencies, tracer } = input;
  if (!approved) return [];
  const recorded = [...(approved.archive?.functionResults ?? [])];
  const hasFileChanged = recorded.some(
    ([call, result]) => (candidate.archive?.functionResults.get(call) ?? result) !== result,
  );
  const files = hasFileChanged ? [{ address: 'A file that the configuration reads', reason: 'has changed' }] : [];
  // A plan file records what its file functions returned. But not for a provisioner, or a template with an unknown value.
  const isRecorded = ({ name }: Call, argument: string) =>
    recorded.length > 0 && name !== 'templatefile' && !PROVISIONING.includes(argument);
  const findFile = (calls: Call[], argument = '') =>
    calls.map((call) => (isRecorded(call, argument) ? undefined : input.findChangedFile(call))).find(Boolean);

  const reads = new ChangedReads(input);
  const changes = forEachChange((pair) => {
    const { address } = pair.change;
    const names = listUncompared(pair, input);
    const references = () => [
      ...dependencies.referencesOfProvider(address),
      ...names.flatMap((name) => dependencies.referencesOf(address, name)),
    ];
    const read = reads.isEmpty ? undefined : reads.findIn(references());
    return describe(read ?? names.map((name) => findFile(tracer.callsBehind(address, name), name)).find(Boolean));
  });
  const outputs = Object.entries(candidate.plan.output_changes ?? {}).flatMap(([name, { actions }]): Violation[] => {
    const isCompared = !approved.plan.isPrinted && !holdsMark(approved.plan.output_changes?.[name]?.after_unknown);
    if (isCompared || (approved.plan.isPrinted && actions[0] === 'no-op')) return [];
    const source = reads.findIn(dependencies.referencesOfOutput(name)) ?? findFile(tracer.callsBehindOutput(name));
    return source ? [{ address: `output.${name}`, reason: describe(source) ?? '' }] : [];
  });
  return [...changes(pairs, input), ...outputs, ...files];
};

/** The arguments that the change takes, and whose approved values are not known. */
export function listUncompared(pair: PairedChange, input: RuleInput): string[] {
  const { change, counterpart } = pair;
  if (!['create', 'update', 'replace'].includes(actionOf(change))) return [];
  const isUncompared = (name: string) =>
    input.approved?.plan.isPrinted
      ? comparePrinted(pair, name, input) !== 'same'
      : counterpart !== undefined && (mayBeUnknown(counterpart, name) || isStampedTags(change, name, input.tracer));
  const planned = listPlannedArguments(counterpart ?? change, input.tracer);
  return [...planned.filter(isUncompared), ...listUnplannedArguments(change, input.tracer)];
}

const describe = (source: string | undefined) => source && `depends on ${source}, which has changed since the approval`;

/** The data sources that the approved plan or its apply had read, and that now give something else or nothing yet. */
class ChangedReads {
  readonly #byBlock: Map<string, [before: unknown, now: unknown][]>;

  constructor(private readonly input: RuleInput) {
    const { approved, candidate, lateReads = [] } = input;
    const pairOf = ({ address, attributes }: Instance): [unknown, unknown] => {
      const isDeferred = findAction(candidate.plan, address) === 'read';
      return [attributes, isDeferred ? undefined : (candidate.archive?.state.get(address)?.attributes ?? attributes)];
    };
    const planned = ((approved?.archive?.state ?? approved?.stateAfter)?.instances ?? []).filter(
      ({ mode, address }) => mode === 'data' && !this.#wasDeferred(address),
    );
    // If the candidate defers a read again, it happens after all that it depends on, just as in the approved apply.
    const late = lateReads.filter(({ address }) => findAction(candidate.plan, address) !== 'read');
    const changed = [...planned, ...late].filter((read) => !isDeepStrictEqual(...pairOf(read)));
    const groups = groupBy(changed, ({ address }) => withoutKeys(address));
    this.#byBlock = new Map([...groups].map(([block, instances]) => [block, instances.map(pairOf)]));
  }

  get isEmpty(): boolean {
    return this.#byBlock.size === 0;
  }

  /** The first changed data source that these references read, also through a read that was left for the apply. */
  findIn(references: readonly Reference[], visited = new Set<string>()): string | undefined {
    for (const { block, path } of references) {
      if (this.#byBlock.get(block)?.some(([before, now]) => differsAt(before, now, path))) return block;
      if (!/(?:^|\.)data\./.test(block) || visited.has(block)) continue;
      visited.add(block);
      const { approved, candidate, dependencies } = this.input;
      if (!approved?.plan.resource_changes?.some(({ address }) => withoutKeys(address) === block)) continue;
      const names = Object.keys(findDeclaration(candidate.plan, block)?.expressions ?? {});
      const behind = this.findIn(
        names.flatMap((name) => dependencies.referencesOf(block, name)),
        visited,
      );
      if (behind) return behind;
    }
    return undefined;
  }

  #wasDeferred(address: string): boolean {
    return this.input.approved !== undefined && findAction(this.input.approved.plan, address) === 'read';
  }
}

function differsAt(before: unknown, now: unknown, [step, ...rest]: readonly string[]): boolean {
  if (step === undefined || !isRecord(before) || !isRecord(now)) return !isDeepStrictEqual(before, now);
  // State wraps a value of no fixed type, such as another state's outputs, as { value, type }.
  if (!(step in before) && 'value' in before && 'type' in before)
    return differsAt(before.value, now.value, [step, ...rest]);
  return step in before ? differsAt(before[step], now[step], rest) : !isDeepStrictEqual(before, now);
}
