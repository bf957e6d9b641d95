import { count, percent, votesIn } from './count.js';

const escaped = (text) => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
const page = (title, body) => `<!doctype html><html lang="en"><meta charset="utf-8">
  <title>${escaped(title)}</title><h1>${escaped(title)}</h1>${body}</html>`;

export function homePage(elections) {
  const links = ['open', 'closed']
    .flatMap((wanted) => elections.filter(({ status }) => status === wanted))
    .map(({ slug, title }) => `<li><a href="/e/${slug}">${escaped(title)}</a></li>`);
  return page('Elections', `<ul>${links.join('')}</ul>`);
}

const ballotForm = ({ slug, candidates }) => `
  <form action="/api/elections/${slug}/ballots" data-candidates="${escaped(JSON.stringify(candidates))}">
    <p id="candidates"></p>
    <ol id="ranking"></ol>
    <label>Voting code <input name="code"></label>
    <button name="cast" disabled>Cast ballot</button>
    <p role="status"></p><p role="alert"></p>
  </form>
  <script src="/ballot.js"></script>`;

function roundTable({ tallies }, at) {
  const rows = tallies.map(
    ({ candidate, votes }) =>
      `<tr><td>${escaped(candidate)}<td>${votes}<td>${percent(votes, votesIn(tallies))}%`,
  );
  return `<table><caption>Round ${at + 1}</caption>
    <thead><tr><th>Candidate<th>Votes<th>Share<tbody>${rows.join('')}</table>`;
}

const outcome = ({ winner, turnout, rounds }) => `
  <p id="outcome">${winner ? `Winner: ${escaped(winner)}` : 'No winner'}</p>
  <p>Turnout: <span id="turnout">${turnout}%</span></p>${rounds.map(roundTable).join('')}`;

export const electionPage = (election) =>
  page(election.title, election.status === 'open' ? ballotForm(election) : outcome(count(election)));
