import type { Edit } from '../../playbook-api/fix.js';
import { cannotEdit } from '../cannot-edit.js';
import type { Editor } from './editor.js';
import { addJsonMembers } from './json-members.js';
import { addToProviderList, dependOn, ignoreChanges } from './lists.js';
import { referTo } from './reference.js';
import { replaceLiteral, replaceReference, setArgument } from './values.js';

const EDITORS: { [Kind in Edit['kind']]: Editor<Kind> } = {
  // No condition can see the backend's key, so none keeps a block to one state.
  import: ({ address, id }) =>
    cannotEdit(
      'an import block would let every environment of this root module import the object, and then destroy it',
      ['terraform', 'import', address, id],
    ),
  'set-argument': setArgument,
  'replace-literal': replaceLiteral,
  'replace-reference': replaceReference,
  'refer-to': referTo,
  'add-json-members': addJsonMembers,
  'ignore-changes': ignoreChanges,
  'depend-on': dependOn,
  'add-to-provider-list': addToProviderList,
};

export const makeEdit: Editor<Edit['kind']> = (edit, draft, plan) =>
  (EDITORS[edit.kind] as Editor<Edit['kind']>)(edit, draft, plan);
