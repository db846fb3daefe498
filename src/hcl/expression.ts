export type Expression =
  | { kind: 'literal'; value: string | number | boolean | null }
  | { kind: 'template'; parts: Expression[] }
  /** A bare word, such as the `var` of `var.x`. */
  | { kind: 'name'; name: string }
  | { kind: 'attribute'; of: Expression; name: string }
  | { kind: 'index'; of: Expression; key: Expression }
  | { kind: 'tuple'; items: Expression[] }
  /** A key that is a string was written as a bare word. */
  | { kind: 'object'; entries: [key: string | Expression, value: Expression][] }
  | { kind: 'call'; name: string; operands: Expression[] }
  | { kind: 'operation'; operator: string; operands: Expression[] }
  | { kind: 'conditional'; condition: Expression; whenTrue: Expression; whenFalse: Expression }
  /** What tf never evaluates, such as a `for` or a heredoc. Its parts still show its references and strings. */
  | { kind: 'opaque'; parts: Expression[] };

export const literal = (value: string | number | boolean | null): Expression => ({ kind: 'literal', value });

export const opaque = (parts: Expression[] = []): Expression => ({ kind: 'opaque', parts });

/** Terraform takes "true" for true. */
export const isTrue = (expression: Expression | undefined): boolean =>
  expression?.kind === 'literal' && String(expression.value) === 'true';

/** Every piece of literal text, with its escapes undone. A heredoc gives its lines. */
export function literalsIn(expression: Expression): string[] {
  if (expression.kind !== 'literal') return partsOf(expression).flatMap(literalsIn);
  return typeof expression.value === 'string' ? [expression.value] : [];
}

export function numbersIn(expression: Expression): number[] {
  if (expression.kind !== 'literal') return partsOf(expression).flatMap(numbersIn);
  return typeof expression.value === 'number' ? [expression.value] : [];
}

/** Every reference, with `[]` for each index or splat: `a.b[var.c].d` gives `a.b[].d` and `var.c`. */
export function referencesIn(expression: Expression): string[] {
  let path = '';
  let root = expression;
  const inKeys: string[] = [];
  while (root.kind === 'attribute' || root.kind === 'index') {
    path = (root.kind === 'attribute' ? `.${root.name}` : '[]') + path;
    if (root.kind === 'index') inKeys.unshift(...referencesIn(root.key));
    root = root.of;
  }
  const own = root.kind === 'name' && path ? [root.name + path] : partsOf(root).flatMap(referencesIn);
  return [...own, ...inKeys];
}

/** The name of every function that it calls. */
export const callsIn = (expression: Expression): string[] => [
  ...(expression.kind === 'call' ? [expression.name] : []),
  ...partsOf(expression).flatMap(callsIn),
];

export function partsOf(expression: Expression): Expression[] {
  switch (expression.kind) {
    case 'literal':
    case 'name':
      return [];
    case 'template':
    case 'opaque':
      return expression.parts;
    case 'attribute':
      return [expression.of];
    case 'index':
      return [expression.of, expression.key];
    case 'tuple':
      return expression.items;
    case 'object':
      return expression.entries.flat().filter((part) => typeof part !== 'string');
    case 'call':
    case 'operation':
      return expression.operands;
    case 'conditional':
      return [expression.condition, expression.whenTrue, expression.whenFalse];
  }
}
