// An election is one document, so that each change is a single atomic write.
import sqlite from 'node-sqlite3-wasm';

const database = new sqlite.Database(process.env.DATABASE);
database.exec('CREATE TABLE IF NOT EXISTS elections (id INTEGER PRIMARY KEY, slug TEXT UNIQUE, data TEXT)');

const select = (rest, values) =>
  database.all(`SELECT data FROM elections ${rest}`, values).map(({ data }) => JSON.parse(data));

export const find = (slug) => select('WHERE slug = ?', [slug])[0];
export const newestFirst = () => select('ORDER BY id DESC');

export function save(election) {
  database.run(
    'INSERT INTO elections (slug, data) VALUES (?, ?) ON CONFLICT (slug) DO UPDATE SET data = excluded.data',
    [election.slug, JSON.stringify(election)],
  );
  return election;
}
