import { asString, type Attributes, type Evidence, isResourceId, type Plan, sameId, valueOf } from 'tf-heal';
import { isOfType, type Target, toRegion, valueAt } from '../../knowledge/targets.js';

/** Virtual machines of one size that a resource holds. What the plan does not tell is undefined. */
export interface Machines {
  size?: string;
  count?: number;
  zones: string[];
  isSpot: boolean;
  /** On a dedicated host, a capacity reservation or an edge zone, where the region's sizes and quotas do not apply. */
  isApart: boolean;
}

export interface Fleet {
  target: Target;
  region?: string;
  before: Machines[];
  after: Machines[];
}

const VM = 'Microsoft.Compute/virtualMachines';
const SCALE_SET = 'Microsoft.Compute/virtualMachineScaleSets';
const CLUSTER = 'Microsoft.ContainerService/managedClusters';
const NODE_POOL = `${CLUSTER}/agentPools`;
const APART_ARGUMENT = /^(?:(?:dedicated_)?host(?:_group)?_id|capacity_reservation_group_id|edge_zone)$/;
const APART_PROPERTY = /"(?:host|hostGroup(?:ID)?|capacityReservation(?:GroupID)?|extendedLocation)":(?!null)/;

/** The planned changes of virtual machines, scale sets and Kubernetes nodes. */
export function listFleets(targets: Target[], plan: Plan, evidence: Evidence): Promise<Fleet[]> {
  const holders = targets.filter((target) =>
    [VM, SCALE_SET, CLUSTER, NODE_POOL].some((type) => isOfType(target, type)),
  );
  return Promise.all(
    holders.map(async (target) => {
      const { before, after, after_unknown: unknown } = target.resource.change;
      const read = target.type === 'azapi_resource' ? readAzapi : readAzurerm;
      const region = isOfType(target, NODE_POOL)
        ? await findClusterRegion(target, plan, evidence)
        : toRegion((after ?? before)?.location);
      return {
        target,
        region,
        before: before ? read(target, before) : [],
        after: after ? read(target, after, unknown) : [],
      };
    }),
  );
}

function readAzurerm(target: Target, values: Attributes, unknown?: unknown): Machines[] {
  const path = isOfType(target, CLUSTER) ? ['default_node_pool', 0] : [];
  const get = (...steps: (string | number)[]) => valueAt(values, ...path, ...steps);
  const size = [get('size'), get('vm_size'), get('sku'), get('sku_name'), get('sku', 0, 'name')].find(asString);
  // A flexible scale set with no size is only a home for machines that are declared by themselves.
  if (target.type.includes('orchestrated') && !size && valueAt(unknown, 'sku_name') !== true) return [];
  const count = isOfType(target, VM)
    ? 1
    : (get('instances') ?? get('sku', 0, 'capacity') ?? get('node_count') ?? get('min_count'));
  const isSet = (block: unknown) =>
    Object.entries(block ?? {}).some(([name, value]) => APART_ARGUMENT.test(name) && Boolean(value));
  const isApart = [values, get(), unknown, valueAt(unknown, ...path)].some(isSet);
  return [toMachines(size, count, get('zones') ?? get('zone'), get('priority'), isApart)];
}

function readAzapi(target: Target, { body }: Attributes, unknown?: unknown): Machines[] {
  const get = (...steps: string[]) => valueAt(body, ...steps);
  const properties = get('properties');
  const isApart = APART_PROPERTY.test(
    JSON.stringify([properties, { extendedLocation: get('extendedLocation') }, valueAt(unknown, 'body')]),
  );
  if (isOfType(target, VM)) {
    const size = get('properties', 'hardwareProfile', 'vmSize');
    return [toMachines(size, 1, get('zones'), get('properties', 'priority'), isApart)];
  }
  if (isOfType(target, SCALE_SET)) {
    const priority = get('properties', 'virtualMachineProfile', 'priority');
    return [toMachines(get('sku', 'name'), get('sku', 'capacity'), get('zones'), priority, isApart)];
  }
  const pools = isOfType(target, CLUSTER) ? get('properties', 'agentPoolProfiles') : undefined;
  return (Array.isArray(pools) ? pools : [properties]).map((pool) => {
    const of = (name: string) => valueAt(pool, name);
    const count = of('count') ?? of('minCount');
    return toMachines(of('vmSize'), count, of('availabilityZones'), of('scaleSetPriority'), isApart);
  });
}

const toMachines = (size: unknown, count: unknown, zones: unknown, priority: unknown, isApart: boolean): Machines => ({
  // A scale set of mixed sizes has this in place of one.
  size: size === 'Mix' ? undefined : asString(size),
  count: typeof count === 'number' ? count : undefined,
  zones: [zones].flat().flatMap((zone) => asString(zone) ?? []),
  isSpot: /^(?:Spot|Low)$/i.test(asString(priority) ?? ''),
  isApart,
});

/** A node pool is where its cluster is. */
async function findClusterRegion({ address, resource }: Target, plan: Plan, evidence: Evidence) {
  const values = resource.change.after ?? resource.change.before;
  const id = asString(values?.kubernetes_cluster_id ?? values?.parent_id);
  const clusters = id
    ? (plan.resource_changes ?? []).filter(({ change }) => sameId(asString(change.before?.id), id))
    : ['kubernetes_cluster_id', 'parent_id'].flatMap((name) => evidence.dependencies(plan).ofAttribute(address, name));
  const [region, ...others] = clusters.map(({ change }) => toRegion((change.after ?? change.before)?.location));
  if (region && others.every((other) => other === region)) return region;
  return isResourceId(id) ? toRegion(valueOf(await (await evidence.azure(address)).resource(id))?.location) : undefined;
}
