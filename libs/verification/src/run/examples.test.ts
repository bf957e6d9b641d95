import { expect, it } from 'vitest';
import { findExamples } from './examples.ts';

const commandsIn = (command, text, aliases = []) =>
  findExamples({ folder: '.', command, aliases }, [text]).map((example) => example.command);

it.for([
  ['python3 calc.py', 'Example: `python calc.py "2 * 3" --round`', "python3 calc.py '2 * 3' --round"],
  ['.venv/bin/todo', '```\n$ uv run todo add milk  # adds\n```', '.venv/bin/todo add milk'],
  ['npm start', 'Try `node ./cli.js -n 3`.', 'npm start -- -n 3'],
  ['python3 api.py', '`DATABASE="my data.db" python api.py`', "DATABASE='my data.db' python3 api.py"],
  [
    'npm start',
    '    export DB="my data.db"\n    PORT=3000 node cli.js &',
    "DB='my data.db' PORT=3000 npm start",
  ],
  ['npm start', 'export DB=a.db PATH=.\nnpm start\nexport LATE=1', 'DB=a.db npm start'],
  ['npm start', 'Example: `DB=a.db node other.js list`', 'DB=a.db npm start'],
  ['npm start', 'npm start -- 3', 'npm start -- 3'],
  ['node cli.js', '`echo "a b" | node cli.js`', "echo 'a b' | node cli.js"],
  ['node cli.js', '`node cli.js "$(date)" \'$HOME\'`', "node cli.js '$(date)' '$HOME'"],
])('runs %s as %j does', ([command, text, expected]) => {
  expect(commandsIn(command, text, ['node cli.js'])).toEqual([expected]);
});

it.for([
  'node other.js 1',
  'node cli.js <file>',
  'node cli.js [options]',
  'node cli.js 1; touch x',
  'touch x | node cli.js',
])('passes over %s', (line) => expect(commandsIn('node cli.js', line)).toEqual([]));
