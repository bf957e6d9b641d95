import { assign, complete, write } from '@crewline/testing';

export const IDEA = 'A pomodoro timer for the browser that remembers how many rounds I did today';

export const SPECIFICATION = `# Pomodoro timer
## Purpose
A page that times 25 minutes of work and counts the rounds.
## Features
- Shows the time that is left
- Counts finished rounds, and keeps them in \`localStorage\`
## Tech Stack
HTML, CSS and ES modules, with no build step.`;

const PAGE = `<!-- The timer. -->
<!doctype html>
<meta charset="utf-8"><title>Pomodoro</title><link rel="stylesheet" href="style.css">
<img src="art/tomato.svg" alt="Tomato"><h1></h1>
<form><button>Finish round</button></form><p></p>
<script type="module" src="app.mjs"></script>
`;

const APP = `import { format } from './clock.mjs';
import { add, rounds } from './rounds.mjs';

const { minutes } = await (await fetch('settings.json')).json();
const show = () => (document.querySelector('p').textContent = \`Rounds today: \${rounds()}\`);
document.querySelector('h1').textContent = format(minutes * 60);
document.querySelector('form').onsubmit = (event) => {
  event.preventDefault();
  add();
  show();
};
show();
`;

const STYLE = `body { background: #fff4ec; color: #40160c; font: 2rem sans-serif; text-align: center; padding-top: 6vh; }
h1 { font-size: 7rem; margin: 0 0 1rem; }
button { background: #d9432a; color: white; border: 0; border-radius: 2em; font: inherit; padding: 0.5em 1.4em; }
`;

const TOMATO = `<svg xmlns="http://www.w3.org/2000/svg" width="120" height="120" viewBox="0 0 20 20">
<ellipse cx="10" cy="12" rx="9" ry="7.5" fill="#d9432a"/><path d="M10 1l1 3 4 1-5 3-5-3 4-1z" fill="#2c8a4b"/></svg>
`;

const CLOCK = `const pad = (number) => String(number).padStart(2, '0');
export const format = (seconds) => \`\${pad(Math.floor(seconds / 60))}:\${pad(seconds % 60)}\`;
`;

const ROUNDS = `export const rounds = () => Number(localStorage.getItem('rounds'));
export const add = () => (localStorage.rounds = rounds() + 1);
`;

/** A static app with a style sheet, an image, modules, a fetch, a form and storage, built in three tasks. */
export const pomodoro = {
  clarifier: [[complete(SPECIFICATION)]],
  prd: [
    [
      complete(
        '## Requirements\n- FR-1: Time reads as 25:00.\n- FR-2: Rounds are kept.\n- FR-3: A page shows both.',
      ),
    ],
  ],
  planner: [
    [
      assign(1, {
        task_title: 'Format the clock',
        task_description: 'Turn seconds into MM:SS.',
        depends_on: [],
        requirements: ['FR-1'],
        check: `node -e "import('./clock.mjs').then((clock) => assert.equal(clock.format(1500), '25:00'))"`,
      }),
      assign(2, {
        task_title: 'Keep the rounds',
        task_description: 'Count them in localStorage.',
        depends_on: [],
        requirements: ['FR-2'],
        check: `node -e "localStorage = { getItem: () => '2' }; import('./rounds.mjs').then(({ add }) => assert.equal(add(), 3))"`,
      }),
      assign(3, {
        task_title: 'Build the page',
        task_description: 'Show the clock and the count.',
        depends_on: [1, 2],
        requirements: ['FR-3'],
        check: "check-page index.html 'expect 25:00' 'click Finish round' 'expect Rounds today: 1'",
      }),
    ],
  ],
  task1: [[write('clock.mjs', CLOCK), complete()]],
  task2: [[write('rounds.mjs', ROUNDS), complete()]],
  task3: [
    [
      write('index.html', PAGE),
      write('app.mjs', APP),
      write('style.css', STYLE),
      write('art/tomato.svg', TOMATO),
      write('settings.json', '{ "minutes": 25 }\n'),
    ],
  ],
};
