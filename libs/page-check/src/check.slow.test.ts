import { listenOnLoopback } from '@crewline/programs';
import * as fs from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { findChromium, launchBrowser } from './browser.ts';
import { checkPage } from './check.ts';
import { parseCommandLine } from './command-line.ts';

const chromium = findChromium(process.env.PATH);
const root = fs.mkdtempSync(join(tmpdir(), 'pages-'));

// Stands in for the sandbox's proxy: it carries allowed.test to a server of this test, and refuses the rest.
const library = createServer((_, response) => response.end('const library = "from outside";'));
const proxy = createServer().on('connect', ({ url }, client) => {
  client.on('error', () => {});
  if (url !== 'allowed.test:80') return void client.end('HTTP/1.1 403 Blocked\r\n\r\n');
  client.write('HTTP/1.1 200 OK\r\n\r\n');
  pipeline(client, connect(library.address().port, '127.0.0.1'), client, () => {});
});
let browser;

beforeAll(async () => {
  await Promise.all([library, proxy].map(listenOnLoopback));
  if (chromium) browser = await launchBrowser(chromium);
});
afterAll(async () => {
  await browser?.close();
  for (const server of [library, proxy]) server.close();
  fs.rmSync(root, { recursive: true, force: true });
});

/** Steps that should fail get a short wait; a check always tries once more after it. */
async function check(files, ...args) {
  const cwd = fs.mkdtempSync(join(root, 'site-'));
  for (const [path, content] of Object.entries(typeof files === 'string' ? { 'index.html': files } : files)) {
    fs.mkdirSync(dirname(join(cwd, path)), { recursive: true });
    fs.writeFileSync(join(cwd, path), content);
  }
  const around = { cwd, proxy: `http://127.0.0.1:${proxy.address().port}` };
  return (await checkPage(browser, parseCommandLine(args), around)).report;
}
const QUICK = '--timeout=0.1';

const keypad = (key, onKey) => `<div id=display>0</div>${['0', '7', '×', '='].map(key).join('')}
  <script>const out = document.getElementById('display');
  onclick = ({ target }) => { if (target !== out) { ${onKey} } };</script>`;
const button = (label) => `<button>${label}</button>`;
const styledDiv = (label) => `<div style="cursor: pointer">${label}</div>`;

const todos = (onSubmit) => `<form onsubmit="event.preventDefault(); ${onSubmit}">
  <label>New task: <input id=task></label><select name=level><option>Low<option>High</select><button>Add it</button>
  </form><ul id=list></ul>`;

describe.skipIf(!chromium)('steps', () => {
  it.for([button, styledDiv])('does not take a key for the display (%$)', async (key) => {
    expect(await check(keypad(key, ''), QUICK, 'click 0', 'expect 7')).toMatch(
      /^check-page: failed: step 2, "expect 7": that text is only the label/,
    );
  });

  it('can tell that a field was cleared and a button disabled', async () => {
    const after = (script, step) => check(todos(script), QUICK, 'type #task Milk', 'click Add it', step);
    for (const [script, step] of [
      ['this.reset()', 'absent Milk in #task'],
      ['event.submitter.disabled = true', 'expect Add it in button:disabled'],
    ]) {
      expect(await after(script, step)).toMatch(/^check-page: passed/);
      expect(await after('', step)).toMatch(/^check-page: failed: step 3/);
    }
  });

  it('clicks the key rather than the display, also by another sign for it', async () => {
    const page = keypad(styledDiv, 'out.textContent += target.textContent');
    const steps = [
      'click 0',
      'click 7',
      'click *',
      'press ×',
      'expect 007×× in display',
      'expect 7 in body > :nth-child(3)',
    ];
    expect(await check(page, ...steps)).toMatch(/^check-page: passed: 6 steps/);
  });

  it('says what the element shows instead', async () => {
    const page = keypad(button, 'out.innerHTML = "<b>1</b><b>42</b>"');
    expect(await check(page, QUICK, 'click =', 'expect 42 in #display')).toContain('#display shows "142"');
  });

  it('types, selects and presses, by label, name or selector', async () => {
    const page = todos("list.innerHTML += '<li>' + task.value + ' / ' + level.value; task.value = ''");
    const steps = [
      ['type New task Buy milk', 'select level High', 'click Add', 'expect Buy milk / High'],
      ['type "Log in now" into #task', 'press enter', 'expect Log in now', 'reload', 'absent Buy milk'],
    ];
    expect(await check(page, ...steps.flat())).toMatch(/^check-page: passed/);
  });

  it('does not count what was only typed', async () => {
    expect(await check(todos(''), QUICK, 'type task Buy milk', 'click Add it', 'expect Buy milk')).toContain(
      'only in the field where it was typed',
    );
  });

  it('does not count hidden text or source code', async () => {
    const page =
      '<p hidden>Won</p><p style="opacity: 0">Won</p><p style="visibility: hidden">Won</p><script>"Won"</script>';
    expect(await check(page, QUICK, 'expect Won')).toContain('does not show that text');
  });

  it('counts a changed label, a read-only field, a dialog, a shadow root and late text', async () => {
    const page = `<input id=sum readonly><p id=late></p><div id=host></div><p>Read the <a href="#">guide</a> now</p>
      <button onclick="this.textContent = 'X'; sum.value = 42; alert('Saved'); setTimeout(() => late.append('Later'), 400);
        host.attachShadow({ mode: 'open' }).innerHTML = '<p>Inside</p>'">Go</button>`;
    const expected = ['X', '42', 'Saved', 'Inside', 'Later', 'Read the guide now'].map(
      (text) => `expect ${text}`,
    );
    expect(await check(page, 'click Go', ...expected)).toMatch(/^check-page: passed/);
  });

  it('names a target that is missing, and outlines the page', async () => {
    expect(await check('<h1>Shop</h1><button>Buy</button>', QUICK, 'click Sell')).toBe(
      'check-page: failed: step 1, "click Sell": nothing visible has that text, label or selector\nOutline:\n- heading "Shop" [level=1]\n- button "Buy"',
    );
  });
});

