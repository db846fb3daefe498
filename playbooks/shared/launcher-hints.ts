// What the launcher must know of the playbooks without loading them. Every command loads this file, so it stays small.
import { APPLICATION, APPLICATION_ARM_TYPE } from './applications.js';

/** If the configuration has this type, a successful plan or apply is handed to this playbook's `examine`. */
export const CHECKED_AFTER_SUCCESS = { playbook: 'resource-failed', type: APPLICATION, armType: APPLICATION_ARM_TYPE };

export const mayDeclareChecked = (text: string): boolean =>
  text.includes(APPLICATION) || APPLICATION_ARM_TYPE.test(text);

/** The types whose slow create is offered to the playbooks' `watch`: those that can be a role assignment. */
export const WATCHED_TYPES = ['azurerm_role_assignment', 'azapi_resource'];
