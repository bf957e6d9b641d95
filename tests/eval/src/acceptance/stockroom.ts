// How the hidden tests drive the stockroom.
import * as z from 'zod';
import { fileWith, freshPath, program } from './program.ts';
import { bodyOf, startServer } from './server.ts';

export { bodyOf };

const n = z.int();
const lot = z.object({ id: n, unitCost: n, expires: z.string().nullable(), onHand: n, reserved: n });
export const item = z.object({
  sku: z.string(),
  name: z.string(),
  price: n,
  taxPercent: n,
  onHand: n,
  reserved: n,
  lots: z.array(lot),
});
const picks = z.array(z.object({ lot: n, quantity: n }));
const line = z.object({
  sku: z.string(),
  quantity: n,
  gross: n,
  discount: n,
  tax: n,
  total: n,
  returned: n,
  picks,
});
export const order = z.object({
  id: n,
  customer: z.string(),
  date: z.string(),
  status: z.string(),
  total: n,
  lines: z.array(line),
});
type Order = z.infer<typeof order>;

export const TEA = { sku: 'TEA', name: 'Tea', price: 100, taxPercent: 0 };
export const DRAFT = { customer: 'Zoë', date: '2024-06-10' };
export const delivery = (...rows: string[]) =>
  fileWith('lots.csv', ['sku,quantity,unitCost,expires', ...rows, ''].join('\r\n'));
export const picked = ({ lines }: Order) =>
  lines.map((each) => each.picks.map((pick) => `${pick.quantity} of ${pick.lot}`).join(', '));

export async function start(DATABASE = freshPath('stock.db')) {
  const server = await startServer(['node', 'dist/server.js'], { DATABASE });
  const get = async (path: string) => bodyOf(await server.ask('GET', path));
  const create = async (path: string, body: object) => bodyOf(await server.ask('POST', path, body), 201);
  return {
    ...server,
    get,
    tool: program(['node', 'dist/cli.js'], { DATABASE }),
    item: async (sku: string, fields = {}) => item.parse(await create('/items', { ...TEA, sku, ...fields })),
    lot: async (sku: string, quantity: number, expires?: string | null, unitCost = 10) =>
      lot.parse(await create(`/items/${sku}/lots`, { quantity, unitCost, expires })),
    async order(wanted: Record<string, number>, fields = {}) {
      const lines = Object.entries(wanted).map(([sku, quantity]) => ({ sku, quantity }));
      return order.parse(await create('/orders', { ...DRAFT, lines, ...fields }));
    },
    act: async (id: number, action: string) =>
      order.parse(bodyOf(await server.ask('POST', `/orders/${id}/${action}`))),
    refund: async (id: number, sku: string, quantity: number) =>
      z.object({ refund: n }).parse(await create(`/orders/${id}/returns`, { sku, quantity })).refund,
    /** Each lot as `ID: RESERVED/ON HAND`. */
    stock: async (sku: string) =>
      item
        .parse(await get(`/items/${sku}`))
        .lots.map((each) => `${each.id}: ${each.reserved}/${each.onHand}`),
    fails: async (status: number, method: string, path: string, body?: unknown) =>
      z.looseObject({ error: z.string() }).parse(bodyOf(await server.ask(method, path, body), status)),
  };
}

/** Makes a test that begins with a new database, holding only the item TEA. */
export const withTea = (test: (shop: Awaited<ReturnType<typeof start>>) => Promise<void>) => async () => {
  await using shop = await start();
  await shop.item('TEA');
  await test(shop);
};
