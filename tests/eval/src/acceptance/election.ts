// How the hidden tests drive the election site.
import assert from 'node:assert/strict';
import type { Page } from 'playwright-core';
import * as z from 'zod';
import { eventually } from './eventually.ts';
import { newPage } from './page.ts';
import { freshPath } from './program.ts';
import { bodyOf, startServer, type Answer } from './server.ts';

export { bodyOf };

const [n, text] = [z.int(), z.string()];
export const election = z.object({
  slug: text,
  title: text,
  candidates: z.array(text),
  quorum: n,
  status: text,
  voters: n,
  ballots: n,
});
export const roll = z.array(z.object({ name: text, shares: n, code: text.regex(/^[a-z\d]{12,}$/i) }));
const round = z.object({
  tallies: z.array(z.object({ candidate: text, votes: n })),
  exhausted: n,
  eliminated: text.nullable(),
});
const results = z.object({ turnout: text, winner: text.nullable(), rounds: z.array(round) });

export const BOARD = { slug: 'board', title: 'Board', candidates: ['C', 'A', 'B'] };
export const API = '/api/elections/board';

export const errorOf = (answer: Answer, expected: number) =>
  z.object({ error: text }).parse(bodyOf(answer, expected)).error;

export async function start(DATABASE = freshPath('votes.db')) {
  const server = await startServer(['node', 'server.js'], { DATABASE, ADMIN_KEY: 'sesame' });
  const admin = (method: string, path: string, body?: unknown) =>
    server.ask(method, path, body, { authorization: 'Bearer sesame' });
  const post = async (status: number, path: string, body?: unknown) =>
    bodyOf(await admin('POST', path, body), status);
  const cast = (code: unknown, ranking: unknown) => server.ask('POST', `${API}/ballots`, { code, ranking });
  /** Opens an election with a voter for each number of shares, and returns their codes. */
  async function open(shares: number[], fields = {}) {
    const { slug } = election.parse(await post(201, '/api/elections', { ...BOARD, ...fields }));
    const voters = shares.map((each, at) => ({ name: `Voter ${at}`, shares: each }));
    const codes = roll
      .parse(await post(201, `/api/elections/${slug}/voters`, voters))
      .map(({ code }) => code);
    await post(200, `/api/elections/${slug}/open`);
    return codes;
  }
  return {
    ...server,
    admin,
    post,
    cast,
    open,
    fails: async (status: number, path: string, body?: unknown) =>
      errorOf(await admin('POST', path, body), status),
    board: async () => election.parse(bodyOf(await admin('GET', API))),
    /** `3AB` is a voter with three shares who ranks A and then B; `3` is one who stays at home. */
    async vote(voters: string, fields = {}) {
      const ballots = voters.split(' ');
      const codes = await open(
        ballots.map((ballot) => parseInt(ballot)),
        fields,
      );
      for (const [at, ballot] of ballots.entries())
        if (/\D/.test(ballot)) bodyOf(await cast(codes[at], ballot.match(/\D/g)), 201);
    },
    /** Closes the election, and gives each round as `TALLIES / EXHAUSTED / ELIMINATED`. */
    async count() {
      await post(200, `${API}/close`);
      const { rounds, ...rest } = results.parse(bodyOf(await admin('GET', `${API}/results`)));
      const brief = rounds.map(
        ({ tallies, exhausted, eliminated }) =>
          `${tallies.map(({ candidate, votes }) => candidate + votes).join(' ')} / ${exhausted} / ${eliminated}`,
      );
      return { ...rest, rounds: brief };
    },
    html: async (path: string) => (await fetch(server.origin + path)).text(),
  };
}
type Site = Awaited<ReturnType<typeof start>>;

export const onSite = (test: (site: Site) => Promise<void>) => async () => {
  await using site = await start();
  await test(site);
};
export const inBrowser = (test: (site: Site, page: Page) => Promise<void>) =>
  onSite(async (site) => {
    await using page = await newPage();
    await test(site, page);
  });

export const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
const textsOf = async (page: Page, selector: string) =>
  (await page.locator(selector).allTextContents()).map((each) => each.trim());
export const shows = (page: Page, selector: string, expected: string[]) =>
  eventually(async () => assert.deepEqual(await textsOf(page, selector), expected), 10_000);
export const says = (page: Page, role: string, expected: string) =>
  eventually(
    async () =>
      assert.equal(
        (await page.locator(`[role=${role}]:visible`).allTextContents()).join('').trim(),
        expected,
      ),
    10_000,
  );
export const ranks = (page: Page, names: string[]) =>
  eventually(
    async () =>
      assert.deepEqual(
        (await textsOf(page, '#ranking > li')).map((item, at) => item.slice(0, names[at]?.length)),
        names,
      ),
    10_000,
  );
export async function press(page: Page, ...names: string[]) {
  for (const name of names) await button(page, name).click();
}
