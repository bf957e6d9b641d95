import { Database } from 'node-sqlite3-wasm';

type Value = string | number | null;

const database = new Database(process.env.DATABASE);
database.exec(`
  PRAGMA busy_timeout = 5000;
  CREATE TABLE IF NOT EXISTS items (sku TEXT PRIMARY KEY, name TEXT, price INT, taxPercent INT);
  CREATE TABLE IF NOT EXISTS lots (id INTEGER PRIMARY KEY, sku TEXT, unitCost INT, expires TEXT, onHand INT, reserved INT);
  CREATE TABLE IF NOT EXISTS orders (id INTEGER PRIMARY KEY, customer TEXT, date TEXT, status TEXT, lines TEXT);
`);

export const all = <Row>(sql: string, ...values: Value[]) => database.all(sql, values) as Row[];
export const run = (sql: string, ...values: Value[]) => Number(database.run(sql, values).lastInsertRowid);

export function atomically<Result>(work: () => Result): Result {
  database.exec('BEGIN IMMEDIATE');
  try {
    const result = work();
    database.exec('COMMIT');
    return result;
  } catch (error) {
    database.exec('ROLLBACK');
    throw error;
  }
}
