import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { failure } from '../azure-simulator/index.js';
import { TF } from '../support/bed.js';
import { AUTO, exited, test, until } from '../support/e2e.js';
import { changeAfter } from '../support/faults.js';
import { arrangeScenario } from '../support/scenarios.js';
import { assignment, deployApplication, eligibility, expireEligibilities } from '../support/stacks.js';

const RESIZE = [...AUTO, '-var=size=large'];
const idsOf = (bed) => bed.azure.assignments.map(({ id }) => id);

/** Kills tf just before or just after one of its own terraform commands. */
function killAt(bed, words, when) {
  const inner = `"${bed.env.TF_HEAL_BINARY ?? bed.binary}" "$@"`;
  const fatal = when === 'before' ? 'kill -9 $PPID' : `${inner}; kill -9 $PPID`;
  bed.write(
    { '../bin/fatal': `#!/bin/sh\ncase "$*" in ${words}) ${fatal}; touch ../killed; exit 1;; esac\nexec ${inner}\n` },
    0o755,
  );
  return { env: { TF_HEAL_BINARY: 'fatal' } };
}

test.for(['before', 'after'])(
  'killed %s the delete reaches Azure: history tells, and undo restores',
  async (when, { bed }) => {
    const duplicate = await deployApplication(bed);
    const { child, output, finished } = bed.spawn(TF, RESIZE);
    bed.azure.intercept({ method: 'DELETE', times: 1 }, (request, proceed) => {
      if (when === 'after') proceed();
      child.kill('SIGKILL');
      return 'drop';
    });
    await finished;
    expect(output.stderr).toContain(`az role assignment create --name ${duplicate.name}`);
    await until(() => bed.files('../tmp').every((name) => !name.includes('tf-heal')), 'the plans are removed');
    expect(exited(await bed.tf(['heal', 'history']), 0).stdout).toContain('HALF DONE');
    expect(exited(await bed.tf(['plan', '-var=unknown=1']), 1).stderr).toContain('left a repair half done');

    exited(await bed.tf(['heal', 'undo', '--yes']), 0);
    expect(idsOf(bed)).toEqual([duplicate.id]);
    expect(exited(await bed.tf(['heal', 'history']), 0).stdout).not.toContain('HALF DONE');
  },
);

test('an Azure that fails the delete, in each way, costs nothing', async ({ bed }) => {
  const duplicate = await deployApplication(bed);
  const faults = {
    403: () => failure(403, 'AuthorizationFailed', 'No.'),
    429: () => failure(429, 'TooManyRequests', 'Slow down.'),
    500: (request, proceed) => (proceed(), failure(500, 'InternalServerError', 'Done, but failed.')),
    dropped: (request, proceed) => (proceed(), 'drop'),
  };
  for (const [name, reply] of Object.entries(faults)) {
    const lift = bed.azure.intercept({ method: 'DELETE' }, reply);
    expect(exited(await bed.tf([...AUTO, `-var=size=${name}`]), 1).stderr).toContain('The repair failed in Azure');
    expect(idsOf(bed), name).toEqual([duplicate.id]);
    lift();
  }
});

test('when the restore fails too, a report file undoes it from another machine', async ({ bed }) => {
  const duplicate = await deployApplication(bed);
  bed.azure.intercept(
    { method: 'DELETE' },
    () => void (bed.azure.offer.failWith = { code: 'InvalidTemplate', message: 'No.' }),
  );
  const lift = bed.azure.intercept({ method: 'PUT', by: 'tf' }, () => failure(403, 'AuthorizationFailed', 'No.'));
  expect(exited(await bed.tf([...RESIZE, '--heal-report=report.json']), 1).stderr).toMatch(
    /Not undone: .*403[^]*az role assignment create/,
  );
  const elsewhere = { env: { TF_HEAL_DIR: bed.path('../other-journal') } };
  exited(await bed.tf(['heal', 'undo', 'report.json', '--yes'], elsewhere), 1);
  lift();
  exited(await bed.tf(['heal', 'undo', 'report.json', '--dry-run'], elsewhere), 0);
  exited(await bed.tf(['heal', 'undo', 'report.json', '--heal=dry-run'], elsewhere), 0);
  expect(idsOf(bed)).toEqual([]);
  exited(await bed.tf(['heal', 'undo', 'report.json', '--yes'], elsewhere), 0);
  expect(idsOf(bed)).toEqual([duplicate.id]);
});

test('killed around state rm: undo restores the entries, and keeps what was applied since', async ({ bed }) => {
  await expireEligibilities(bed);
  const before = bed.state();
  for (const when of ['before', 'after']) {
    expect((await bed.tf(AUTO, killAt(bed, '"state rm"*', when))).signal).toBe('SIGKILL');
    bed.write({ [`${when}.tf`]: `resource "terraform_data" "${when}" {}\n` });
    await bed.arrange(['apply', '-auto-approve', `-target=terraform_data.${when}`]);
    expect(Object.keys(bed.state())).toHaveLength(when === 'before' ? 4 : 3);
    exited(await bed.tf(['heal', 'undo', '--yes']), 0);
    expect(bed.state()).toMatchObject({ ...before, [`terraform_data.${when}`]: {} });
  }
  const { id } = bed.journal()[0];
  for (const path of [`runs/${id}.json`, `backups/${id}/1.tfstate`])
    expect(statSync(join(bed.journalDirectory, path)).mode & 0o777).toBe(0o600);
});

