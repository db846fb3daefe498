import { definePlaybook, type Evidence, findInitNeed, type InitNeed, refuse, repair } from 'tf-heal';
import { initAdvice } from './fixes/advice.js';

const CAUSES: Record<InitNeed, string> = {
  install: 'Modules or providers are not installed.',
  replace: 'An installed module is not the one that the configuration now names.',
  select: 'No lock file has a version for a provider that the configuration needs.',
  backend: 'The backend is not set up here.',
};
const OBSTACLES: Record<InitNeed, string | undefined> = {
  install: undefined,
  replace: 'Init would replace files that another run in this directory may be reading.',
  select: 'Init would choose a version and write it to the lock file.',
  backend: 'Setting up a backend takes your settings, and can move state.',
};

export default definePlaybook<InitNeed>({
  id: 'needs-init',
  title: 'The working directory needs init',
  remedy: 'runs `init`, and then your command again',
  permissions: [],
  fix: initAdvice,
  lastingFix: 'Run init before the command, and keep .terraform.lock.hcl in version control.',

  recognise(diagnostic) {
    const need = findInitNeed(diagnostic);
    return need && { cause: CAUSES[need], commands: [['terraform', 'init']], facts: need };
  },

  // One init does all that any of them needs, so what stands in the way of one stands in the way of all.
  investigate(findings, evidence) {
    const reason = findings.map(({ facts }) => OBSTACLES[facts]).find(Boolean) ?? findObstacle(evidence);
    const next =
      evidence.run.command === 'init'
        ? 'If init was given -get=false, -backend=false or -lockfile=readonly, run it without that flag.'
        : 'Run init yourself, and then the command again.';
    return findings.map((finding) =>
      reason
        ? refuse(finding, {
            reason,
            next,
            commands: finding.commands,
          })
        : repair(finding, {
            evidence: ['The lock file fixes the versions of the providers.'],
            actions: [{ kind: 'install' }],
          }),
    );
  },
});

function findObstacle(evidence: Evidence): string | undefined {
  const { command, planFile } = evidence.run;
  if (command === 'init') return 'It is init that failed.';
  if (planFile) return 'Init could fetch other versions of the modules than the saved plan was made with.';
  return evidence.hasLockFile() ? undefined : 'With no lock file, init would choose the versions of any providers.';
}
