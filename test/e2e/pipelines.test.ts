import { execFileSync } from 'node:child_process';
import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { runRecord } from '../../src/journal/record.js';
import { ROOT } from '../support/bed.js';
import { APPLY, AUTO, exited, test } from '../support/e2e.js';
import { refuseWrites } from '../support/faults.js';
import { readGithubOutputs } from '../support/runner-log.js';
import { connector, connectorId, flaky } from '../support/stacks.js';

const github = (bed) => ({
  GITHUB_ACTIONS: 'true',
  GITHUB_WORKSPACE: bed.root,
  GITHUB_SHA: 'abc123',
  GITHUB_OUTPUT: bed.path('../outputs'),
  GITHUB_STEP_SUMMARY: bed.path('../summary'),
});

test('reports a heal to GitHub Actions and to a file, and a later success does not hide it', async ({ bed }) => {
  flaky(bed, '');
  const { stderr } = exited(await bed.tf([...APPLY, '--heal-report=report.json'], { env: github(bed) }), 0);
  expect(stderr).toMatch(/^::warning title=tf healed flaky,file=work\/main.tf,line=\d+::terraform_data.flaky: /m);
  expect(bed.read('../summary')).toContain('Lasting fix');
  const report = runRecord.parse(JSON.parse(bed.read('report.json')));
  expect(report).toMatchObject({ outcome: 'healed', commit: 'abc123', attempts: 2 });

  expect(exited(await bed.tf([...APPLY, '--heal-report=report.json'], { env: github(bed) }), 0).stderr).toBe('');
  expect(runRecord.parse(JSON.parse(bed.read('report.json'))).outcome).toBe('ok');
  const outputs = readGithubOutputs(bed.read('../outputs'));
  expect(outputs).toEqual({ outcome: 'healed', 'run-id': report.id, 'stop-code': '', repairs: '1' });
});

test('keeps a hostile name inert in every report, and its printed command works', async ({ bed }) => {
  const key = String.raw`a\n::error::x ##vso[task.complete] ##[error] 100% <b>[l](u) $(touch pwned) \"'`;
  bed.azure.addResource(connectorId(bed, 'app'));
  bed.configure(connector('app', `for_each = toset(["${key}"])`));
  const env = { ...github(bed), TF_BUILD: 'True', AGENT_TEMPDIRECTORY: bed.root };
  const { stderr } = exited(await bed.tf(APPLY, { env }), 1);

  const own = stderr.slice(stderr.indexOf('\ntf: ')).split('\n');
  const withoutOwnMarker = (line) =>
    line.replace(/^::\w+ [^:]*::|^##vso\[task\.(?:logissue|uploadsummary|setvariable)[^\]]*\]/, '');
  expect(own.map(withoutOwnMarker).filter((line) => /::|##\[|##vso\[/.test(line))).toEqual([]);
  expect(stderr).toContain('##vso[task.setvariable variable=tfHealOutcome;isOutput=true]needs-approval');
  expect(stderr).toMatch(/^::warning .*100%25/m);
  expect(bed.read('../summary').replace(/```[^]*?```/g, '')).not.toMatch(/<b>|\[l\]/);

  const command = /By hand\n +Run +(terraform -chdir=\S+ import .*)/.exec(stderr)[1];
  execFileSync('/bin/sh', ['-n', '-c', command]);
  exited(await bed.spawn('sh', ['-c', command]).finished, 0);
  expect([Object.keys(bed.state()).length, bed.files().includes('pwned')]).toEqual([1, false]);
});

test("does the job of setup-terraform's wrapper, and keeps its own commands out of the outputs", async ({ bed }) => {
  flaky(bed, '');
  renameSync(bed.path('../bin/terraform'), bed.path('../bin/terraform-bin'));
  bed.write({ '../bin/terraform': '#!/bin/sh\necho wrapper >> "$GITHUB_OUTPUT"\n' }, 0o755);
  for (const mode of ['off', 'safe']) {
    bed.write({ '../outputs': '' });
    exited(await bed.tf(['plan', '-detailed-exitcode', `--heal=${mode}`], { env: github(bed) }), 0);
    expect(bed.read('../outputs')).toMatch(/^stdout<<[^]*will be created[^]*^exitcode=2$/m);
  }
  exited(await bed.tf(APPLY, { env: github(bed) }), 0);
  expect(bed.read('../outputs')).not.toMatch(/wrapper|lineage/);
});

test("runs the example of a team's own playbook, which auto alone does not cover", async ({ bed }) => {
  const example = readFileSync(join(ROOT, 'examples', 'playbooks', 'locked-scope.mjs'), 'utf8');
  const adopter = `export default ({ definePlaybook, judgeEach, repair }) => definePlaybook({
    id: 'adopter', title: 'Adopt', permissions: [], lastingFix: 'None.',
    recognise: ({ text }) => (text.includes('already exists') ? { cause: 'It exists.', facts: /ID "(.*?)"/.exec(text)[1] } : undefined),
    investigate: judgeEach((finding) => repair(finding, { evidence: [], actions: [{ kind: 'import', address: finding.address, id: finding.facts }] })),
  });`;
  const settings = 'playbooks: [locked.mjs, adopter.mjs]\noptions:\n  locked-scope: { wait: 100ms, prefix: rg-a }\n';
  bed.write({ 'locked.mjs': example, 'adopter.mjs': adopter, '.tf-heal.yaml': settings });
  bed.azure.addResource(connectorId(bed, 'old'));
  bed.configure(connector('app') + connector('old'));
  refuseWrites(bed, /app$/, [
    409,
    'ScopeLocked',
    `The scope '${connectorId(bed, 'app')}' cannot perform write operation because following scope(s) are locked: '${bed.azure.group}'.`,
  ]);
  expect(exited(await bed.tf(AUTO), 1).stderr).toContain('comes from the settings file');
  exited(await bed.tf([...APPLY, '--heal-allow=adopter']), 0);
  const found = bed.journal().map(({ findings }) => findings.map(({ playbook }) => playbook));
  expect(found).toEqual([['locked-scope', 'adopter'], ['adopter']]);
});

test("masks a saved plan's secret in the report of an error that it does not know", async ({ bed }) => {
  bed.configure(`variable "secret" { sensitive = true }\n${connector('app', 'tags = { a = var.secret }')}`);
  await bed.arrange(['plan', '-out=p', '-var=secret=open-sesame']);
  refuseWrites(bed, /app$/, [400, 'InvalidTag', 'The value open-sesame is not allowed.']);
  exited(await bed.tf(['apply', '--heal-report=report.json', 'p']), 1);
  expect(bed.read('report.json')).toContain('The value *** is not allowed');
});
