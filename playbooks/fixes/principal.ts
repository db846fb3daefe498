import {
  asString,
  type Edit,
  findChange,
  type Finding,
  type Fix,
  type FixEvidence,
  objectInPlan,
  parseAddress,
  type ResourceChange,
  sameId,
  type ValueOrigin,
  withoutKeys,
} from 'tf-heal';
import { findWrongInGraph, findWrongInState } from '../shared/principals.js';
import { isUnseenApplication } from '../shared/unseen-principal.js';
import { refusalFix } from './advice.js';
import { isOlder } from '../../knowledge/versions.js';

const ARGUMENT = 'principal_id';
const EARLIER =
  'Create the principal in a configuration that is applied earlier, or put a time_sleep between it and what uses it.';
const PRINCIPAL_TYPES = new Map([
  ['azuread_service_principal', 'ServicePrincipal'],
  ['azurerm_user_assigned_identity', 'ServicePrincipal'],
  ['azuread_group', 'Group'],
  ['azuread_user', 'User'],
]);

export async function principalFix(
  finding: Finding<{ principalId?: string }>,
  evidence: FixEvidence,
): Promise<Fix | undefined> {
  const { address } = finding;
  if (finding.diagnostic && isUnseenApplication(finding.diagnostic) && !evidence.isHealed) return undefined;
  if (!address) return { advice: EARLIER };
  const plan = await evidence.plan();
  const change = plan && findChange(plan, address);
  const planned = change && (objectInPlan(change).grant?.principalId ?? asString(change.change.after?.[ARGUMENT]));
  const hasArgument = evidence.code.sourceOf(address, ARGUMENT) !== undefined;
  const id = evidence.isRecalled ? planned : (planned ?? finding.facts.principalId);
  const wrong =
    id && !evidence.isHealed
      ? (findWrongInState(id, await evidence.state()) ?? (await findWrongInGraph(id, await evidence.azure(address))))
      : undefined;
  const at = { address, argument: hasArgument ? ARGUMENT : undefined };
  if (!id || !wrong) {
    const hasFailed = finding.diagnostic ?? evidence.isRecalled;
    if (!hasFailed) return { advice: `Check that ${id} is the object id of a principal in this tenant.`, at };
    const lag = () => (hasArgument ? lagFix(address, evidence) : otherLagAdvice(address, change));
    return (await refusalFix(evidence)) ?? lag();
  }
  const { rightId, reason } = wrong;
  if (!rightId) return { advice: `${reason} Use the object id of a user, group or service principal that exists.`, at };
  if (!hasArgument) return { advice: `Use the object id ${rightId} in place of ${id}.`, at };
  const advice = `Give ${ARGUMENT} the object id ${rightId} in place of ${id}.`;
  const correction = await correct(address, id, rightId, evidence);
  const outcomes = [{ address, becomes: 'set', argument: ARGUMENT, value: rightId } as const];
  return {
    advice,
    at,
    patches: correction && [{ summary: correction.summary ?? advice, edits: [correction.edit], outcomes }],
  };
}

async function correct(
  address: string,
  from: string,
  to: string,
  evidence: FixEvidence,
): Promise<{ edit: Edit; summary?: string } | undefined> {
  const { code } = evidence;
  const origin = code.originOf(address, ARGUMENT);
  if (origin?.kind !== 'reference') return { edit: { kind: 'replace-literal', address, argument: ARGUMENT, from, to } };
  const { type } = parseAddress(origin.block);
  const edit = { kind: 'replace-reference', address, argument: ARGUMENT } as const;
  const wrong = `${origin.block}.${origin.steps.at(-1)}`;
  if (!/^azuread_application(?:_registration)?$/.test(type)) {
    const inBody = origin.steps.at(-1) === 'clientId' ? 'principalId' : 'object_id';
    const attribute = type === 'azurerm_user_assigned_identity' ? ARGUMENT : inBody;
    return { edit: { ...edit, attribute }, summary: `Read ${attribute} in place of ${wrong}.` };
  }
  const isMadeFromIt = (principal: string) =>
    ['client_id', 'application_id'].some((name) => {
      const source = code.originOf(principal, name);
      return source?.kind === 'reference' && source.block === origin.block;
    });
  const principal = (await evidence.state()).instances.find(
    (one) =>
      one.type === 'azuread_service_principal' &&
      sameId(asString(one.attributes.object_id), to) &&
      isMadeFromIt(one.address),
  );
  const block = principal && withoutKeys(principal.address).replace(/^(?:module\.[^.]+\.)+/, '');
  return block
    ? { edit: { ...edit, block, attribute: 'object_id' }, summary: `Read ${block}.object_id in place of ${wrong}.` }
    : undefined;
}

/** With the type, Azure need not look the principal up. A wrong one is refused, and a new one replaces the assignment. */
function lagFix(address: string, { code, isRecalled }: FixEvidence): Fix {
  const sleep = 'put a time_sleep between the principal and this assignment';
  if (parseAddress(address).type !== 'azurerm_role_assignment') return { advice: `If it recurs, ${sleep}.` };
  const present = ['principal_type', 'skip_service_principal_aad_check'].find(
    (name) => ![undefined, 'false'].includes(code.sourceOf(address, name)),
  );
  if (present) return { advice: isRecalled ? '' : `It sets ${present} already. If this recurs, ${sleep}.` };
  const version = code.versionOf('azurerm');
  if (isOlder(version, '3.87'))
    return { advice: `Upgrade azurerm from ${version} to 3.87 or later, and set principal_type.` };
  const value = typeOf(code.originOf(address, ARGUMENT));
  const advice =
    'Set principal_type, to the type that the principal has in every environment and every call of this block.';
  if (!value) return { advice };
  const summary = `Set principal_type = "${value}", so that Azure does not look for a principal that is still new.`;
  const edits: Edit[] = [{ kind: 'set-argument', address, argument: 'principal_type', value }];
  return { advice, facts: {}, patches: [{ summary, edits, outcomes: [] }] };
}

/** For a block that has no `principal_id`, such as azapi's or azuread's. */
function otherLagAdvice(address: string, change: ResourceChange | undefined): Fix {
  if (parseAddress(address).type !== 'azapi_resource') return { advice: EARLIER };
  const grant = change && objectInPlan(change).grant;
  return {
    at: { address, argument: 'body' },
    advice:
      grant?.holding === 'plain' && !grant.principalType
        ? 'Set properties.principalType in its body, to the type that the principal has in every environment.'
        : 'If it recurs, add the code of this error to error_message_regex in its retry.',
  };
}

function typeOf(origin: ValueOrigin | undefined): string | undefined {
  if (origin?.kind !== 'reference' || !origin.isFixed) return undefined;
  const { type } = parseAddress(origin.block);
  // Another state's output may be called anything.
  const isIdentity =
    /^(?:azurerm|azapi)_/.test(type) && origin.steps.slice(0, -1).some((step) => /(?:^|_)identity$/.test(String(step)));
  return isIdentity ? 'ServicePrincipal' : PRINCIPAL_TYPES.get(type);
}
