// From a user's own project to a reviewed change, and out of every dead end, with no terminal.
import { assign, complete, crew, HELLO, latch, startGitea, TestStack, until, write } from '@crewline/testing';
import { join } from 'node:path';
import sharp from 'sharp';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { executablePath, launchBrowser, openPage } from './browser.ts';
import { putFiles } from './project-folder.ts';

const IDEA = 'What should the crew build?';

describe.skipIf(!executablePath)('jobs in the dashboard', () => {
  let stack, browser, gitea, user;
  beforeAll(async () => {
    [gitea, browser] = await Promise.all([startGitea(), launchBrowser()]);
    user = await gitea.createUser('owner');
    const gitHosts = { ours: { url: gitea.url, forge: 'gitea', tokenEnv: 'FORGE_TOKEN' } };
    stack = await TestStack.start({
      env: { FORGE_TOKEN: user.token, CREWLINE_SANDBOX_NETWORK: 'none' },
      config: JSON.stringify({ gitHosts }),
    });
  });
  afterAll(() => Promise.all([browser?.close(), stack?.stop(), gitea?.stop()]));

  const open = (place = '') => openPage(browser, `${stack.url}/#/${place}`, stack.accessKey);
  const heard = (idea, agent) =>
    stack.model
      .callsFor(idea, agent)
      .map(({ news }) => news)
      .join();

  test('a folder is sent without its credentials, once though the answer is lost, and comments become a follow-up', async () => {
    const folder = join(stack.folder, 'my-app');
    putFiles(folder, {
      'hello.sh': 'echo hi\n',
      '.env': 'KEY=never-sent',
      '.gitignore': 'logs/\n',
      'logs/a.txt': '',
    });
    stack.model.play('Say hello', crew());
    const { page, seen, press, card, field, send, expectUsable, idShown } = await open();
    await page.getByLabel('My folder').press('Space');
    await page.getByLabel('Choose a folder').setInputFiles(folder);
    await page.getByText(/Not sent: .*\.env/).waitFor();
    const picture = await sharp({ create: { width: 8, height: 8, channels: 3, background: 'red' } })
      .png()
      .toBuffer();
    await page
      .getByLabel('Attach a picture')
      .setInputFiles({ name: 'mock.png', mimeType: 'image/png', buffer: picture });
    await page.getByLabel('Ask me before building').press('Space');
    await page.getByText('Options', { exact: true }).press('Enter');
    await field('A command that must pass').fill(HELLO);
    await field('Budget').fill('0');
    await send(IDEA, 'Say hello');
    await page.getByText('The budget must be a whole number').waitFor();
    await expectUsable();

    await page.route('**/v1/jobs', (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await send('Budget', '900,000');
    await page.getByText('No gateway answers').waitFor();
    await press('button', 'Start the job');
    await press('link', 'Review the change');
    const first = await stack.client.job(idShown());
    expect((await stack.client.jobs({ q: 'say HELLO' })).items.map(({ id }) => id)).toEqual([first.id]);
    expect(first).toMatchObject({ budget: { tokens: 900_000 }, options: { check: HELLO }, leftOut: [] });
    expect((await stack.paths(first)).filter((path) => path.startsWith('code/'))).toEqual([
      'code/.gitignore',
      'code/hello.sh',
    ]);
    expect(JSON.stringify(stack.model.callsFor('Say hello', 'clarifier')[0].body)).toContain('data:image/');

    const diff = card('hello.sh');
    expect(await diff.locator('.removed').textContent()).toBe('−echo hi');
    await diff.getByRole('spinbutton').fill('1');
    await page.keyboard.press('Enter');
    await field('Comment on line 1').fill('Shout it');
    await page.reload();
    expect(await field('Comment on line 1').inputValue()).toBe('Shout it');
    await expectUsable();
    stack.model.play('Shout it', crew());
    await press('button', 'Follow up on 1 comment');
    await card('This thread').getByText('Say hello').waitFor();
    expect(await stack.client.job(idShown())).toMatchObject({
      idea: expect.stringContaining('hello.sh, line 1:\n> echo hello\nShout it'),
      thread: first.id,
      budget: { tokens: 900_000 },
    });
    expect(seen.errors).toEqual([]);
  });

  test('an issue is built, reviewed, and then becomes a pull request with no further model call', async () => {
    const repository = await gitea.createRepository(user, 'greeter', { 'hello.sh': 'echo hi\n' });
    const issue = await repository.api('POST', '/issues', {
      title: 'It is too curt',
      body: 'Greet in full.',
    });
    stack.model.play('It is too curt', crew());
    const { page, press, send } = await open();
    await page.getByLabel('An issue').press('Space');
    await send("The issue's address", 'https://elsewhere.example/a/b/issues/1');
    await page.getByText('is on no host that this key may use').waitFor();
    await send("The issue's address", issue.html_url);
    await press('button', 'Approve');
    await page.getByRole('button', { name: 'Open a pull request' }).waitFor();
    const calls = stack.model.callsFor('It is too curt').length;
    await press('button', 'Open a pull request');
    const address = await page.getByRole('link', { name: 'See the pull request' }).getAttribute('href');
    expect(await repository.api('GET', '/pulls')).toMatchObject([
      { html_url: address, draft: false, body: expect.stringContaining(`#${issue.number}`) },
    ]);
    expect(stack.model.callsFor('It is too curt')).toHaveLength(calls);
  });

  test('a mistyped branch leads back to the form, and an unverified result is pushed as it was reviewed', async () => {
    const repository = await gitea.createRepository(user, 'weak', { 'given.txt': 'Given.' });
    const request = { idea: 'A weak check', repository: { url: repository.cloneUrl, ref: 'mian' } };
    const job = await stack.build(crew({ planner: [[assign(1)]] }), request);
    const { page, press, card, send } = await open(`jobs/${job.id}`);
    await press('button', 'Change the address');
    await send("The repository's address", repository.cloneUrl);
    await card('What happened')
      .getByText(/^Built but not verified/)
      .waitFor();
    const calls = stack.model.callsFor(job.idea).length;
    await press('button', 'Open a pull request');
    await page.getByRole('link', { name: 'See the pull request' }).waitFor();
    expect(await repository.api('GET', '/pulls')).toMatchObject([{ draft: true }]);
    expect(stack.model.callsFor(job.idea)).toHaveLength(calls);
  });

  test('an edited document and a typed note both go with an approval', async () => {
    const job = await stack.post(crew(), { approval: 'required' });
    const { page, press, field } = await open(`jobs/${job.id}`);
    await press('button', 'Edit');
    await field('The document').fill('# Greeter\nIt greets in my words.');
    await field('What should change?').fill('Keep it short');
    await press('link', 'Files');
    await press('button', 'Approve with this note');
    await page.getByText('Your version was approved.').waitFor();
    await stack.settled(job);
    expect(heard(job.idea, 'prd')).toMatch(/in my words.*Keep it short/s);
    expect(await stack.text(job, 'reports/01_specification.md')).toContain('in my words');
  });

  test('a job with a mistyped check shows its output at the top, and is retried without it', async () => {
    const job = await stack.build(
      crew({ planner: [[assign(1, { requirements: ['FR-1'], check: HELLO })]] }),
      {
        check: 'cat helo.sh',
      },
    );
    const { page, card, send, expectUsable, idShown } = await open(`jobs/${job.id}`);
    await card('What happened').getByText('helo.sh: No such file').waitFor();
    await page.getByText('Change the commands').press('Enter');
    await expectUsable();
    await card('What happened').getByLabel('A command that must pass').fill('');
    await send('Anything that the next try should know?', '');
    await card('What happened')
      .getByText(/^Verified/)
      .waitFor();
    expect(await stack.client.job(idShown())).toMatchObject({ parent: job.id, options: { check: null } });
  });

  test('a refused key pauses with Resume, a note outlasts a hung job, and a follow-up hears of the failure', async () => {
    const refusal = { status: 401, error: { message: 'Incorrect API key', code: 'invalid_api_key' } };
    const replies = [refusal, new Promise(() => {})];
    const job = await stack.post(crew({ coder: () => replies.shift() }));
    const { page, press, card, field } = await open(`jobs/${job.id}`);
    await card('What happened').getByText('model_auth').waitFor();
    await card('Tasks').getByText('Paused').waitFor();
    await press('button', 'Resume');
    await field("A steering note for the agents' next turn").fill('Half a thought');
    await page.route('**/archive', () => {});
    await press('button', 'Download');
    await press('button', 'Cancel');
    expect(await field('What should change next?').inputValue()).toBe('Half a thought');

    const impossible = await stack.build(
      crew({ clarifier: [[complete('This cannot be built: no such API.', { gaps: ['All.'] })]] }),
    );
    await stack.build(crew(), { idea: 'Use a file then', parent: impossible.id });
    expect(heard('Use a file then', 'clarifier')).toMatch(new RegExp(`${impossible.idea}.*no such API`, 's'));
  });

  test('searches, pages and filters live in the address, and what needs the user comes first', async () => {
    stack.model.play('Café number', crew());
    for (let number = 1; number <= 22; number++) await stack.client.submit({ idea: `Café number ${number}` });
    const { page, press, card, expectUsable } = await open();
    await card('Needs you').getByText('Café number 22').waitFor();
    await page.getByLabel('Search the jobs').fill('cafe');
    await press('link', 'Older');
    await card('Jobs')
      .getByRole('link', { name: /^Café number 1 / })
      .press('Enter');
    await card('Is this what you want?').waitFor();
    await page.goBack();
    await card('Jobs').getByText('Café number 2', { exact: true }).waitFor();
    expect(await card('Jobs').getByRole('listitem').count()).toBe(2);
    await expectUsable();

    await press('link', 'Fleet');
    await page.getByRole('listbox').press('End');
    await press('link', 'Show only its job');
    await page.reload();
    await page.getByRole('listbox').getByRole('option').first().waitFor();
    const names = () => page.getByRole('listbox').locator('.job-name .mono').allTextContents();
    expect(new Set(await names()).size).toBe(1);
  });

  test('a built single-page app is shown, and what it cannot do is said', async () => {
    const app = `document.body.append('Built and running'); localStorage.seen = 1; indexedDB.open('notes');`;
    const build = `mkdir -p dist/assets; cp main.js dist/assets/app.js; echo '<body><script type="module" src="/assets/app.js"></script>' > dist/index.html`;
    const coder = [[write('hello.sh', 'echo hello\n'), write('main.js', app), complete()]];
    const job = await stack.build(crew({ coder }), { build });
    const { page } = await open(`jobs/${job.id}/preview`);
    await page.frameLocator('iframe').getByText('Built and running').waitFor();
    await page.getByText('The page uses IndexedDB').waitFor();
    expect([job.site, (await stack.paths(job)).filter((path) => path.includes('dist'))]).toEqual([
      'dist',
      [],
    ]);
  });

  test('four live windows leave a connection for sending, and an outage is shown once', async () => {
    const held = latch();
    const job = await stack.post(
      crew({ coder: () => held.then(() => [write('hello.sh', 'echo hello\n'), complete()]) }),
    );
    const context = await browser.newContext();
    const windows = [];
    for (const _ of [1, 2, 3, 4])
      windows.push(await openPage(context, `${stack.url}/#key=${stack.accessKey}&job=${job.id}`));
    const [{ page, send }] = windows;
    await send("A steering note for the agents' next turn", 'From the first window');
    for (const window of windows)
      await window.page.getByRole('option', { name: /From the first window/ }).waitFor();

    await stack.kill('gateway');
    await page.getByText('No gateway answers').first().waitFor();
    expect(await page.getByRole('alert').count()).toBe(1);
    await stack.serve('gateway');
    held.open();
    await until(async () => (await page.getByRole('alert').count()) === 0);
  });
});
