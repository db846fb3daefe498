import { ARM_TYPES, comparable, unique } from 'tf-heal';
import { cannotAsk } from '../../knowledge/signals.js';
import { isOfType, type Target } from '../../knowledge/targets.js';
import { listOuterScopes } from '../shared/lists-around.js';
import type { Applier } from './applier.js';
import { type Denial, listDenials, openDenials } from './deny-assignments.js';
import { HeldRights } from './held-rights.js';
import { ANY_WRITE, isActionKnown, isTopLevelType, type Need } from './needs.js';

export const UNCHECKED = {
  type: 'tf does not know which permission a change of this type needs.',
  scope: 'The scope of the change is not known yet, so neither are the rights there.',
  condition: 'The identity may manage role assignments only under a condition, which tf cannot evaluate.',
  denial: 'A deny assignment may forbid the change, and tf cannot tell whether it will affect the apply.',
  granted: 'The identity lacks a right now, but this plan may give it that right.',
  another:
    "tf sees no right of this identity to make the changes, so it assumes that another identity will apply them. To check that identity's rights, set TF_HEAL_APPLY_IDENTITY to its object id.",
};

/** `places` are the need's own place, or else the scopes where it is likely to be, if any. */
export type Placed = Need & { places: string[] };

export interface Judged extends Placed {
  applier: Applier;
  isLacking?: true;
  /** Where the role that it lacks can be granted. */
  grantScopes?: string[];
  /** So those scopes are wider than the change. */
  isInNewGroup?: boolean;
  /** Azure lists no role at all for the identity that the setting names, which may then be the wrong id. */
  holdsNoRole?: boolean;
  denial?: Denial;
  unchecked?: string;
}

/** Sets the needs of one sign-in against the roles and the deny assignments that Azure has now. */
export async function judgeNeeds(needs: Placed[], applier: Applier, targets: Target[]): Promise<Judged[]> {
  const { azure } = applier;
  const newGroups = targets.flatMap((one) => (isOfType(one, ARM_TYPES.group) && !one.oldId && one.id) || []);
  const rights = new HeldRights(applier, new Set(newGroups.map(comparable)));
  // Asked now, so that the answer comes with the first about roles.
  for (const scope of unique(needs.flatMap(listPlaces).map((place) => listOuterScopes(place)[0] ?? '')))
    void listDenials(azure, scope);
  const isAnother = applier.isAssumed && !(await mayWrite(needs, rights));
  const findDenial = openDenials(azure, isAnother ? [] : [applier.objectId, ...applier.groups]);

  const judge = async (need: Placed): Promise<Partial<Judged>> => {
    const { action, otherAction, place } = need;
    const places = listPlaces(need);
    const [first] = places;
    if (!first) return { unchecked: UNCHECKED.scope };
    const [denial, ...held] = await Promise.all([
      need.places.length === 1 ? findDenial(need, first) : undefined,
      ...places.map((one) => (isAnother ? rights.findOwn(action, one) : rights.find(action, one))),
    ]);
    if (typeof denial === 'object' && 'scope' in denial)
      return isActionKnown(need)
        ? { denial, isCertain: need.isCertain && !otherAction }
        : { unchecked: UNCHECKED.denial };
    if (held.some((right) => right !== 'lacking')) {
      const unknown = [...held, denial].find((answer) => typeof answer === 'object');
      if (unknown) return { unchecked: cannotAsk(unknown.reason) };
      return { unchecked: held.includes('conditional') ? UNCHECKED.condition : denial && UNCHECKED.denial };
    }
    if (isAnother) return { unchecked: UNCHECKED.another };
    if (!isActionKnown(need)) return { unchecked: UNCHECKED.type };
    if (need.places.length === 0) return { unchecked: UNCHECKED.scope };
    const lacksBoth = !otherAction || (await rights.find(otherAction, place ?? first)) === 'lacking';
    const grantScopes = places.map((one) => rights.findExistingScope(one));
    const isInNewGroup = places.some((one, index) => listOuterScopes(one).at(-1) !== grantScopes[index]);
    return { isLacking: true, grantScopes, isInNewGroup, isCertain: need.isCertain && lacksBoth };
  };
  const judged = await Promise.all(needs.map(async (need) => ({ ...need, applier, ...(await judge(need)) })));
  const holdsNoRole = !applier.isCaller && !(await rights.hasSeenRole());
  return judged.map((need) => ({ ...need, holdsNoRole }));
}

/** Where the plan tells no scope, what is held in the provider's whole subscription is taken to be enough. */
function listPlaces({ places, target }: Placed): string[] {
  const all = places.length ? places : [`/subscriptions/${target.subscription}`];
  return all.filter((place) => listOuterScopes(place).length > 0);
}

/**
 * Whether the caller looks like an identity that applies. One that only plans may well write some children, such as the
 * containers of the account that holds state.
 */
async function mayWrite(needs: Placed[], rights: HeldRights): Promise<boolean> {
  const held = needs.flatMap((need) =>
    [ANY_WRITE, ...(isTopLevelType(need.target) ? [need.action] : [])].flatMap((action) =>
      listPlaces(need).map((place) => rights.findOwn(action, place)),
    ),
  );
  return (await Promise.all(held)).some((right) => right === 'held' || right === 'conditional');
}