test('killed while it plans an import, and around the push of an import and a patch', async ({ bed }) => {
  const { principalId } = bed.azure.addAssignment();
  bed.configure(assignment(bed, 'reader', `"${principalId}"`, 'skip_service_principal_aad_check = true'));
  const args = [...AUTO, '--heal-allow=role-assignment-exists'];
  expect((await bed.tf(args, killAt(bed, '-chdir=*scratch*copy*', 'before'))).signal).toBe('SIGKILL');
  await until(() => bed.files('../tmp').every((name) => !name.includes('tf-heal')), 'the temporary copy is removed');
  expect(bed.files()).toEqual(expect.arrayContaining(['main.tf', '.terraform']));

  expect((await bed.tf(args, killAt(bed, '"state push"*', 'after'))).signal).toBe('SIGKILL');
  expect(Object.keys(bed.state())).toHaveLength(1);
  exited(await bed.tf(['heal', 'undo', '--yes']), 0);
  expect([bed.state(), bed.azure.assignments.length]).toEqual([{}, 1]);
});

test('a PIM removal is granted again after a failed create, a lost answer and a kill', async ({ bed }) => {
  const { principalId } = bed.azure.addSchedule({ requestAgedOut: true, endDateTime: '2031-01-01T00:00:00.000Z' });
  bed.configure(eligibility(bed, 'ops', `"${principalId}"`, 'justification = "on call"'));
  const args = [...AUTO, '--heal-allow=pim-exists'];
  const expectScheduleBack = () => {
    expect(bed.azure.schedules).toMatchObject([{ principalId, endDateTime: '2031-01-01T00:00:00.000Z' }]);
    Object.assign(bed.azure.schedules[0], { requestAgedOut: true, startDateTime: '2025-01-01T00:00:00Z' });
  };
  const whenRemoving = (act) =>
    bed.azure.intercept({ method: 'PUT', by: 'tf' }, (request, proceed) =>
      request.text.includes('AdminRemove') ? (proceed(), act()) : undefined,
    );

  bed.azure.intercept({ method: 'PUT', by: 'provider' }, () =>
    failure(400, 'RoleAssignmentRequestPolicyValidationFailed', 'No.'),
  );
  exited(await bed.tf(args), 1);
  expectScheduleBack();

  const lift = whenRemoving(() => failure(500, 'InternalServerError', 'Done, but failed.'));
  exited(await bed.tf(args), 1);
  expectScheduleBack();
  lift();

  // Interrupted while Azure still lists what it has agreed to remove.
  const interrupted = bed.spawn(TF, args);
  bed.azure.intercept({ method: 'PUT', by: 'tf', times: 1 }, (request, remove) => {
    const list = { method: 'GET', by: 'tf', path: /Schedules$/ };
    bed.azure.intercept({ ...list, times: 1 }, () => {
      interrupted.child.kill('SIGINT');
      // This read gets no answer, so the two that follow are the undo's.
      changeAfter(bed, 2, list, remove);
      return new Promise(() => {});
    });
    return { status: 201, body: {} };
  });
  expect(exited(await interrupted.finished, 1).stderr).toMatch(/Undone: Remove the eligible/);
  expectScheduleBack();

  const { child, finished } = bed.spawn(TF, args);
  whenRemoving(() => (child.kill('SIGKILL'), 'drop'));
  await finished;
  expect(bed.azure.schedules).toEqual([]);
  exited(await bed.tf(['heal', 'undo', '--yes']), 0);
  expectScheduleBack();
});

test.for(['provider-not-registered', 'soft-deleted'])(
  '%s stops with the az command when Azure refuses',
  async (id, { bed }) => {
    await arrangeScenario(bed, id);
    bed.azure.intercept({ by: 'tf', path: /register$|\/vaults\/kv-app$/ }, () =>
      failure(403, 'AuthorizationFailed', 'No.'),
    );
    expect(exited(await bed.tf([...AUTO, `--heal-allow=${id}`]), 1).stderr).toMatch(
      /403 AuthorizationFailed[^]*az (?:provider register|keyvault recover)/,
    );
    expect(bed.state()).toEqual({});
  },
);

test('changes nothing when the journal cannot be written', async ({ bed }) => {
  const duplicate = await deployApplication(bed);
  const { stderr } = exited(await bed.tf(RESIZE, { env: { TF_HEAL_DIR: bed.path('main.tf/journal') } }), 1);
  expect(stderr).toContain('The journal cannot be written');
  expect([idsOf(bed), bed.azure.writes('tf')]).toEqual([[duplicate.id], []]);
});

test('undoes the rest of a record that has a change of a newer kind, and keeps that change whole', async ({ bed }) => {
  await arrangeScenario(bed, 'already-exists');
  exited(await bed.tf([...AUTO, '--heal-allow=already-exists']), 0);
  const [record] = bed.journal();
  const newer = {
    ...record.changes[0],
    summary: 'Do something new',
    action: { kind: 'new-kind', detail: 1 },
    extra: 2,
  };
  bed.write({
    [`../journal/runs/${record.id}.json`]: JSON.stringify({ ...record, changes: [...record.changes, newer] }),
  });
  expect(exited(await bed.tf(['heal', 'history']), 0).stdout).toContain('Do something new');
  expect(exited(await bed.tf(['heal', 'undo', '--yes']), 1).stderr).toContain('"new-kind" needs a newer tf');
  expect(bed.state()).toEqual({});
  expect(bed.journal()[0].changes[1]).toEqual(newer);
});