describe.skipIf(!chromium)('changes', () => {
  const game = (onMove) => `<style>button:hover, :focus { color: red }</style>
    <p id=score>0</p><div id=board></div><canvas id=view></canvas><input id=player>
    <button onmouseover="this.style.color = 'blue'" onfocus="this.className = 'focused'" onclick="${onMove}">Move</button>
    <script>board.append(Math.random())</script>`;

  it.for([
    'board.append(1)',
    "document.documentElement.className = 'dark'",
    "view.getContext('2d').fillRect(0, 0, 9, 9)",
    "player.value = 'Ada'",
  ])('sees %s', async (onMove) => {
    expect(await check(game(onMove), 'click Move', 'changed', 'unchanged #score')).toMatch(
      /^check-page: passed: 3 steps, no errors\nOutline/,
    );
  });

  it('does not count focus, hover, typing or a redraw of the same', async () => {
    const steps = ['click Move', 'type player Ada', 'press x', 'changed'];
    expect(await check(game('board.innerHTML += String()'), QUICK, ...steps)).toContain(
      'step 4, "changed": the page shows the same as before',
    );
  });

  it('compares with the page before the latest run of actions', async () => {
    const page = game('score.textContent = 1');
    expect(await check(page, QUICK, 'click Move', 'changed score', 'click Move', 'changed score')).toContain(
      'failed: step 4',
    );
    expect(await check(page, 'click Move', 'unchanged')).toContain('the page has changed');
    expect(await check(page, 'click Move', 'unchanged #gone')).toContain('no element matches #gone');
  });

  it.for([
    [[], 'it expects nothing'],
    [['click Move'], 'it expects nothing'],
    [['click Move', 'click Move', 'expect 0 in #score', 'absent Lost'], 'all that it expects was so before'],
    [['click Move', 'expect 1 in #score', 'click Move', 'expect 0 in #score'], undefined],
    [['expect 0 in #score'], undefined],
  ])('says whether %j proves nothing', async ([steps, reason]) => {
    const report = await check(game('score.textContent ^= 1'), ...[steps].flat());
    expect(report).toMatch(/^check-page: passed/);
    expect(/^check-page: proves nothing: (.*)/m.exec(report)?.[1].slice(0, reason?.length)).toBe(reason);
  });

  it('takes no change for proof where the page moves by itself', async () => {
    const page = `${game('')}<script>setInterval(() => score.textContent++, 50)</script>`;
    expect(await check(page, 'click Move', 'changed')).toContain('proves nothing');
  });
});

