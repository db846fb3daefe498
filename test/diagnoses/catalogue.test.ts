import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { listDiagnoses } from '../../diagnoses/index.js';

const ids = listDiagnoses().map(({ id }) => id);

test("the list has each file once, with a team's own first and azure-rejected last", () => {
  const files = readdirSync('diagnoses').filter((name) => name.endsWith('.ts') && name !== 'index.ts');
  expect(files.sort()).toEqual(ids.map((id) => `${id}.ts`).sort());
  expect([listDiagnoses([{ id: 'own' }])[0].id, ids.at(-1)]).toEqual(['own', 'azure-rejected']);
});
