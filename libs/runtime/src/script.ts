import type { Redis } from 'ioredis';

type Script = (redis: Redis, keys: string[], args: (string | number)[]) => Promise<unknown>;

/** A Lua script, which each connection learns as a command when it first runs it. */
export function script<Name extends string>(name: Name, lua: string): Script {
  return (redis, keys, args) => {
    if (!(name in redis)) redis.defineCommand(name, { lua });
    const commands = redis as Redis &
      Record<Name, (count: number, keys: string[], args: unknown[]) => Promise<unknown>>;
    return commands[name](keys.length, keys, args);
  };
}
