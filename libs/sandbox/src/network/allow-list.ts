import { SetupError } from '@crewline/contracts';
import type { Registry } from '../machine/registries.ts';
import type { Environment, SandboxOptions } from '../types.ts';
import { downloadAddresses } from './download-hosts.ts';
import { destinationOf, type Destination } from './outbound.ts';

/** A host that is only `matched`, by a wildcard, may not lead back to this machine. */
export type Permission = 'named' | 'matched' | 'refused';
export type AllowList = (destination: Destination) => Promise<Permission>;

interface Rule {
  host: string;
  ports: number[];
}

function parseRule(entry: string): Rule {
  const [, host, port] = /^((?:\*\.)?[\w.-]+|\*|\[[\da-f:]+\])(?::(\d+))?$/.exec(entry.toLowerCase()) ?? [];
  if (!host) {
    throw new SetupError(
      `CREWLINE_SANDBOX_NETWORK holds ${JSON.stringify(entry)}. Write each entry as host, host:port, *.domain or registries.`,
    );
  }
  return { host: host.replace(/^\[|\]$/g, ''), ports: port ? [Number(port)] : [80, 443] };
}

/** Keeps the first success; after a failure the next call tries again. */
function remembered(load: () => Promise<URL[]>): () => Promise<URL[]> {
  let loading: Promise<URL[]> | undefined;
  return () =>
    (loading ??= load().catch(() => {
      loading = undefined;
      return [];
    }));
}

export function createAllowList(
  network: SandboxOptions['network'],
  registries: Registry[],
  environment: Environment,
): AllowList {
  const entries = network === 'none' ? [] : [network].flat();
  const rules = entries.filter((entry) => entry !== 'registries').map(parseRule);
  const indexes = (entries.includes('registries') ? registries : []).flatMap((registry) =>
    registry.indexes.map((index) => ({
      url: new URL(index),
      downloads: remembered(() => downloadAddresses(registry, index, environment)),
      isUsed: false,
      // Only a redirect from the index itself leads Maven or Gradle to another host.
      mustBeUsed: registry.manager === 'maven',
    })),
  );

  return async ({ host, port }) => {
    const isWanted = (url: URL) => {
      const destination = destinationOf(url);
      return destination.host === host && destination.port === port;
    };
    const wanted = indexes.filter(({ url }) => isWanted(url));
    for (const index of wanted) index.isUsed = true;
    const hosts = rules.filter(({ ports }) => ports.includes(port)).map((rule) => rule.host);
    if (wanted.length > 0 || hosts.includes(host)) return 'named';

    // An index is asked for its download host only when some command needs a host that is not yet known.
    const used = indexes.filter(({ isUsed }) => isUsed);
    for (const group of [used, indexes.filter(({ isUsed, mustBeUsed }) => !isUsed && !mustBeUsed)]) {
      const addresses = await Promise.all(group.map(({ downloads }) => downloads()));
      if (addresses.flat().some(isWanted)) return 'named';
    }
    const isMatched = hosts.some((pattern) => pattern.startsWith('*') && host.endsWith(pattern.slice(1)));
    return isMatched ? 'matched' : 'refused';
  };
}
