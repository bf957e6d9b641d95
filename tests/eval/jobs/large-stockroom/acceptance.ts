import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import * as z from 'zod';
import { freshPath, program } from '../../src/acceptance/program.ts';
import {
  bodyOf,
  delivery,
  DRAFT,
  item,
  order,
  picked,
  start,
  TEA,
  withTea,
} from '../../src/acceptance/stockroom.ts';

export async function prepare() {
  assert(existsSync('package.json'), 'There is no package.json');
  await program(['npm']).prints(['install']);
  await program(['npm']).prints(['run', 'build']);
}

export default {
  'keeps items, and refuses bad or taken ones': withTea(async (shop) => {
    await shop.fails(409, 'POST', '/items', { ...TEA, name: 'Other' });
    for (const bad of [
      { sku: 'tea' },
      { sku: 'A'.repeat(21) },
      { name: '' },
      { price: -1 },
      { price: 1.5 },
      { price: '1' },
      { taxPercent: 101 },
    ])
      await shop.fails(400, 'POST', '/items', { ...TEA, sku: 'NEW', ...bad });
    for (const body of ['{"sku":', 'null', []]) await shop.fails(400, 'POST', '/items', body);
    for (const path of ['/items/NEW', '/orders/1', '/nothing']) await shop.fails(404, 'GET', path);
    assert.deepEqual(item.parse(await shop.get('/items/TEA')), { ...TEA, onHand: 0, reserved: 0, lots: [] });
  }),
  'lists lots in picking order, and refuses bad ones': withTea(async (shop) => {
    const good = { quantity: 1, unitCost: 0 };
    for (const bad of [{ quantity: 0 }, { unitCost: -1 }, { expires: '2023-02-29' }, { expires: '2024-6-1' }])
      await shop.fails(400, 'POST', '/items/TEA/lots', { ...good, ...bad });
    await shop.fails(404, 'POST', '/items/NONE/lots', good);
    assert.deepEqual(await shop.lot('TEA', 5, undefined, 0), {
      id: 1,
      unitCost: 0,
      expires: null,
      onHand: 5,
      reserved: 0,
    });
    for (const expires of ['2024-09-01', '2024-02-29', null, '2024-09-01']) await shop.lot('TEA', 1, expires);
    assert.deepEqual(await shop.stock('TEA'), ['3: 0/1', '2: 0/1', '5: 0/1', '1: 0/5', '4: 0/1']);
  }),
  'shares a discount by largest fraction, then by line': withTea(async (shop) => {
    for (const sku of ['B', 'A']) await shop.item(sku);
    const shares = async (wanted: Record<string, number>, discount: number) =>
      (await shop.order(wanted, { discount })).lines.map((each) => each.discount);
    assert.deepEqual(await shares({ TEA: 1, B: 1, A: 1 }, 101), [34, 34, 33]);
    assert.deepEqual(await shares({ TEA: 4, B: 2, A: 1 }, 10), [6, 3, 1]);
    assert.deepEqual(await shares({ TEA: 3, B: 3, A: 1 }, 4), [2, 2, 0]);
    assert.deepEqual(await shares({ TEA: 1, B: 4, A: 1 }, 2), [1, 1, 0]);
    assert.deepEqual(await shares({ TEA: 1, B: 7, A: 1 }, 3), [1, 2, 0]);
  }),
  'taxes each line after its discount, half up': withTea(async (shop) => {
    for (const sku of ['A', 'B']) await shop.item(sku, { price: 30, taxPercent: 29 });
    const amounts = { quantity: 2, gross: 60, discount: 10, tax: 15, total: 65, returned: 0, picks: [] };
    assert.deepEqual(await shop.order({ B: 2, A: 2 }, { discount: 20 }), {
      ...DRAFT,
      id: 1,
      status: 'draft',
      total: 130,
      lines: [
        { sku: 'B', ...amounts },
        { sku: 'A', ...amounts },
      ],
    });
  }),
  'takes orders that cost nothing': withTea(async (shop) => {
    await shop.item('GIFT', { price: 0, taxPercent: 20 });
    assert.equal((await shop.order({ GIFT: 3 })).total, 0);
    assert.deepEqual(
      (await shop.order({ GIFT: 1, TEA: 2 }, { discount: 200 })).lines.map((each) => each.total),
      [0, 0],
    );
  }),
  'refuses bad orders without using up an id': withTea(async (shop) => {
    const one = { sku: 'TEA', quantity: 1 };
    for (const lines of [[], [one, one], [one, { ...one, sku: 'NONE' }], [{ ...one, quantity: 1.5 }], [null]])
      await shop.fails(400, 'POST', '/orders', { ...DRAFT, lines });
    for (const bad of [{ discount: 101 }, { discount: -1 }, { date: '2024-04-31' }, { customer: '' }])
      await shop.fails(400, 'POST', '/orders', { ...DRAFT, lines: [one], ...bad });
    assert.equal((await shop.order({ TEA: 1 })).id, 1);
  }),
  'keeps an order at the price it was made at': withTea(async (shop) => {
    await shop.lot('TEA', 2);
    await shop.order({ TEA: 2 });
    assert.equal(item.parse(bodyOf(await shop.ask('PATCH', '/items/TEA', { price: 0 }))).price, 0);
    await shop.fails(400, 'PATCH', '/items/TEA', { price: -5 });
    assert.equal((await shop.act(1, 'reserve')).total, 200);
    assert.equal((await shop.order({ TEA: 2 })).total, 0);
  }),
  'reserves in picking order, passing over expired and held units': withTea(async (shop) => {
    for (const expires of [null, '2024-06-09', '2024-07-01', '2024-06-10']) await shop.lot('TEA', 3, expires);
    for (const quantity of [4, 3]) await shop.order({ TEA: quantity });
    assert.deepEqual(picked(await shop.act(1, 'reserve')), ['3 of 4, 1 of 3']);
    assert.deepEqual(picked(await shop.act(2, 'reserve')), ['2 of 3, 1 of 1']);
    const { onHand, reserved } = item.parse(await shop.get('/items/TEA'));
    assert.deepEqual([onHand, reserved], [12, 7]);
  }),
  'reserves all or nothing, and names every shortage': withTea(async (shop) => {
    for (const sku of ['RYE', 'OAT']) await shop.item(sku);
    await shop.lot('TEA', 5);
    await shop.lot('RYE', 1);
    await shop.lot('RYE', 9, '2024-01-01');
    const draft = await shop.order({ TEA: 5, RYE: 3, OAT: 4 });
    const { short } = await shop.fails(409, 'POST', '/orders/1/reserve');
    assert.deepEqual(short, [
      { sku: 'RYE', missing: 2 },
      { sku: 'OAT', missing: 4 },
    ]);
    assert.deepEqual(await shop.stock('TEA'), ['1: 0/5']);
    assert.deepEqual(order.parse(await shop.get('/orders/1')), draft);
  }),
  'never holds a unit twice when orders race': withTea(async (shop) => {
    await shop.lot('TEA', 7);
    const ids = [];
    for (let made = 0; made < 6; made++) ids.push((await shop.order({ TEA: 2 })).id);
    const answers = await Promise.all(ids.map((id) => shop.ask('POST', `/orders/${id}/reserve`)));
    assert.deepEqual(
      answers.map(({ status }) => status).sort((a, b) => a - b),
      [200, 200, 200, 409, 409, 409],
    );
    assert.deepEqual(await shop.stock('TEA'), ['1: 6/7']);
  }),
  'ships and cancels only from the right status': withTea(async (shop) => {
    for (const quantity of [2, 5]) await shop.lot('TEA', quantity);
    for (let made = 0; made < 3; made++) await shop.order({ TEA: 3 });
    await shop.fails(409, 'POST', '/orders/1/ship');
    for (const id of [1, 2]) await shop.act(id, 'reserve');
    await shop.fails(409, 'POST', '/orders/1/reserve');
    const [shipped, cancelled] = [await shop.act(1, 'ship'), await shop.act(2, 'cancel')];
    assert.deepEqual([shipped.status, picked(shipped)], ['shipped', ['2 of 1, 1 of 2']]);
    assert.deepEqual([cancelled.status, picked(cancelled)], ['cancelled', ['']]);
    await shop.act(3, 'cancel');
    for (const id of [1, 2, 3])
      for (const action of ['reserve', 'ship', 'cancel'])
        await shop.fails(409, 'POST', `/orders/${id}/${action}`);
    assert.deepEqual(await shop.stock('TEA'), ['2: 0/4']);
  }),
  'puts returns back, last picked first, over several returns': withTea(async (shop) => {
    for (const expires of [null, '2024-07-01', '2024-08-01']) await shop.lot('TEA', 2, expires);
    await shop.order({ TEA: 5 });
    for (const action of ['reserve', 'ship']) await shop.act(1, action);
    await shop.refund(1, 'TEA', 2);
    assert.deepEqual(await shop.stock('TEA'), ['3: 0/1', '1: 0/2']);
    await shop.refund(1, 'TEA', 2);
    assert.deepEqual(await shop.stock('TEA'), ['2: 0/1', '3: 0/2', '1: 0/2']);
    const after = order.parse(await shop.get('/orders/1'));
    assert.deepEqual([after.lines[0]?.returned, picked(after)], [4, ['2 of 2, 2 of 3, 1 of 1']]);
  }),
  'refunds exactly what was paid, and no more': withTea(async (shop) => {
    await shop.item('RYE', { taxPercent: 10 });
    for (const sku of ['TEA', 'RYE']) await shop.lot(sku, 3);
    await shop.order({ RYE: 3, TEA: 1 }, { discount: 5 });
    await shop.act(1, 'reserve');
    await shop.fails(409, 'POST', '/orders/1/returns', { sku: 'RYE', quantity: 1 });
    await shop.act(1, 'ship');
    await shop.fails(400, 'POST', '/orders/1/returns', { sku: 'OAT', quantity: 1 });
    assert.equal(await shop.refund(1, 'RYE', 1), 108);
    await shop.fails(409, 'POST', '/orders/1/returns', { sku: 'RYE', quantity: 3 });
    assert.deepEqual([await shop.refund(1, 'RYE', 1), await shop.refund(1, 'RYE', 1)], [109, 109]);
    assert.equal(order.parse(await shop.get('/orders/1')).status, 'shipped');
    assert.equal(await shop.refund(1, 'TEA', 1), 99);
    assert.equal(order.parse(await shop.get('/orders/1')).status, 'returned');
  }),
  'sorts, filters and pages orders': withTea(async (shop) => {
    for (let id = 1; id <= 22; id++) await shop.order({ TEA: 1 }, id === 2 ? { date: '2024-12-01' } : {});
    for (const id of [2, 5, 11]) await shop.act(id, 'cancel');
    async function list(query: string) {
      const { orders, count } = z
        .object({ orders: z.array(order), count: z.int() })
        .parse(await shop.get(`/orders${query}`));
      return { ids: orders.map(({ id }) => id), count };
    }
    assert.equal((await list('')).ids.length, 20);
    assert.deepEqual(await list('?limit=3'), { ids: [2, 22, 21], count: 22 });
    assert.deepEqual(await list('?status=cancelled&offset=1'), { ids: [11, 5], count: 3 });
    assert.deepEqual(await list('?offset=50'), { ids: [], count: 22 });
    for (const query of ['limit=0', 'limit=101', 'limit=2x', 'offset=-1'])
      await shop.fails(400, 'GET', `/orders?${query}`);
  }),
  'receives a file while the service is up': withTea(async (shop) => {
    await shop.lot('TEA', 1);
    assert.equal(
      await shop.tool.prints(['receive', delivery('TEA,2,5,', '"TEA","3",0,"2024-07-01"')]),
      'received 2',
    );
    await shop.lot('TEA', 4);
    assert.deepEqual(await shop.stock('TEA'), ['3: 0/3', '1: 0/1', '2: 0/2', '4: 0/4']);
  }),
  'refuses a whole file for its first bad row': withTea(async (shop) => {
    for (const bad of ['NONE,1,1,', 'TEA,1.5,1,', 'TEA,1,,', 'TEA,1,1,2024-02-30'])
      assert.match(await shop.tool.refuses(['receive', delivery('TEA,1,1,', bad, 'TEA,0,1,')]), /line 3\b/);
    for (const args of [['receive', freshPath('absent.csv')], ['write-off', '2024-13-01'], ['dance']])
      await shop.tool.refuses(args);
    await shop.lot('TEA', 9);
    assert.deepEqual(await shop.stock('TEA'), ['1: 0/9']);
  }),
  'writes off only expired units that are not held': withTea(async (shop) => {
    await shop.lot('TEA', 5, '2024-06-15', 7);
    await shop.lot('TEA', 1, '2024-06-01', 100);
    for (const expires of ['2024-06-20', null]) await shop.lot('TEA', 1, expires);
    await shop.order({ TEA: 2 });
    await shop.act(1, 'reserve');
    assert.equal(await shop.tool.prints(['write-off', '2024-06-20']), 'units=4 cost=121');
    assert.equal(await shop.tool.prints(['write-off', '2024-06-20']), 'units=0 cost=0');
    assert.deepEqual(await shop.stock('TEA'), ['1: 2/2', '3: 0/1', '4: 0/1']);
    await shop.act(1, 'cancel');
    assert.equal(await shop.tool.prints(['write-off', '2024-06-20']), 'units=2 cost=14');
  }),
  'values what is in the building, as CSV': withTea(async (shop) => {
    await shop.item('A1', { name: 'Crème, "double"' });
    await shop.item('A-2', { name: "Baker's rye" });
    await shop.lot('A1', 3, null, 7);
    await shop.lot('A1', 2, '2024-07-01', 50);
    await shop.lot('TEA', 1);
    for (const id of [1, 2]) {
      await shop.order({ A1: 1 });
      await shop.act(id, 'reserve');
    }
    await shop.act(1, 'ship');
    assert.deepEqual((await shop.tool.prints(['valuation'])).split('\n'), [
      'sku,name,onHand,value',
      "A-2,Baker's rye,0,0",
      'A1,"Crème, ""double""",4,71',
      'TEA,Tea,1,10',
      'TOTAL,,5,81',
    ]);
  }),
  async 'is TypeScript, and keeps a reservation in SQLite through a restart'() {
    assert(readdirSync('src', { recursive: true, encoding: 'utf8' }).some((name) => name.endsWith('.ts')));
    const DATABASE = freshPath('kept.db');
    assert.equal(
      await program(['node', 'dist/cli.js'], { DATABASE }).prints(['valuation']),
      'sku,name,onHand,value\nTOTAL,,0,0',
    );
    {
      await using first = await start(DATABASE);
      await first.item('TEA');
      await first.lot('TEA', 5);
      await first.order({ TEA: 2 });
      await first.act(1, 'reserve');
    }
    await using second = await start(DATABASE);
    assert.deepEqual(picked(await second.act(1, 'ship')), ['2 of 1']);
    assert.deepEqual(await second.stock('TEA'), ['1: 0/3']);
    assert.equal((await second.order({ TEA: 1 })).id, 2);
    assert.match(readFileSync(DATABASE, 'latin1'), /^SQLite format 3/);
  },
};
