import type { PimFamily } from '../azure/pim.js';
import type { SignIn } from '../azure/sign-in.js';
import type { Attributes, Plan, ResourceChange } from '../terraform/plan.js';

export const ARM_TYPES = {
  application: 'Microsoft.Solutions/applications',
  assignment: 'Microsoft.Authorization/roleAssignments',
  eligible: 'Microsoft.Authorization/roleEligibilityScheduleRequests',
  active: 'Microsoft.Authorization/roleAssignmentScheduleRequests',
  group: 'Microsoft.Resources/resourceGroups',
} as const;

/** One grant can be a plain role assignment or a PIM schedule, and their ids have nothing in common. */
export type Holding = PimFamily | 'plain';

/** A grant as a resource declares it. A part is undefined while it is known only after apply. */
export interface DeclaredGrant {
  holding: Holding;
  scope?: string;
  roleDefinitionId?: string;
  /** Where the role is given by name. */
  roleName?: string;
  principalId?: string;
  principalType?: string;
  /** Its principal lives in another tenant's directory. */
  isDelegated: boolean;
  /** A PIM request that changes a schedule which is there already. */
  isAmendment?: boolean;
}

/** The two ids of one identity, which are easily mistaken for each other. */
export interface IdPair {
  clientId: string;
  objectId: string;
  /** The object is an app registration, which cannot hold a role. */
  isApplication: boolean;
}

/** What a resource is, whichever provider wrote it. What it lacks, or a plan does not know yet, is undefined or empty. */
export interface AzureObject {
  /** Without an API version. Unset for a resource that only changes a part of another. */
  armType?: string;
  /** Its ARM id, or for azuread its own. Of a planned create, only azapi's is known. */
  id?: string;
  name?: string;
  location?: string;
  grant?: DeclaredGrant;
  /** The principals that its key vault access policies let in. */
  policyHolders: string[];
  /** The identities in it. */
  identities: IdPair[];
  /** Its `identity` block asks for one. */
  hasSystemIdentity: boolean;
  /** A managed application's, by name, each as `{ value }`. */
  parameters?: Record<string, unknown>;
}

/** How terraform is made to send the whole of a resource again, when it sees nothing to change. */
export interface ForcedUpdate {
  /** The attribute that is edited in state. */
  attribute: string;
  /** Completes "force an update:". */
  summary: string;
  /** What it is set to; undefined where this version of the provider may not take it. */
  valueFor(attributes: Attributes): string | { value: string[]; type: [string, string[]] } | undefined;
  /** Whether a planned update sends the whole already. */
  isSentBy(update: ResourceChange): boolean;
  /** The edit changes nothing that is sent, so it need not wait for a plan that shows it to be needed. */
  isHarmless?: boolean;
  /** The update is the same request as the create, so it can finish one that failed. */
  finishesCreate?: boolean;
  /** What the update would leave out of the last deployment, or of the create. `configured` has the write-only arguments too. */
  findGap?(attributes: Attributes, isCreate: boolean, configured: readonly string[]): string | undefined;
}

/** All that tf knows of one provider. */
export interface Adapter {
  name: string;
  describe(type: string, values: Attributes): Partial<AzureObject>;
  /** State's attributes as a plan shows them. */
  fromState?(attributes: Attributes): Attributes;
  /** Whether `toImportId` can do better with the planned change, which may cost a plan. */
  importNeedsPlan?(type: string): boolean;
  /** From the id that an error or Azure gave. Undefined where tf does not know what the importer takes. */
  toImportId(type: string, id: string | undefined, planned?: ResourceChange): string | undefined;
  /** Attributes that an import leaves unset, and that the provider cannot read. An update of them alone fails, or does harm. */
  unreadOnImport?(type: string): string[];
  /** The attributes of an import's update that would not change, if state had the configured value of each unread one. */
  listSideEffects?(update: ResourceChange, plan: Plan): string[];
  /** Whether this update sends the values that state holds, and not the configured ones. */
  sendsStateValues?(update: ResourceChange): boolean;
  /** A planned value as state holds it. */
  toState?(this: void, attribute: string, value: unknown): unknown;
  /** The attribute that holds a grant's principal, then any other that may be made from it and force a replacement. */
  principalAttributes: string[];
  forcedUpdate?(type: string): ForcedUpdate | undefined;
  /** Attributes that steer the provider, or that it computes, and that it never sends to Azure. */
  isLocal?(attribute: string): boolean;
  /** Of these configured arguments, those that an update sends though neither plan nor state holds their values. */
  listWriteOnly?(update: ResourceChange, configured: string[]): string[];
  /** The arguments of its provider block that decide who signs in. */
  signInArguments: readonly string[];
  readSignIn(env: NodeJS.ProcessEnv, block: Record<string, string>): SignIn;
}
