import { isDeepStrictEqual } from 'node:util';
import { listPlaybooks } from '../../playbooks/index.js';
import { parseAddress } from '../../src/support/address.js';
import { runHeal } from './engine.js';
import { NO_DEPENDENCIES } from './fake-directory.js';
import { toEvidence } from './playbook-tester.js';

/**
 * `runHeal` with the built-in playbooks, under a saved plan, where every resource plans as azapi 2.12's does.
 *
 * - `ids`: each address's id. `answers`: Azure's, as the playbook tester takes them.
 * - `afterPlan`: what a refresh or an import finds, once the approved plan has been made.
 * - `ignoresName`: `name` is in `ignore_changes`. `arguments`: those that only the configuration shows.
 */
export function runAzapi({ ids, answers, afterPlan = {}, ignoresName = false, arguments: written = {}, ...options }) {
  const dependencies = { ...NO_DEPENDENCIES, mayIgnoreChanges: () => ignoresName };
  const readerOf = toEvidence({}, { azure: answers }).azure;
  return runHeal({
    command: 'apply plan.tfplan',
    playbooks: listPlaybooks(),
    azure: { openReaders: () => readerOf },
    directory: { dependenciesOf: () => dependencies },
    before: ({ terraform }) => Object.assign(terraform.remote, afterPlan),
    shape(plan, { config, remote }) {
      for (const { address, change } of plan.resource_changes) {
        if (change.before && ignoresName) Object.assign(change, keepName(change, config[address]));
        if (change.actions.includes('create')) planCreate(change, ids[address]);
        else planUpdate(change, remote[address]?.body, 'sensitive_body' in written && change.importing);
      }
      const resources = Object.keys(config).map((address) => ({ ...parseAddress(address), expressions: written }));
      plan.configuration = { root_module: { resources } };
    },
    ...options,
  });
}

const keepName = ({ before }, wanted) => ({ actions: ['update'], after: { ...before, ...wanted, name: before.name } });

/** The fake takes the new object's id from `after`. */
function planCreate(change, id) {
  Object.assign(change, { after: { ...change.after, id }, after_unknown: { output: true } });
}

/** A body that Azure already has is no change, but whatever makes `output` unknown sends the configured body after all. */
function planUpdate(change, remoteBody, hasNewSecret) {
  // A plan shows a value of no fixed type without the type that state keeps beside it.
  change.before.response_export_values &&=
    change.before.response_export_values.value ?? change.before.response_export_values;
  const { before, after } = change;
  const isBodyThere = holds(merge(remoteBody ?? before.body, before.body), after.body);
  const isSent =
    !isBodyThere || hasNewSecret || !isDeepStrictEqual(before.response_export_values, after.response_export_values);
  if (isSent) delete after.output;
  else after.body = before.body;
  change.after_unknown = isSent ? { output: true } : {};
  change.actions = [isSent || !isDeepStrictEqual(before, after) ? 'update' : 'no-op'];
}

const isObject = (value) => typeof value === 'object' && value !== null;

const holds = (whole, part) =>
  isObject(part) ? Object.entries(part).every(([key, inner]) => holds(whole?.[key], inner)) : whole === part;

const merge = (under, over) =>
  isObject(under) && isObject(over)
    ? { ...under, ...Object.fromEntries(Object.entries(over).map(([key, inner]) => [key, merge(under[key], inner)])) }
    : over;
