export type ProgramName = 'redis' | 'bubblewrap' | 'llama-server';

export type RouteName = 'apt' | 'conda' | 'brew';

export interface Program {
  path: string;
  /** Add these when spawning: a fetched program may bring its own libraries. */
  env: Record<string, string>;
}

export interface CatalogueEntry {
  title: string;
  /** File names, the preferred one first. */
  executables: string[];
  /** The package's name on each route, in the order that they are tried. */
  packages: [route: RouteName, name: string][];
  /** Judges what `--version` printed. */
  accepts(versionOutput: string): boolean;
  /** What to run when nothing could fetch it. */
  remedy: { linux: string; other: string };
}

/** BullMQ starts on 5.0, but itself asks for 6.2. */
function isRecentRedis(versionOutput: string): boolean {
  const [, major, minor] = /\bv=(\d+)\.(\d+)/.exec(versionOutput) ?? [];
  return Number(major) > 6 || (Number(major) === 6 && Number(minor) >= 2);
}

const redisInDocker = 'docker run -d -p 127.0.0.1:6379:6379 redis:8 --appendonly yes';

export const catalogue: Record<ProgramName, CatalogueEntry> = {
  redis: {
    title: 'Redis 6.2 or later',
    executables: ['redis-server', 'valkey-server'],
    packages: [
      ['apt', 'redis-server'],
      ['conda', 'redis-server'],
      ['brew', 'redis'],
    ],
    accepts: isRecentRedis,
    remedy: {
      linux: `Install your system's redis or valkey package, or run \`${redisInDocker}\` and set CREWLINE_REDIS_URL=redis://127.0.0.1:6379.`,
      other: 'Run `brew install redis`, or set CREWLINE_REDIS_URL to a running server.',
    },
  },
  bubblewrap: {
    title: 'bubblewrap',
    executables: ['bwrap'],
    packages: [
      ['apt', 'bubblewrap'],
      ['conda', 'bubblewrap'],
      ['brew', 'bubblewrap'],
    ],
    accepts: (versionOutput) => versionOutput.includes('bubblewrap'),
    remedy: {
      linux: 'Run `sudo apt-get install bubblewrap` (the package has that name in dnf and pacman too).',
      other: 'It exists only for Linux.',
    },
  },
  'llama-server': {
    title: "llama.cpp's llama-server",
    executables: ['llama-server'],
    // conda-forge's build for x86 is slow, so it comes last.
    packages: [
      ['brew', 'llama.cpp'],
      ['conda', 'llama.cpp'],
    ],
    accepts: (versionOutput) => versionOutput.includes('version'),
    remedy: {
      linux: 'Unpack a build from https://github.com/ggml-org/llama.cpp/releases and add its folder to PATH.',
      other: 'Run `brew install llama.cpp`.',
    },
  },
};
