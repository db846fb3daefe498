import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { evaluate } from '../../src/hcl/evaluate.js';
import { loadHclParser } from '../../src/hcl/parser.js';
import { parseExpression } from '../../src/hcl/read-expression.js';
import { writeValue } from '../../src/hcl/write.js';

beforeAll(loadHclParser);

const SEED = 14;

test('a value is written as text that means the same, on one line', () => {
  const text = fc.oneof(
    fc.string({ unit: 'grapheme' }),
    fc.constantFrom('${a}', '%{if}', '$${', '##vso[x]', '\n"\\', 'for', 'null'),
  );
  const values = fc.letrec((tie) => ({
    any: fc.oneof(
      { depthSize: 'small' },
      text,
      fc.nat(),
      fc.boolean(),
      fc.array(tie('any'), { maxLength: 3 }),
      fc.dictionary(text, tie('any'), { maxKeys: 3, noNullPrototype: true }),
    ),
  })).any;
  const property = fc.property(values, (given) => {
    expect(writeValue(given)).not.toMatch(/\n|##vso\[/);
    expect(evaluate(parseExpression(writeValue(given)), {})).toEqual(given);
  });
  fc.assert(property, { seed: SEED, numRuns: 300 });
});
