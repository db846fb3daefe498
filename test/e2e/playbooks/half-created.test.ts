import { expect } from 'vitest';
import { applyWith, AUTO, exited, requireCleanPlan, test } from '../../support/e2e.js';
import { refuseReadBack } from '../../support/faults.js';
import { connector, connectorId, data, provisioner, recoverAndTaint } from '../../support/stacks.js';

const SAVED = ['apply', '-no-color', '--heal=auto', 'p'];
const deletes = (bed) => bed.azure.writes().filter((write) => write.startsWith('DELETE'));

/** Azure makes the connector, and the provider's read after that is refused. */
function taintConnector(bed, more) {
  const id = connectorId(bed, 'c');
  bed.configure(connector('c', 'tags = { team = "a" }') + more);
  refuseReadBack(bed, id);
  bed.write({ '.tf-heal.yaml': 'options:\n  operation-in-progress: { wait: 1s }\n' });
  return id;
}

test.for([[SAVED], [AUTO]])(
  'finishes it with an update, and then what waited for it, under %j',
  async ([args], { bed }) => {
    const after = data('after', `input = azurerm_databricks_access_connector.c.id\n${provisioner('echo x >> ran')}`);
    const id = taintConnector(bed, after);
    if (args === SAVED) await bed.arrange(['plan', '-out=p']);
    // As when the create had not got as far as these.
    exited(await applyWith(bed, args, () => (bed.azure.resource(id).tags = {})), 0);

    expect(deletes(bed)).toEqual([]);
    expect(bed.azure.resource(id).tags).toEqual({ team: 'a' });
    expect(bed.read('ran')).toBe('x\n');
    expect(bed.journal()).toMatchObject([
      { outcome: 'healed', changes: [{ action: { kind: 'untaint' }, status: 'done' }] },
    ]);
    await requireCleanPlan(bed);
  },
);

test('keeps a vault that the create recovered', async ({ bed }) => {
  const id = recoverAndTaint(bed);
  exited(await bed.tf(AUTO), 0);
  expect(bed.azure.writes()).toEqual([`PUT ${id}`]);
  await requireCleanPlan(bed);
});

test('stops where the refresh shows that only a replacement would do', async ({ bed }) => {
  const id = recoverAndTaint(bed);
  await bed.arrange(['plan', '-out=p']);
  const { stderr } = exited(await applyWith(bed, SAVED, () => (bed.azure.resource(id).location = 'northeurope')), 1);
  expect(stderr).toContain('would be replaced, but was approved to be created');
  expect(deletes(bed)).toEqual([]);
});
