import { readAccessKey } from '@crewline/settings';
import { assign, complete, crew, latch, TestStack, until, write } from '@crewline/testing';
import { execa } from 'execa';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { executablePath, launchBrowser, openPage } from './browser.ts';
import { IDEA, pomodoro, SPECIFICATION } from './pomodoro.ts';

const KEY = 'first-key-0123456789abcdef';
const OTHER_KEY = 'other-key-0123456789abcdef';

describe.skipIf(!executablePath)('the dashboard, in Chromium', () => {
  let stack, browser, secondUrl, elsewhere;
  const seenElsewhere = [];
  const bystander = createServer((request, response) => {
    seenElsewhere.push(request.url);
    response.writeHead(200, { 'access-control-allow-origin': '*' }).end();
  });

  beforeAll(async () => {
    [stack, browser] = await Promise.all([
      TestStack.start({
        env: { CREWLINE_ACCESS_KEYS: `first:${KEY},other:${OTHER_KEY}`, CREWLINE_ACCESS_KEY: KEY },
        config: 'policy: { tools: { create_directory: ask } }',
      }),
      launchBrowser(),
      once(bystander.listen(0, '127.0.0.1'), 'listening'),
    ]);
    secondUrl = (await stack.addGateway({ CREWLINE_ACCESS_KEYS: '' })).url;
    elsewhere = `http://127.0.0.1:${bystander.address().port}`;
  });
  afterAll(async () => {
    bystander.close();
    await Promise.all([browser?.close(), stack?.stop()]);
  });

  const open = (url, key?) => openPage(browser, url, key);

  test('a link signs in, also in a tab that is open, and leaves no key in the address', async () => {
    const { page, seen } = await open(`${stack.url}/#key=a-wrong-key`);
    await page.getByText('This crew needs a key').waitFor();
    expect(page.url()).toBe(`${stack.url}/`);

    const job = await stack.post(crew(), { idea: 'A linked idea' });
    await page.goto(`${stack.url}/#key=${KEY}&job=${job.id}`);
    await page.getByText('A linked idea').first().waitFor();
    expect(page.url()).toBe(`${stack.url}/#/jobs/${job.id}`);
    expect(seen.urls.filter((url) => url.split('#')[0].includes(KEY))).toEqual([]);
    await stack.settled(job);
    await stack.client.remove(job.id);
  });

  test('takes an idea through questions and approval to a working app and its download', async () => {
    const [listening, written] = [latch(), latch()];
    const questions = [{ question: 'How long is a round?', default: '25 minutes' }];
    const clarifier = [
      [['ask_user', { questions }]],
      [complete('# A first draft')],
      [complete(SPECIFICATION)],
    ];
    const task3 = ({ turn }) =>
      turn === 0
        ? pomodoro.task3[0]
        : listening.then(() => ({ text: 'The page is written.', until: written }));
    stack.model.play(IDEA, crew({ ...pomodoro, clarifier, task3 }));

    const { page, seen, press, card, send, expectUsable } = await open(stack.url, 'a-wrong-key');
    await page.getByText('does not know this key').waitFor();
    await expectUsable();
    await send('Access key', KEY);
    await page.getByText('Signed in as first').waitFor();
    await Promise.all([page.waitForResponse(/\/deltas$/), send('What should the crew build?', IDEA)]);
    await page.getByText('If you leave it empty: 25 minutes').waitFor();
    await expectUsable();
    await send('How long is a round?', 'Exactly 25 minutes');
    await page.getByRole('heading', { name: 'A first draft' }).waitFor();
    await send('What should change?', 'Count the rounds too');
    await page.getByRole('heading', { name: 'Tech Stack' }).waitFor();
    await until(async () => (await page.title()).startsWith('(1 waiting) Needs you'));
    await expectUsable();
    await press('button', 'Approve');
    const heard = stack.model.callsFor(IDEA, 'clarifier').map(({ news }) => news);
    expect(heard.join()).toMatch(/Exactly 25 minutes.*Count the rounds too/s);

    // The log and the drafts travel apart, and the end of an earlier call would clear the draft.
    await page.getByRole('option', { name: /Wrote settings\.json/ }).waitFor();
    listening.open();
    await page.locator('.draft', { hasText: 'The page is written.' }).waitFor();
    await card('Tasks')
      .getByRole('link', { name: /Build the page.*after 1, 2.*Running/ })
      .waitFor();
    expect(await page.locator('[aria-current=step]').textContent()).toBe('coder');
    written.open();
    await page.locator('.draft').waitFor({ state: 'detached' });
    await page.getByText('Verified', { exact: true }).waitFor();
    await until(() => page.getByAltText('A screenshot of the app').evaluate((image) => image.naturalWidth));

    await page.getByLabel('Task', { exact: true }).selectOption('Task 2');
    await page.getByLabel('Type', { exact: true }).selectOption('tool_call');
    await page.getByRole('listbox').press('Home');
    expect(await page.getByRole('article').locator('pre').first().textContent()).toBe(
      'write_file rounds.mjs',
    );

    await expectUsable();

    await card('Tasks').getByRole('link', { name: 'Keep the rounds' }).press('Enter');
    expect(await page.locator('.code .added').first().textContent()).toContain('+export const rounds');
    await expectUsable();
    await press('link', 'Review the change');
    await card('Requirements')
      .getByText(/^FR-1CheckedTime reads.*by a coder/)
      .waitFor();
    await card('app.mjs').locator('.hljs-keyword').first().waitFor();
    await expectUsable();
    await press('link', 'Documents');
    await page.getByRole('heading', { name: 'Pomodoro timer', exact: true }).waitFor();
    await expectUsable();

    await press('link', 'Try it');
    const app = page.frameLocator('iframe');
    await app.getByText('25:00').waitFor();
    await app.getByRole('button').press('Enter');
    await app.getByText('Rounds today: 1').waitFor();
    const frame = page.frames()[1];
    await Promise.all([frame.waitForNavigation(), frame.evaluate(() => location.reload())]);
    await app.getByText('Rounds today: 1').waitFor();
    expect(
      await frame.evaluate(() => [
        document.compatMode,
        document.images[0].naturalWidth,
        getComputedStyle(document.body).textAlign,
      ]),
    ).toEqual(['CSS1Compat', 120, 'center']);
    await press('link', 'Files');
    await press('link', 'code/app.mjs');
    await page.locator('.code').waitFor();
    await expectUsable();
    await press('link', 'Try it');
    await app.getByText('Rounds today: 1').waitFor();
    await expectUsable();

    const [download] = await Promise.all([page.waitForEvent('download'), press('button', 'Download')]);
    expect((await execa('tar', ['-tzf', await download.path()])).stdout).toContain('code/app.mjs');
    expect(seen.errors).toEqual([]);
    expect(seen.urls.filter((url) => url.includes(KEY) || new URL(url).origin !== stack.url)).toEqual([]);

    await press('link', 'Fleet');
    await card('coder').getByText('1 replica').waitFor();
    await card("The fleet's log")
      .getByRole('option', { name: /pomodoro.*pipeline.*user/i })
      .first()
      .waitFor();
    await expectUsable();
    await press('link', 'Spend');
    await card('By key').getByRole('rowheader', { name: 'first' }).waitFor();
    await expectUsable();
  });

  test('confirms a call, resumes with a new budget, follows up, cancels and deletes', async () => {
    const coder = [
      [['create_directory', { directory_path: 'greetings' }], write('hello.sh', 'echo hello'), complete()],
    ];
    const job = await stack.build(crew({ coder }), { budget: { tokens: 1 } });
    const { page, press, card, send, idShown } = await open(`${stack.url}/#/jobs/${job.id}`, KEY);
    await send('New budget in tokens', '2');
    await page.getByText('tokens are spent already').waitFor();
    await send('New budget in tokens', '1,000,000');
    await card('Allow this?').getByText('greetings').waitFor();
    await press('button', 'Allow');

    stack.model.play('Greet twice', () => new Promise(() => {}));
    await send('What should change next?', 'Greet twice');
    await page.getByRole('heading', { name: 'Greet twice' }).waitFor();
    const id = idShown();
    expect((await stack.client.job(id)).parent).toBe(job.id);
    for (const name of ['Pause', 'Resume', 'Cancel', 'Delete']) await press('button', name);
    await card('Jobs').getByText(job.idea).waitFor();
    await expect(stack.client.job(id)).rejects.toThrow('There is no job');
  });

  describe('with markup in its texts and a page that reaches out', () => {
    const MARKUP = '<img src=x onerror=top.ran=1>';
    let job;
    beforeAll(async () => {
      const document = `# Notes\n${MARKUP}<script>top.ran=1</script>\n\n[run](javascript:top.ran=1) ![a picture](${elsewhere}/picture)`;
      const script = crew({
        clarifier: [[complete(document)]],
        planner: [[assign(1, { task_title: MARKUP })]],
        task1: [[write(`${MARKUP}.txt`, MARKUP), write('site/index.html', '<h1>A page</h1>'), complete()]],
      });
      job = await stack.build(script, { idea: MARKUP });
    });

    test('shows ideas, documents, tasks and file names as text', async () => {
      const { page, press, card } = await open(`${secondUrl}/#key=${readAccessKey(stack.dataFolder)}`);
      const expectText = async (place) => {
        await place.getByText(MARKUP).first().waitFor();
        expect(await page.locator('main :is(img[onerror], script, a[href^=javascript])').count()).toBe(0);
      };
      await expectText(card('Jobs'));
      await page.getByRole('link', { name: MARKUP }).press('Enter');
      await expectText(card('Tasks'));
      await expectText(card('Message log'));
      await press('link', 'Documents');
      await expectText(page.locator('.prose'));
      expect(await page.locator('.prose').innerText()).toContain('a picture');
      await press('link', 'Files');
      await expectText(card(`code/${MARKUP}.txt`).locator('.code'));
      await press('link', 'Review');
      await expectText(card(`${MARKUP}.txt`).locator('.code'));
      expect(await page.evaluate(() => window.ran)).toBeUndefined();
    });

    test('keeps the preview from the API and all else', async () => {
      const { url } = stack;
      const { page, press } = await open(`${url}/#/jobs/${job.id}/preview`, KEY);
      await page.frameLocator('iframe').getByText('A page').waitFor();
      const frame = page.frames()[1];
      const address = frame.url();
      const reach = async ([gateway, other]) => {
        const attempts = {
          ownFile: () => fetch('index.html'),
          api: () => fetch(`${gateway}/v1/jobs`, { mode: 'no-cors' }),
          otherServer: () => fetch(other),
          otherScript: () =>
            new Promise((onload, onerror) =>
              document.head.append(
                Object.assign(document.createElement('script'), { src: other, onload, onerror }),
              ),
            ),
          key: async () => parent.sessionStorage.getItem('crewline-access-key').length,
        };
        const outcomes = await Promise.allSettled(Object.values(attempts).map((attempt) => attempt()));
        const reached = Object.keys(attempts).filter((_, index) => outcomes[index].status === 'fulfilled');
        return { origin: window.origin, stored: Object.keys(sessionStorage), reached };
      };
      const confined = { origin: 'null', stored: [], reached: ['ownFile'] };
      expect(await frame.evaluate(reach, [url, elsewhere])).toEqual(confined);

      for (const target of [elsewhere, `${url}/v1/jobs`]) {
        const refused = page.waitForEvent('console', (message) => message.text().includes('frame-src'));
        await page.frames()[1].evaluate((href) => void (location.href = href), target);
        await refused;
        await Promise.all([page.waitForEvent('framedetached'), press('button', 'Start afresh')]);
        await page.frameLocator('iframe').getByText('A page').waitFor();
      }

      // Opened in the tab itself, where the key is kept and no frame confines it.
      await page.goto(address);
      expect(await page.evaluate(reach, [url, elsewhere])).toEqual(confined);
      expect(seenElsewhere).toEqual([]);
    });

    test("gives a preview only to the job's owner, and only of its code", async () => {
      const headers = { authorization: `Bearer ${OTHER_KEY}` };
      const asOther = await fetch(`${stack.url}/v1/jobs/${job.id}/preview`, { method: 'POST', headers });
      expect(asOther.status).toBe(404);
      const { url } = await stack.client.preview(job.id);
      const statusOf = async (address) => (await fetch(address)).status;
      expect(await statusOf(`${url}site/`)).toBe(200);
      expect(await statusOf(`${url.replace(stack.url, secondUrl)}site/`)).toBe(200);
      expect(await statusOf(`${url}..%2Fmessage_bus_log.md`)).toBe(404);
      expect(await statusOf(`${stack.url}/preview/${job.id}/site/`)).toBe(404);
    });
  });
});
