import { valueOf } from '../../azure/lookup.js';
import type { AzureReader } from '../../azure/reader.js';
import type { Alarm, Playbook } from '../../playbook-api/index.js';
import { parseAddress } from '../../support/address.js';
import { SECOND } from '../../support/duration.js';
import type { Attributes, ResourceChange } from '../../terraform/plan.js';
import type { State } from '../../terraform/state.js';
import type { Progress } from '../../terraform/transcript.js';
import { isListed } from '../ports/settings.js';

const SLOW = 30 * SECOND;

interface WatchPorts {
  playbooks: readonly Playbook[];
  deny: readonly string[];
  types: readonly string[];
  /** The apply has ended, or was interrupted. */
  signal: AbortSignal;
  state: () => Promise<State>;
  azure: (address: string) => Promise<{ reader: AzureReader; isCertain: boolean }>;
  learnSecrets: () => Promise<void>;
  tell: (alarm: Alarm & { playbook: string; address: string }) => void;
}

interface RunningApply {
  progress: () => Progress[];
  /** What the plan shows of these. */
  valuesOf: (addresses: readonly string[]) => Map<string, Attributes>;
}

/** Offers each slow create of a running apply to the playbooks, once. It only reads, and is silent when in doubt. */
export class SlowCreateWatcher {
  readonly #offered = new Set<string>();

  constructor(private readonly ports: WatchPorts) {}

  async look(apply: RunningApply): Promise<void> {
    const { types, signal } = this.ports;
    if (signal.aborted) return;
    const slow = listSlow(apply).filter((at) => types.includes(parseAddress(at).type) && !this.#offered.has(at));
    for (const address of slow) this.#offered.add(address);
    const wanted = slow.filter((address) => this.#listWatchers(address).length);
    if (wanted.length === 0) return;
    const asked = [...apply.valuesOf(wanted)].map(([address, after]) =>
      this.#ask({ address, mode: 'managed', type: parseAddress(address).type, change: { actions: ['create'], after } }),
    );
    const alarms = (await Promise.all(asked)).flatMap((alarm) => alarm ?? []);
    if (alarms.length === 0 || signal.aborted) return;
    await this.ports.learnSecrets();
    const stillSlow = signal.aborted ? [] : listSlow(apply);
    for (const alarm of alarms) if (stillSlow.includes(alarm.address)) this.ports.tell(alarm);
  }

  #listWatchers(address: string): Playbook[] {
    const { playbooks, deny } = this.ports;
    return playbooks.filter((playbook) => 'watch' in playbook && !isListed(deny, playbook.id, address));
  }

  async #ask(change: ResourceChange) {
    const { address } = change;
    let account: ReturnType<WatchPorts['azure']> | undefined;
    const azure = async () => (await (account ??= this.ports.azure(address))).reader;
    for (const playbook of this.#listWatchers(address)) {
      try {
        const alarm = await playbook.watch?.(change, { state: this.ports.state, azure });
        if (!alarm) continue;
        const evidence = [...alarm.evidence, ...(await describeDoubt(await account))];
        return { ...alarm, evidence, playbook: playbook.id, address };
      } catch {
        // A playbook that throws is not sure.
      }
    }
    return undefined;
  }
}

function listSlow({ progress }: RunningApply): string[] {
  const creates = progress().filter(({ operation }) => operation === 'create');
  const latest = new Map(creates.map((step) => [step.address, step]));
  return [...latest.values()].flatMap(({ address, stage, elapsed }) =>
    stage === 'running' && elapsed >= SLOW ? address : [],
  );
}

/** In another tenant, the same application has another object id. */
async function describeDoubt(account: Awaited<ReturnType<WatchPorts['azure']>> | undefined): Promise<string[]> {
  const identity = account && !account.isCertain ? valueOf(await account.reader.identity()) : undefined;
  return identity ? [`tf asked in the tenant ${identity.tenantId}, which may not be the provider's.`] : [];
}