describe.skipIf(!chromium)('a page that is opened as a file', () => {
  const files = { 'app.js': 'document.body.append("Ready")', 'data.json': '1' };

  it.for([
    '<script src=/app.js></script>',
    "<script>fetch('data.json')</script>",
    "<script>import('./app.js')</script>",
  ])('fails on %s, unless it has a server', async (html) => {
    const site = { ...files, 'index.html': `<body>${html}` };
    expect(await check(site)).toMatch(/^check-page: failed.*opens this page as a file.*Use relative paths/s);
    const served = { ...site, 'package.json': '{ "scripts": { "start": "serve" } }' };
    expect(await check(served)).toMatch(/^check-page: passed/);
  });

  it('keeps its storage over a reload', async () => {
    const page = `<body><button onclick="localStorage.note = 'Kept'">Save</button>
      <script src=app.js></script><script>document.body.append(' ', localStorage.note)</script>`;
    const steps = ['click Save', 'reload', 'expect Ready Kept'];
    expect(await check({ ...files, 'index.html': page }, ...steps)).toMatch(/^check-page: passed/);
  });
});

describe.skipIf(!chromium)('loading', () => {
  it('passes modules and data, in spite of a missing icon and a blocked font', async () => {
    const files = {
      'my site/index.html': `<link rel=icon href=favicon.png><link rel=stylesheet href="https://fonts.test/a.css">
        <body><script type=module src=/main.js></script>`,
      'my site/main.js': "document.body.append(await (await fetch('./data.json')).json())",
      'my site/data.json': '"Grüße"',
    };
    expect(await check(files, 'my site', 'expect Grüße')).toMatch(
      /^check-page: passed.*fonts.test\/a.css is blocked/s,
    );
  });

  it('fails on an exception, a console error and a missing file', async () => {
    const report = await check(
      '<script src=gone.js></script><script>console.error("Oops");\nnope()</script>',
    );
    expect(report).toMatch(/^check-page: failed: Request failed \(net::ERR_FILE_NOT_FOUND\): GET \/gone.js/);
    expect(report).toContain('Console error: Oops');
    expect(report).toContain('Uncaught ReferenceError: nope is not defined (/index.html:2)');
  });

  it('does not judge errors that follow a blocked script, unless a file of its own is missing too', async () => {
    const page = '<script src="https://cdn.test/chart.js"></script><script>new Chart()</script>';
    expect(await check(page)).toMatch(/^check-page: not checked: https:\/\/cdn.test\/chart.js is blocked/);
    expect(await check(`${page}<script src=gone.js></script>`)).toMatch(/^check-page: failed/);
  });

  it('loads an outside script that the proxy allows', async () => {
    const page =
      '<body><script src="http://allowed.test/a.js"></script><script>document.body.append(library)</script>';
    expect(await check(page, 'expect from outside')).toMatch(/^check-page: passed/);
  });

  it.for([
    [{ 'index.html': '<script type=module src=/main.tsx></script>', 'main.tsx': '', 'package.json': '{}' }],
    [{ 'index.html': "<script>fetch('/api/items').then((reply) => reply.json())</script>", 'app.py': '' }],
  ])("does not judge a page that needs the project's own server (%$)", async ([files]) => {
    expect(await check(files)).toMatch(/^check-page: not checked: \S+ needs --serve/);
  });

  it('finds a server by the port that it prints, and ends it', async () => {
    const server = `require('http').createServer((request, reply) => reply.end(request.url + ' is served'))
      .listen(0, '127.0.0.1', function () {
        require('fs').writeFileSync(${JSON.stringify(join(root, 'pid'))}, String(process.pid));
        console.log('Listening on port ' + this.address().port);
      })`;
    const report = await check(
      { 'server.js': server },
      '--serve',
      'exec node server.js',
      '/about',
      'expect /about is served',
    );
    expect(report).toMatch(/^check-page: passed/);
    expect(() => process.kill(Number(fs.readFileSync(join(root, 'pid'), 'utf8')), 0)).toThrow('ESRCH');
  });

  it.for([
    [
      ['--serve', 'echo No such module; exit 3'],
      /the server ended with 3 before it listened.*No such module/s,
    ],
    [['absent.html'], /there is no file absent.html/],
    [['https://elsewhere.test/'], /elsewhere.test is not this project/],
  ])('fails with the cause when there is no page (%$)', async ([args, cause]) => {
    expect(await check({}, ...args)).toMatch(cause);
  });
});
