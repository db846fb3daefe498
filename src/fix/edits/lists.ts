import type { Block } from '../../hcl/blocks.js';
import { literalsIn } from '../../hcl/expression.js';
import { addItem, addMembers, sourceOf, wrap } from '../../hcl/splice.js';
import { writeBraces, writeMembers, writeValue } from '../../hcl/write.js';
import { parseAddress } from '../../support/address.js';
import { findDeclaration } from '../../terraform/plan.js';
import { cannotEdit } from '../cannot-edit.js';
import type { Draft } from '../draft.js';
import { type Editor, nodeOf } from './editor.js';

export const ignoreChanges: Editor<'ignore-changes'> = ({ address, path: steps }, draft) => {
  const { path, block } = draft.requireBlock(address);
  // In a plan a nested block is an item of a list. A name that follows a name is therefore the key of a map.
  const writeStep = (step: string | number, index: number) =>
    typeof step === 'string' && typeof steps[index - 1] === 'number' ? `.${step}` : `[${writeValue(step)}]`;
  const item = steps.map((step, index) => (index ? writeStep(step, index) : step)).join('');
  const lifecycle = block.blocks.find(({ type }) => type === 'lifecycle');
  if (lifecycle) addToList(draft, path, lifecycle, 'ignore_changes', item);
  else draft.splice(path, addMembers(nodeOf(block), `lifecycle ${writeBraces([['ignore_changes', `[${item}]`]])}`));
};

export const dependOn: Editor<'depend-on'> = ({ address, on }, draft) => {
  const [own, other] = [parseAddress(address), parseAddress(on)];
  // Either would put off the reading of a data source until apply, which is how role assignments come to churn.
  if (own.mode === 'data') cannotEdit('depends_on would delay the data source whenever that has a change');
  if (own.modules.some((call, depth) => other.modules[depth] !== call))
    cannotEdit(`it would take depends_on on module.${own.modules.at(-1)}, which delays every data source in it`);
  const { path, block } = draft.requireBlock(address);
  const child = other.modules[own.modules.length];
  addToList(draft, path, block, 'depends_on', child ? `module.${child}` : `${other.type}.${other.name}`);
};

export const addToProviderList: Editor<'add-to-provider-list'> = ({ address, argument, item }, draft, plan) => {
  const key = (plan && findDeclaration(plan, address)?.provider_config_key) ?? cannotEdit('no plan names its provider');
  const provider = plan?.configuration?.provider_config?.[key] ?? cannotEdit('its provider has no block');
  const modules = provider.module_address?.split('.').filter((_, index) => index % 2 === 1) ?? [];
  const aliasOf = ({ attributes }: Block) => [attributes.get('alias') ?? []].flat().flatMap(literalsIn)[0];
  const [declared, override] = draft
    .blocks(modules, 'provider', provider.name)
    .filter(({ block }) => aliasOf(block) === provider.alias);
  if (!declared || override) cannotEdit(`its provider has ${declared ? 'more than one block' : 'no block'}`);
  const { path, block } = declared;
  draft.requireEditable(path);
  const list = block.attributes.get(argument);
  if (list && literalsIn(list).includes(item)) return;
  if (!list || list.kind === 'tuple') return addToList(draft, path, block, argument, writeValue(item));
  // The list may be null in another environment.
  draft.splice(path, wrap(nodeOf(list), 'concat(coalesce(', `, []), ${writeValue([item])})`));
};

function addToList(draft: Draft, path: string, block: Block, argument: string, item: string): void {
  const list = block.attributes.get(argument);
  if (!list) return draft.splice(path, addMembers(nodeOf(block), writeMembers([[argument, `[${item}]`]])));
  if (list.kind !== 'tuple') cannotEdit(`its ${argument} is not a list`);
  if (!list.items.some((one) => sourceOf(nodeOf(one)) === item)) draft.splice(path, addItem(nodeOf(list), item));
}
