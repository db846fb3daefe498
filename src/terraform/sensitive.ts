import { isRecord } from '../support/json.js';
import { scalarsIn } from '../support/values.js';
import type { ConfiguredModule, PlanExpression, Plan } from './plan.js';

/** Every string and number that a plan marks as sensitive, whichever variable, function or schema marked it. */
export function findSensitiveValues(plan: Plan): string[] {
  const changes = [
    ...[...(plan.resource_changes ?? []), ...(plan.resource_drift ?? [])].map(({ change }) => change),
    ...Object.values(plan.output_changes ?? {}),
  ];
  const values = Object.fromEntries(Object.entries(plan.variables ?? {}).map(([name, { value }]) => [name, value]));
  return [
    ...changes.flatMap(({ before, before_sensitive: marks }) => findMarked(before, marks)),
    ...changes.flatMap(({ after, after_sensitive: marks }) => findMarked(after, marks)),
    ...findInVariables(plan.configuration?.root_module, values),
  ];
}

/** `marks` mirrors the value, with `true` for each sensitive part. */
function findMarked(value: unknown, marks: unknown): string[] {
  if (marks === true) return scalarsIn(value);
  if (typeof marks !== 'object' || marks === null || typeof value !== 'object' || value === null) return [];
  return Object.entries(marks).flatMap(([key, inner]) => findMarked((value as Record<string, unknown>)[key], inner));
}

/** A variable's value is sensitive on its own too, where a resource holds it only as part of a longer string. */
function findInVariables(module: ConfiguredModule | undefined, values: Record<string, unknown>): string[] {
  const own = Object.entries(module?.variables ?? {}).flatMap(([name, { sensitive }]) =>
    sensitive ? scalarsIn(values[name]) : [],
  );
  const nested = Object.values(module?.module_calls ?? {}).flatMap((call) => {
    const given = Object.entries(call.expressions ?? {}).map(([name, expression]) => {
      const { constant_value: constant, references: [reference = ''] = [] } = expression as PlanExpression;
      const path = /^var\.([\w.-]+)$/.exec(reference)?.[1]?.split('.');
      const passedOn = path?.reduce<unknown>((value, key) => (isRecord(value) ? value[key] : undefined), values);
      return [name, constant ?? passedOn] as const;
    });
    return findInVariables(call.module, Object.fromEntries(given));
  });
  return [...own, ...nested];
}
