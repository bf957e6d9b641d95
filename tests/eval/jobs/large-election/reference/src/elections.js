import { randomBytes } from 'node:crypto';
import { find, save } from './store.js';

export function ensure(condition, status, message) {
  if (!condition) throw Object.assign(new Error(message), { status });
}

export const ensureStatus = ({ status }, ...allowed) =>
  ensure(allowed.includes(status), 409, `The election is ${status}`);
const allDifferent = (list) => new Set(list).size === list.length;

function trimmed(text) {
  ensure(typeof text === 'string' && text.trim(), 400, 'A title or name is missing');
  return text.trim();
}

export const summary = ({ roll, ...rest }) => ({
  ...rest,
  voters: roll.length,
  ballots: roll.filter(({ ranking }) => ranking).length,
});

export function create({ slug, title, candidates, quorum = 0 }) {
  ensure(typeof slug === 'string' && /^[a-z\d-]{1,30}$/.test(slug), 400, 'Bad slug');
  ensure(Number.isInteger(quorum) && quorum >= 0 && quorum <= 100, 400, 'Bad quorum');
  const names = Array.isArray(candidates) ? candidates.map(trimmed) : [];
  ensure(names.length > 1 && allDifferent(names), 400, 'Name two or more different candidates');
  ensure(!find(slug), 409, 'The slug is taken');
  return save({ slug, title: trimmed(title), candidates: names, quorum, status: 'draft', roll: [] });
}

export function enrol(election, list) {
  ensureStatus(election, 'draft');
  ensure(Array.isArray(list) && list.length, 400, 'Expected a list of voters');
  const added = list.map((voter) => {
    const { name, shares = 1 } = voter ?? {};
    ensure(Number.isSafeInteger(shares) && shares > 0, 400, 'Bad shares');
    return { name: trimmed(name), shares, code: randomBytes(10).toString('hex') };
  });
  const roll = [...election.roll, ...added];
  ensure(allDifferent(roll.map(({ name }) => name)), 409, 'A name is repeated');
  save({ ...election, roll });
  return added;
}

export function advance(election, from, to) {
  ensureStatus(election, from);
  ensure(election.roll.length, 409, 'There are no voters');
  return save({ ...election, status: to });
}

export function withdraw(election, { candidate }) {
  ensureStatus(election, 'draft', 'open');
  const candidates = election.candidates.filter((name) => name !== trimmed(candidate));
  ensure(candidates.length < election.candidates.length, 400, 'No such candidate');
  ensure(candidates.length > 1, 409, 'Two candidates must remain');
  return save({ ...election, candidates });
}

export function cast(election, { code, ranking }) {
  ensureStatus(election, 'open');
  const voter = election.roll.find((each) => each.code === code);
  ensure(voter, 403, 'Unknown code');
  ensure(!voter.ranking, 409, 'This code has been used');
  const names = Array.isArray(ranking) ? ranking.map(trimmed) : [];
  ensure(
    names.length && allDifferent(names) && names.every((name) => election.candidates.includes(name)),
    400,
    'Rank one or more different candidates',
  );
  voter.ranking = names;
  save(election);
  return {};
}
