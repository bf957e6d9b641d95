import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { eventually } from '../../src/acceptance/eventually.ts';
import { freshPath, program } from '../../src/acceptance/program.ts';
import {
  API,
  BOARD,
  bodyOf,
  button,
  election,
  errorOf,
  inBrowser,
  onSite,
  press,
  ranks,
  roll,
  says,
  shows,
  start,
} from '../../src/acceptance/election.ts';

export async function prepare() {
  assert(existsSync('package.json'), 'There is no package.json');
  await program(['npm']).prints(['install']);
  await program(['npm']).prints(['run', 'build']);
}

export default {
  'creates an election, and refuses bad or taken ones': onSite(async (site) => {
    const lists = [['A'], ['A', ' A '], ['A', ' '], ['A', 2], 'AB'].map((candidates) => ({ candidates }));
    for (const bad of [...lists, { slug: 'Board' }, { title: '  ' }, { quorum: 101 }, { quorum: 0.5 }])
      await site.fails(400, '/api/elections', { ...BOARD, ...bad });
    for (const body of ['{"slug":', 'null']) await site.fails(400, '/api/elections', body);
    errorOf(await site.admin('GET', API), 404);
    await site.post(201, '/api/elections', { ...BOARD, title: ' Board ', candidates: ['C ', ' A', 'B'] });
    await site.fails(409, '/api/elections', BOARD);
    assert.deepEqual(await site.board(), { ...BOARD, quorum: 0, status: 'draft', voters: 0, ballots: 0 });
  }),
  'keeps the API for the secretary': onSite(async (site) => {
    await site.open([1]);
    for (const headers of [{}, { authorization: 'Bearer wrong' }]) {
      for (const path of [API, `${API}/results`])
        errorOf(await site.ask('GET', path, undefined, headers), 401);
      errorOf(await site.ask('POST', `${API}/close`, undefined, headers), 401);
      errorOf(await site.ask('POST', '/api/elections', { ...BOARD, slug: 'other' }, headers), 401);
    }
    assert.equal((await site.board()).status, 'open');
  }),
  'enrols all of a list or none of it': onSite(async (site) => {
    await site.post(201, '/api/elections', BOARD);
    const voters = roll.parse(
      await site.post(201, `${API}/voters`, [{ name: ' Zoë ' }, { name: 'Al', shares: 3 }]),
    );
    assert.deepEqual(
      voters.map(({ name, shares }) => [name, shares]),
      [
        ['Zoë', 1],
        ['Al', 3],
      ],
    );
    assert.notEqual(voters[0]?.code, voters[1]?.code);
    const bo = { name: 'Bo' };
    for (const name of ['Zoë', 'Bo ']) await site.fails(409, `${API}/voters`, [bo, { name }]);
    for (const body of [[], bo, [bo, null], [bo, { name: 'Cy', shares: 0 }]])
      await site.fails(400, `${API}/voters`, body);
    await site.post(201, `${API}/voters`, [bo]);
    assert.equal((await site.board()).voters, 3);
  }),
  'goes from draft to open to closed, and no other way': onSite(async (site) => {
    await site.post(201, '/api/elections', BOARD);
    for (const step of ['open', 'close']) await site.fails(409, `${API}/${step}`);
    const [voter] = roll.parse(await site.post(201, `${API}/voters`, [{ name: 'Al' }]));
    errorOf(await site.cast(voter?.code, ['A']), 409);
    assert.equal(election.parse(await site.post(200, `${API}/open`)).status, 'open');
    await site.fails(409, `${API}/open`);
    await site.fails(409, `${API}/voters`, [{ name: 'Bo' }]);
    errorOf(await site.admin('GET', `${API}/results`), 409);
    assert.deepEqual(await site.count(), { turnout: '0.0', winner: null, rounds: [] });
    for (const step of ['open', 'close']) await site.fails(409, `${API}/${step}`);
    await site.fails(409, `${API}/withdrawals`, { candidate: 'A' });
    errorOf(await site.cast('unknown', []), 409);
  }),
  'checks a ballot in order, and spends a code only on a good one': onSite(async (site) => {
    const [code] = await site.open([2]);
    const [foreign] = await site.open([1], { slug: 'other' });
    errorOf(await site.cast(foreign, ['A']), 403);
    errorOf(await site.cast('unknown', []), 403);
    for (const ranking of [[], ['A', 'A'], ['A', 'Z'], 'A', undefined])
      errorOf(await site.cast(code, ranking), 400);
    const racing = await Promise.all(['A', 'B', 'C'].map((name) => site.cast(code, [name])));
    assert.deepEqual(
      racing.map(({ status }) => status).sort((a, b) => a - b),
      [201, 409, 409],
    );
    errorOf(await site.cast(code, []), 409);
    assert.equal((await site.board()).ballots, 1);
  }),
  'weighs ballots by shares, and stops at a majority': onSite(async (site) => {
    await site.vote('1A 1A 4BA 3');
    assert.deepEqual(await site.count(), { turnout: '66.7', winner: 'B', rounds: ['B4 A2 C0 / 0 / null'] });
  }),
  'transfers votes, and leaves exhausted ones out of the majority': onSite(async (site) => {
    await site.vote('8A 6B 3CDB 2D 1ED', { candidates: ['A', 'B', 'C', 'D', 'E'] });
    assert.deepEqual(await site.count(), {
      turnout: '100.0',
      winner: 'B',
      rounds: ['A8 B6 C3 D2 E1 / 0 / E', 'A8 B6 C3 D3 / 0 / D', 'A8 B6 C3 / 3 / C', 'B9 A8 / 3 / null'],
    });
  }),
  'takes half as no majority, and breaks a full tie by ballot order': onSite(async (site) => {
    await site.vote('2A 2C', { candidates: ['C', 'D', 'A', 'B'] });
    assert.deepEqual((await site.count()).rounds, [
      'C2 A2 D0 B0 / 0 / B',
      'C2 A2 D0 / 0 / D',
      'C2 A2 / 0 / A',
      'C2 / 2 / null',
    ]);
  }),
  'breaks a tie by the latest round that tells the tied apart': onSite(async (site) => {
    await site.vote('12A 6B 5C 2DB 2D 3EC', { candidates: ['A', 'B', 'C', 'D', 'E'] });
    assert.deepEqual((await site.count()).rounds, [
      'A12 B6 C5 D4 E3 / 0 / E',
      'A12 C8 B6 D4 / 0 / D',
      'A12 B8 C8 / 2 / B',
      'A12 C8 / 10 / null',
    ]);
  }),
  'narrows a tie of three, round by round': onSite(async (site) => {
    await site.vote('7A 8B 6C 1DA 1DB 3D 1EA 3EC', { candidates: ['A', 'B', 'C', 'D', 'E'] });
    assert.deepEqual((await site.count()).rounds, [
      'B8 A7 C6 D5 E4 / 0 / E',
      'C9 A8 B8 D5 / 0 / D',
      'A9 B9 C9 / 3 / A',
      'B9 C9 / 12 / B',
      'C9 / 21 / null',
    ]);
  }),
  'passes over a candidate who withdraws': onSite(async (site) => {
    const [first, second, third] = await site.open([3, 4, 2]);
    bodyOf(await site.cast(first, ['A', 'B']), 201);
    bodyOf(await site.cast(second, ['A']), 201);
    await site.fails(400, `${API}/withdrawals`, { candidate: 'Z' });
    assert.deepEqual(
      election.parse(await site.post(200, `${API}/withdrawals`, { candidate: 'A' })).candidates,
      ['C', 'B'],
    );
    await site.fails(409, `${API}/withdrawals`, { candidate: 'B' });
    errorOf(await site.cast(third, ['C', 'A']), 400);
    bodyOf(await site.cast(third, ['C']), 201);
    assert.deepEqual(await site.count(), { turnout: '100.0', winner: 'B', rounds: ['B3 C2 / 4 / null'] });
  }),
  'has no winner when every ballot names only the withdrawn': onSite(async (site) => {
    await site.vote('23A 57');
    await site.post(200, `${API}/withdrawals`, { candidate: 'A' });
    assert.deepEqual(await site.count(), { turnout: '28.8', winner: null, rounds: [] });
  }),
  async 'holds the unrounded turnout against the quorum'() {
    await using missed = await start();
    await missed.vote('1999A 2001', { quorum: 50 });
    assert.deepEqual(await missed.count(), { turnout: '50.0', winner: null, rounds: [] });
    assert.match(await missed.html('/e/board'), /No winner/);
    await using met = await start();
    await met.vote('29A 71', { quorum: 29 });
    assert.equal((await met.count()).winner, 'A');
  },
  async 'keeps codes and ballots in SQLite through a restart'() {
    const database = freshPath('kept.db');
    let codes: string[];
    {
      await using first = await start(database);
      codes = await first.open([3, 2]);
      bodyOf(await first.cast(codes[0], ['C', 'B']), 201);
      await first.post(200, `${API}/withdrawals`, { candidate: 'C' });
    }
    await using second = await start(database);
    errorOf(await second.cast(codes[0], ['A']), 409);
    bodyOf(await second.cast(codes[1], ['A']), 201);
    assert.deepEqual((await second.count()).rounds, ['B3 A2 / 0 / null']);
    assert.match(readFileSync(database, 'latin1'), /^SQLite format 3/);
  },
  'lists open elections, then closed ones, and hides drafts': inBrowser(async (site, page) => {
    for (const slug of ['b', 'd', 'a', 'c', 'e']) await site.open([1], { slug, title: `<i>${slug}</i>` });
    for (const slug of ['c', 'b']) await site.post(200, `/api/elections/${slug}/close`);
    await site.post(201, '/api/elections', BOARD);
    for (const slug of ['board', 'none']) assert.equal((await fetch(`${site.origin}/e/${slug}`)).status, 404);
    assert.match(await site.html('/'), /\/e\/a\b/);
    await page.goto(site.origin);
    await shows(
      page,
      'a[href^="/e/"]',
      ['e', 'a', 'd', 'c', 'b'].map((slug) => `<i>${slug}</i>`),
    );
  }),
  'builds a ranking on the ballot page': inBrowser(async (site, page) => {
    await site.open([1], { candidates: ['Cy', 'Al', 'Di', 'Bo'] });
    await site.post(200, `${API}/withdrawals`, { candidate: 'Di' });
    await page.goto(`${site.origin}/e/board`);
    await eventually(async () => assert(await button(page, 'Cast ballot').isDisabled()));
    await press(page, 'Rank Al', 'Rank Bo', 'Rank Cy', 'Move Cy up');
    await ranks(page, ['Al', 'Cy', 'Bo']);
    await press(page, 'Remove Al');
    await ranks(page, ['Cy', 'Bo']);
    const names = ['Move Cy up', 'Move Bo up', 'Rank Bo', 'Rank Al'];
    assert.deepEqual(await Promise.all(names.map((name) => button(page, name).isDisabled())), [
      true,
      false,
      true,
      false,
    ]);
    assert.equal(await button(page, 'Rank Di').count(), 0);
  }),
  'casts a ballot from the page, after a refusal': inBrowser(async (site, page) => {
    const [code] = await site.open([1]);
    await page.goto(`${site.origin}/e/board`);
    const field = page.getByLabel('Voting code');
    await field.fill('unknown12345');
    await press(page, 'Rank A', 'Rank B', 'Move B up', 'Cast ballot');
    await says(page, 'alert', errorOf(await site.cast('unknown12345', ['B', 'A']), 403));
    await ranks(page, ['B', 'A']);
    assert.equal(await field.inputValue(), 'unknown12345');
    await field.fill(` ${code} `);
    await press(page, 'Cast ballot');
    await says(page, 'status', 'Ballot recorded');
    await says(page, 'alert', '');
    await ranks(page, []);
    assert.deepEqual([await field.inputValue(), await button(page, 'Cast ballot').isDisabled()], ['', true]);
    await field.fill(`${code}`);
    await press(page, 'Rank A', 'Cast ballot');
    await says(page, 'alert', errorOf(await site.cast(code, ['A']), 409));
    await says(page, 'status', '');
    assert.equal((await site.count()).winner, 'B');
  }),
  'shows each round of a closed election': inBrowser(async (site, page) => {
    await site.vote('37A 29B 13CB 1C 40');
    await site.count();
    assert.match(await site.html('/e/board'), /Round 2/);
    await page.goto(`${site.origin}/e/board`);
    await shows(page, '#outcome', ['Winner: B']);
    await shows(page, '#turnout', ['66.7%']);
    await shows(page, 'caption', ['Round 1', 'Round 2']);
    await shows(page, 'tbody tr > *', 'A 37 46.3% B 29 36.3% C 14 17.5% B 42 53.2% A 37 46.8%'.split(' '));
    assert.equal(await button(page, 'Cast ballot').count(), 0);
  }),
  'carries awkward names from the ballot to the result as text': inBrowser(async (site, page) => {
    const [title, name] = ['Q&amp;A <b>night</b>', 'Zoë "Z" O\'Neil </script><b>$&'];
    const [code] = await site.open([1], { title, candidates: ['constructor', name, '7'] });
    await page.goto(`${site.origin}/e/board`);
    await shows(page, 'h1', [title]);
    await press(page, `Rank ${name}`, 'Rank 7');
    await ranks(page, [name, '7']);
    await page.getByLabel('Voting code').fill(`${code}`);
    await press(page, 'Cast ballot');
    await says(page, 'status', 'Ballot recorded');
    await site.count();
    await page.reload();
    await shows(page, '#outcome', [`Winner: ${name}`]);
    await shows(page, 'tbody tr > :first-child', [name, 'constructor', '7']);
  }),
};
