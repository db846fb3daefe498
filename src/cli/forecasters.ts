import { countGaps, isUnchecked } from '../../knowledge/gaps.js';
import { isAdvice } from '../engine/investigate/match-diagnoses.js';
import {
  effectiveChanges,
  findAction,
  findChange,
  findDeclaration,
  parseAddress,
  refuse,
  warn,
} from '../playbook-api/index.js';
import type { Diagnosis, Evidence, Forecast, Plan, Playbook } from '../playbook-api/index.js';

const SCRIPTS = /^azapi_resource_action$|^azurerm_resource_deployment_script_/;

/** The playbooks, and after them each diagnosis that foresees, in the shape of a playbook that repairs nothing. */
export function addForecasters(playbooks: Playbook[], diagnoses: readonly Diagnosis[]): Playbook[] {
  // A team's playbook may have had the id first.
  const isFree = ({ id }: Diagnosis) => !playbooks.some((playbook) => playbook.id === id);
  const forecasters = diagnoses.filter((diagnosis) => 'foresee' in diagnosis && isFree(diagnosis));
  return [...playbooks, ...forecasters.map(toPlaybook)];
}

function toPlaybook(diagnosis: Diagnosis): Playbook<Forecast> {
  const { id, title } = diagnosis;
  return {
    id,
    title,
    permissions: [],
    lastingFix: '',

    async foresee(plan, evidence) {
      const followsScript = findScripted(plan, evidence);
      return countGaps<Forecast>((await diagnosis.foresee?.(plan, evidence)) ?? []).map((seen) => {
        if (isUnchecked(seen)) return seen;
        const { address, cause, loss } = seen;
        if (!isAdvice(seen) || !address) throw new Error('it gave a forecast with no `address`, `cause` or `next`');
        const isSure = seen.isSure && !loss && !followsScript(address);
        return {
          address,
          cause,
          title: loss,
          sharesCause: true,
          facts: { ...seen, isSure, mayChange: seen.mayChange && !evidence.run.isApplying },
        };
      });
    },

    investigate: (findings) =>
      findings.map((finding) => {
        const { isSure, mayChange, loss, next, commands } = finding.facts;
        if (loss) return { ...warn(finding, next), commands };
        if (!isSure) return { ...warn(finding, `The apply may fail here. ${next}`), commands };
        const unlessChanged = `The apply will fail here, unless the cause is fixed first. ${next}`;
        if (mayChange) return { ...warn(finding, unlessChanged), commands, stopsApply: true };
        return refuse(finding, {
          reason: `The apply would fail here. (--heal-deny=${id} skips this check.)`,
          next,
          commands,
        });
      }),
  };
}

/** Tells whether a script, which can change anything in Azure, may run before the change at an address. */
function findScripted(plan: Plan, evidence: Evidence): (address: string) => boolean {
  const isDelete = (other: string) => findChange(plan, other)?.change.actions.includes('delete') ?? false;
  const runsScript = (other: string) =>
    findAction(plan, other) !== 'no-op' &&
    (SCRIPTS.test(parseAddress(other).type) ||
      Boolean(findDeclaration(plan, other)?.provisioners?.length) ||
      // A plan does not declare what a `removed` block runs.
      (isDelete(other) && evidence.hasProvisioner(other, 'destroy')));
  let hasScript: boolean | undefined;
  // A plan does not show what a delete waits for, and a provider may go on trying one for minutes.
  return (address) =>
    isDelete(address)
      ? (hasScript ??= effectiveChanges(plan).some((one) => runsScript(one.address)))
      : [...evidence.dependencies(plan).upstreamOf(address)].some(runsScript);
}
