import { readFileSync } from 'node:fs';
import { all, atomically } from './database';
import { day, digits } from './input';
import { addLot, adjustLot, getItem, sum, type Lot } from './stock';

const quoted = (field: string) => (/[",\r\n]/.test(field) ? `"${field.replaceAll('"', '""')}"` : field);

function receive(file: string): string {
  // No valid field holds a comma, a quote or a line break.
  const [header, ...rows] = readFileSync(file, 'utf8')
    .trimEnd()
    .split(/\r?\n/)
    .map((line) => line.split(',').map((field) => field.replace(/^"(.*)"$/, '$1')));
  if (header.join() !== 'sku,quantity,unitCost,expires') throw new Error('line 1: Bad header');
  for (const [at, row] of rows.entries()) {
    try {
      if (row.length !== 4) throw new Error('Expected four fields');
      const [sku, quantity, unitCost, expires] = row;
      addLot(sku, { quantity: digits(quantity), unitCost: digits(unitCost), expires: expires || null });
    } catch (error) {
      throw new Error(`line ${at + 2}: ${(error as Error).message}`, { cause: error });
    }
  }
  return `received ${rows.length}`;
}

function writeOff(date: string): string {
  const lots = all<Lot & { free: number }>(
    'SELECT *, onHand - reserved AS free FROM lots WHERE expires < ?',
    day(date),
  );
  for (const { id, free } of lots) adjustLot(id, { onHand: -free });
  return `units=${sum(lots, (lot) => lot.free)} cost=${sum(lots, (lot) => lot.free * lot.unitCost)}`;
}

function valuation(): string {
  const items = all<{ sku: string }>('SELECT sku FROM items ORDER BY sku').map(({ sku }) => getItem(sku));
  const value = ({ lots }: { lots: Lot[] }) => sum(lots, (lot) => lot.onHand * lot.unitCost);
  return [
    'sku,name,onHand,value',
    ...items.map((item) => [item.sku, quoted(item.name), item.onHand, value(item)].join()),
    `TOTAL,,${sum(items, (item) => item.onHand)},${sum(items, value)}`,
  ].join('\n');
}

try {
  const command = new Map(Object.entries({ receive, 'write-off': writeOff, valuation })).get(process.argv[2]);
  if (!command) throw new Error('Usage: receive FILE | write-off DATE | valuation');
  console.log(atomically(() => command(process.argv[3])));
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
}
