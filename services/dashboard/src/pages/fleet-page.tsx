import { describeCount, plural, type Fleet } from '@crewline/contracts';
import { client } from '../data/session.ts';
import { useLoaded } from '../data/use-loaded.ts';
import { useLog } from '../data/use-log.ts';
import { LogCard } from '../log/log-card.tsx';
import { Party } from '../parts/badge.tsx';
import { Await } from '../parts/card.tsx';
import { useChoices, useTitle } from '../router.ts';

const REFRESH_MS = 2_000;

export function FleetPage() {
  useTitle('Fleet');
  const fleet = useLoaded(['workers'], () => client.workers(), { everyMs: REFRESH_MS });
  const log = useLog({ id: null, job: useChoices().chosen.job });
  return (
    <>
      <div class="stack">
        <h1>Fleet</h1>
        <p class="lead">
          Each service takes steps from its own queue. To add a coder, run <code>crewline serve coder</code>.
        </p>
      </div>
      <Await loaded={fleet}>
        {({ items, queues }) => (
          <div class="services">
            {Object.entries(queues).map(([name, queue]) => (
              <Service
                key={name}
                name={name}
                queue={queue}
                workers={items.filter(({ service }) => service === name)}
              />
            ))}
          </div>
        )}
      </Await>
      <LogCard title="The fleet's log" log={log} namesJobs />
    </>
  );
}

function Service({
  name,
  queue,
  workers,
}: {
  name: string;
  queue: Fleet['queues'][string];
  workers: Fleet['items'];
}) {
  return (
    <section class="card" data-party={name} aria-label={name}>
      <header>
        <h2>
          <Party name={name} />
        </h2>
        <small>{plural(workers.length, 'replica')}</small>
      </header>
      <dl class="figures">
        {(['active', 'waiting', 'delayed'] as const).map((state) => (
          <div key={state}>
            <dt>{state}</dt>
            <dd>{describeCount(queue[state])}</dd>
          </div>
        ))}
      </dl>
      {workers.length === 0 ? (
        <p class="notice" data-tone="warn">
          None is running. Start one with <code>crewline serve {name}</code>.
        </p>
      ) : (
        <ul>
          {workers.map(({ host, pid, active }) => (
            <li key={`${host} ${pid}`}>
              <small>{`${host} · pid ${pid} · ${active > 0 ? plural(active, 'step') : 'idle'}`}</small>
            </li>
          ))}
        </ul>
      )}
    </section>
  );
}
