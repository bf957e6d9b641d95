const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const weight = (voters) => sum(voters.map(({ shares }) => shares));

export const votesIn = (tallies) => sum(tallies.map(({ votes }) => votes));
export const percent = (part, whole) => (Math.floor((part * 2000 + whole) / (whole * 2)) / 10).toFixed(1);

function loserOf(racing, rounds) {
  let tied = racing;
  for (const { tallies } of rounds.toReversed()) {
    const theirs = tallies.filter(({ candidate }) => tied.includes(candidate));
    tied = theirs.filter(({ votes }) => votes === theirs.at(-1).votes).map(({ candidate }) => candidate);
  }
  return tied.at(-1);
}

export function count({ candidates, quorum, roll }) {
  const ballots = roll.filter(({ ranking }) => ranking);
  const result = { turnout: percent(weight(ballots), weight(roll)), winner: null, rounds: [] };
  if (weight(ballots) * 100 < quorum * weight(roll)) return result;
  let racing = candidates;
  const choiceOf = ({ ranking }) => ranking.find((name) => racing.includes(name));
  while (ballots.some(choiceOf)) {
    const tallies = racing
      .map((candidate) => ({
        candidate,
        votes: weight(ballots.filter((each) => choiceOf(each) === candidate)),
      }))
      .sort((a, b) => b.votes - a.votes);
    const round = { tallies, exhausted: weight(ballots) - votesIn(tallies), eliminated: null };
    result.rounds.push(round);
    if (tallies[0].votes * 2 > votesIn(tallies)) return { ...result, winner: tallies[0].candidate };
    round.eliminated = loserOf(racing, result.rounds);
    racing = racing.filter((name) => name !== round.eliminated);
  }
  return result;
}
