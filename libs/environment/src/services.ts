// A command has a loopback of its own, and its processes end with it. So each command starts the services anew.
import { shellQuote, type Service } from '@crewline/contracts';

/** In the working folder, so that what an install puts into a database is copied along with it. */
export const SERVICE_DATA = '.crewline-services';

/** The exit code of a command whose service did not start. */
export const SERVICE_FAILED = 69;
const READY_TRIES = 600;

interface ServiceCommands {
  start: string;
  ready?: string;
  env?: Record<string, string>;
}

const POSTGRES = `
PATH="$PATH:$(ls -d /usr/lib/postgresql/*/bin /usr/pgsql-*/bin 2>/dev/null | sort -V | tail -n 1)"
data=${SERVICE_DATA}/postgres
if [ ! -d $data ]; then
  rm -rf $data.new && initdb -D $data.new -U postgres -A trust -E UTF8 --no-sync && mv $data.new $data || exit
fi
rm -f $data/postmaster.pid
exec postgres -D $data -h 127.0.0.1 -p 5432 -k "$TMPDIR" -c fsync=off`;

const KNOWN: Record<Extract<Service, string>, ServiceCommands> = {
  postgres: {
    start: POSTGRES,
    // Its own socket is asked, since without a sandbox the port may be another server's.
    ready: 'pg_isready -q -h "$TMPDIR" -p 5432',
    env: {
      PGHOST: '127.0.0.1',
      PGUSER: 'postgres',
      DATABASE_URL: 'postgresql://postgres@127.0.0.1:5432/postgres',
    },
  },
  redis: {
    start:
      'exec redis-server --bind 127.0.0.1 --port 6379 --unixsocket "$TMPDIR/redis.sock" --save "" --dir "$TMPDIR"',
    ready: 'redis-cli -s "$TMPDIR/redis.sock" ping',
    env: { REDIS_URL: 'redis://127.0.0.1:6379' },
  },
};

const commandsFor = (service: Service): ServiceCommands =>
  typeof service === 'string' ? KNOWN[service] : service;

export function serviceVariables(services: Service[]): Record<string, string> {
  return Object.fromEntries(services.flatMap((service) => Object.entries(commandsFor(service).env ?? {})));
}

/** Shell lines that start the service and wait for it. If it does not come up, they end the shell with its output. */
export function serviceLines(service: Service, index: number): string {
  const { start, ready = 'true' } = commandsFor(service);
  const log = `"$TMPDIR/service-${index}.log"`;
  const failed = `"$TMPDIR/service-${index}.failed"`;
  const name = shellQuote(typeof service === 'string' ? service : start);
  // In a subshell, so that a command's own `wait` does not wait for it.
  return `mkdir -p ${SERVICE_DATA}
( { (eval ${shellQuote(start)}) || : >${failed}; } >${log} 2>&1 </dev/null & )
crewline_tries=0
until (eval ${shellQuote(ready)}) >/dev/null 2>&1; do
  if [ -e ${failed} ] || [ $((crewline_tries += 1)) -gt ${READY_TRIES} ]; then
    printf 'A service did not start: %s\\n' ${name}; tail -n 20 ${log}; exit ${SERVICE_FAILED}
  fi
  sleep 0.1
done`;
}
