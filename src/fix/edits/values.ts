import { referencesIn } from '../../hcl/expression.js';
import { addMembers, replace, sourceOf } from '../../hcl/splice.js';
import { writeMembers, writeValue } from '../../hcl/write.js';
import { cannotEdit } from '../cannot-edit.js';
import { Follower, type Site } from '../follow.js';
import { type Editor, nodeOf } from './editor.js';

export const setArgument: Editor<'set-argument'> = ({ address, argument, value }, draft) => {
  const { path, block } = draft.requireBlock(address);
  const present = block.attributes.get(argument);
  if (!present) return draft.splice(path, addMembers(nodeOf(block), writeMembers([[argument, writeValue(value)]])));
  if (present.kind !== 'literal' || present.value !== value) cannotEdit(`the block sets ${argument} already`);
};

export const replaceLiteral: Editor<'replace-literal'> = ({ address, argument, from, to }, draft, plan) => {
  const follower = new Follower(draft, plan?.variables);
  const trail = follower.follow(address, argument);
  const end = trail.at(-1);
  const value = end?.expression.kind === 'literal' ? String(end.expression.value).toLowerCase() : undefined;
  if (value === to.toLowerCase()) return;
  if (draft.originals.sources.invocation.planFile && trail.some(readsRootVariable))
    cannotEdit(
      'the value is a variable, which cannot change in a saved plan. Give the variable files in place of the plan',
    );
  if (!end || value !== from.toLowerCase()) cannotEdit('no file of the configuration holds the value as it is');
  requireUnshared(follower, trail);
  draft.splice(end.path, [replace(nodeOf(end.expression), writeValue(to))]);
};

export const replaceReference: Editor<'replace-reference'> = (edit, draft, plan) => {
  const follower = new Follower(draft, plan?.variables);
  const trail = follower.follow(edit.address, edit.argument);
  // An object may be passed on whole. Its attribute is then named before the trail ends.
  const last = trail.findLastIndex(({ wanted }) => wanted.length === 0);
  const site = trail[last];
  if (site?.expression.kind !== 'attribute') cannotEdit(`${edit.argument} does not come from a plain reference`);
  const node = nodeOf(site.expression);
  let source = sourceOf(node);
  if (edit.attribute) source = source.slice(0, -site.expression.name.length) + edit.attribute;
  if (edit.block) {
    if (last < trail.length - 1) cannotEdit('the whole object is passed on, and may have other uses');
    source = source.replace(/^(?:data\.)?[^.]+\.[^.[]+/, () => edit.block ?? '');
  }
  if (source === sourceOf(node)) return;
  if (edit.attribute) requireUnshared(follower, trail.slice(0, last + 1));
  draft.splice(site.path, [replace(node, source)]);
};

const readsRootVariable = ({ modules, expression }: Site) =>
  modules.length === 0 &&
  referencesIn(expression)[0]?.startsWith('var.') &&
  ['attribute', 'index'].includes(expression.kind);

function requireUnshared(follower: Follower, trail: Site[]): void {
  const shared = follower.findShared(trail);
  if (shared) cannotEdit(`${shared} has other uses, which would get the new value too`);
}
