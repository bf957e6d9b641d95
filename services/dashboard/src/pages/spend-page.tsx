import { describeCount, type Spend } from '@crewline/contracts';
import { client } from '../data/session.ts';
import { useLoaded } from '../data/use-loaded.ts';
import { Await, Card, Empty } from '../parts/card.tsx';
import { Choice } from '../parts/choice.tsx';
import { useChoices, useTitle } from '../router.ts';

const DAYS = 30;
const REFRESH_MS = 10_000;

export function SpendPage() {
  useTitle('Spend');
  const { key } = useChoices().chosen;
  const spend = useLoaded(['spend'], () => client.spend({ days: DAYS }), { everyMs: REFRESH_MS });
  return (
    <div class="narrow stack wide">
      <div class="stack">
        <h1>Spend</h1>
        <p class="lead">
          The last {DAYS} days, in UTC. A model with no known price adds tokens, and no cost.
        </p>
      </div>
      <Await loaded={spend}>
        {({ items }) => (
          <>
            <Card title="By key">
              <Sums items={items} by="key" />
            </Card>
            <Card
              title="By day"
              aside={<Choice name="key" label="Key" options={[...new Set(items.map((item) => item.key))]} />}
            >
              <Sums items={items.filter((item) => item.key === (key ?? item.key))} by="day" />
            </Card>
          </>
        )}
      </Await>
    </div>
  );
}

function Sums({ items, by }: { items: Spend['items']; by: 'key' | 'day' }) {
  const rows = [...new Set(items.map((item) => item[by]))].map((name) => {
    const sum = (amount: 'tokens' | 'costUsd') =>
      items.reduce((total, item) => total + (item[by] === name ? item[amount] : 0), 0);
    return { name, tokens: sum('tokens'), costUsd: sum('costUsd') };
  });
  const most = Math.max(1, ...rows.map(({ tokens }) => tokens));
  if (rows.length === 0) return <Empty>Nothing has been spent.</Empty>;
  return (
    <table class="numbers">
      <thead>
        <tr>
          <th scope="col">{by === 'key' ? 'Key' : 'Day'}</th>
          <th scope="col">Tokens</th>
          <th scope="col">Cost</th>
        </tr>
      </thead>
      <tbody>
        {rows.map(({ name, tokens, costUsd }) => (
          <tr key={name}>
            <th scope="row">{name}</th>
            <td class="bar" style={{ '--share': tokens / most }}>
              {describeCount(tokens)}
            </td>
            <td>{costUsd > 0 ? `$${costUsd.toFixed(costUsd < 1 ? 4 : 2)}` : '–'}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
