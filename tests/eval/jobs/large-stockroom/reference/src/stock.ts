import { all, run } from './database';
import { day, integer, refuse, text, type Fields } from './input';

interface Item {
  sku: string;
  name: string;
  price: number;
  taxPercent: number;
}
export interface Lot {
  id: number;
  unitCost: number;
  expires: string | null;
  onHand: number;
  reserved: number;
}

export const sum = <Row>(rows: Row[], of: (row: Row) => number) =>
  rows.reduce((total, row) => total + of(row), 0);
export const findItem = (sku: string) => all<Item>('SELECT * FROM items WHERE sku = ?', sku).at(0);

export function getItem(sku: string) {
  const item = findItem(sku) ?? refuse(404, `No item ${sku}`);
  const lots = all<Lot>(
    'SELECT id, unitCost, expires, onHand, reserved FROM lots WHERE sku = ? AND onHand ORDER BY expires NULLS LAST, id',
    sku,
  );
  return {
    ...item,
    onHand: sum(lots, (lot) => lot.onHand),
    reserved: sum(lots, (lot) => lot.reserved),
    lots,
  };
}

export function addItem(body: Fields) {
  const sku = text(body.sku, 'sku', /^[A-Z\d-]{1,20}$/);
  const rest = [
    text(body.name, 'name'),
    integer(body.price, 'price'),
    integer(body.taxPercent, 'taxPercent', 0, 100),
  ];
  if (findItem(sku)) refuse(409, `${sku} is taken`);
  run('INSERT INTO items VALUES (?, ?, ?, ?)', sku, ...rest);
  return getItem(sku);
}

export function setPrice(sku: string, body: Fields) {
  run('UPDATE items SET price = ? WHERE sku = ?', integer(body.price, 'price'), sku);
  return getItem(sku);
}

export function addLot(sku: string, { quantity, unitCost, expires = null }: Fields) {
  const values = [
    integer(unitCost, 'unitCost'),
    expires === null ? null : day(expires),
    integer(quantity, 'quantity', 1),
  ];
  const id = run('INSERT INTO lots VALUES (NULL, ?, ?, ?, ?, 0)', sku, ...values);
  return getItem(sku).lots.find((lot) => lot.id === id);
}

export function adjustLot(id: number, { onHand = 0, reserved = 0 }): void {
  run('UPDATE lots SET onHand = onHand + ?, reserved = reserved + ? WHERE id = ?', onHand, reserved, id);
}
