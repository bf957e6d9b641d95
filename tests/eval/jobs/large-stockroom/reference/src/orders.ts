import { all, run } from './database';
import { day, digits, fields, integer, refuse, text, type Fields } from './input';
import { adjustLot, findItem, getItem, sum } from './stock';

interface Line {
  sku: string;
  quantity: number;
  total: number;
  returned: number;
  picks: { lot: number; quantity: number }[];
}
interface Row {
  id: number;
  customer: string;
  date: string;
  status: string;
  lines: string;
}
type Order = ReturnType<typeof fromRow>;

function fromRow(row: Row) {
  const lines = JSON.parse(row.lines) as Line[];
  return { ...row, lines, total: sum(lines, (line) => line.total) };
}

export const getOrder = (id: number) =>
  fromRow(all<Row>('SELECT * FROM orders WHERE id = ?', id)[0] ?? refuse(404, 'No such order'));

function orderIn(id: number, ...statuses: string[]): Order {
  const order = getOrder(id);
  return statuses.includes(order.status) ? order : refuse(409, `The order is ${order.status}`);
}

function save({ id, lines }: Order, status: string): Order {
  run('UPDATE orders SET status = ?, lines = ? WHERE id = ?', status, JSON.stringify(lines), id);
  return getOrder(id);
}

function share(amount: number, weights: number[]): number[] {
  const whole = sum(weights, Number) || 1;
  const parts = weights.map((weight) => ({
    cents: Math.floor((amount * weight) / whole),
    lost: (amount * weight) % whole,
  }));
  const left = amount - sum(parts, (part) => part.cents);
  for (const part of [...parts].sort((a, b) => b.lost - a.lost).slice(0, left)) part.cents++;
  return parts.map((part) => part.cents);
}

export function addOrder({ customer, date, lines, discount = 0 }: Fields): Order {
  if (!Array.isArray(lines) || !lines.length) refuse(400, 'An order needs lines');
  const wanted = lines.map(fields).map((line) => ({
    ...(findItem(text(line.sku, 'sku')) ?? refuse(400, 'No such item')),
    quantity: integer(line.quantity, 'quantity', 1),
  }));
  if (new Set(wanted.map(({ sku }) => sku)).size < wanted.length) refuse(400, 'An item is repeated');
  const gross = wanted.map(({ price, quantity }) => price * quantity);
  const shares = share(integer(discount, 'discount', 0, sum(gross, Number)), gross);
  const priced = wanted.map(({ sku, quantity, taxPercent }, at) => {
    const net = gross[at] - shares[at];
    const tax = Math.floor((net * taxPercent + 50) / 100);
    return {
      sku,
      quantity,
      gross: gross[at],
      discount: shares[at],
      tax,
      total: net + tax,
      returned: 0,
      picks: [],
    };
  });
  return getOrder(
    run(
      "INSERT INTO orders VALUES (NULL, ?, ?, 'draft', ?)",
      text(customer, 'customer'),
      day(date),
      JSON.stringify(priced),
    ),
  );
}

export function reserve(id: number): Order {
  const order = orderIn(id, 'draft');
  const short = [];
  for (const line of order.lines) {
    let missing = line.quantity;
    for (const lot of getItem(line.sku).lots) {
      const quantity = Math.min(missing, lot.onHand - lot.reserved);
      if (!quantity || (lot.expires && lot.expires < order.date)) continue;
      adjustLot(lot.id, { reserved: quantity });
      line.picks.push({ lot: lot.id, quantity });
      missing -= quantity;
    }
    if (missing) short.push({ sku: line.sku, missing });
  }
  return short.length ? refuse(409, 'Not enough stock', { short }) : save(order, 'reserved');
}

export function ship(id: number): Order {
  const order = orderIn(id, 'reserved');
  for (const { lot, quantity } of order.lines.flatMap((line) => line.picks))
    adjustLot(lot, { onHand: -quantity, reserved: -quantity });
  return save(order, 'shipped');
}

export function cancel(id: number): Order {
  const order = orderIn(id, 'draft', 'reserved');
  for (const { lot, quantity } of order.lines.flatMap((line) => line.picks.splice(0)))
    adjustLot(lot, { reserved: -quantity });
  return save(order, 'cancelled');
}

export function takeBack(id: number, body: Fields) {
  const order = orderIn(id, 'shipped');
  const line = order.lines.find(({ sku }) => sku === body.sku) ?? refuse(400, 'Not in the order');
  const before = line.returned;
  line.returned += integer(body.quantity, 'quantity', 1);
  if (line.returned > line.quantity) refuse(409, 'More than went out');
  let passed = 0;
  for (const { lot, quantity } of [...line.picks].reverse()) {
    adjustLot(lot, {
      onHand: Math.max(0, Math.min(line.returned, passed + quantity) - Math.max(before, passed)),
    });
    passed += quantity;
  }
  save(order, order.lines.every((each) => each.returned === each.quantity) ? 'returned' : 'shipped');
  const refunded = (units: number) => Math.floor((line.total * units) / line.quantity);
  return { refund: refunded(line.returned) - refunded(before) };
}

export function listOrders(query: URLSearchParams) {
  const limit = integer(digits(query.get('limit') ?? '20'), 'limit', 1, 100);
  const offset = integer(digits(query.get('offset') ?? '0'), 'offset');
  const rows = all<Row>(
    'SELECT * FROM orders WHERE status = coalesce(?, status) ORDER BY date DESC, id DESC',
    query.get('status'),
  );
  return { orders: rows.slice(offset, offset + limit).map(fromRow), count: rows.length };
}
