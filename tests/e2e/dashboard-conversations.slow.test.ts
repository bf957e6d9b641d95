import { latch, TestStack, until } from '@crewline/testing';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { executablePath, launchBrowser, openPage } from './browser.ts';

const ASK = 'What would you like to ask?';

describe.skipIf(!executablePath)('conversations in the dashboard', () => {
  let stack, browser;
  beforeAll(async () => {
    [stack, browser] = await Promise.all([
      TestStack.start({
        services: ['gateway', 'assistant', 'tool-executor'],
        config: 'folders: { inbox: inbox }',
      }),
      launchBrowser(),
    ]);
  });
  afterAll(() => Promise.all([browser?.close(), stack?.stop()]));

  const open = () => openPage(browser, `${stack.url}/#/conversations`, stack.accessKey);

  test('goes on under another model and back, and a message whose answer was lost is said once', async () => {
    const sum = [['calculate', { expression: '6 * 7' }]];
    stack.model.play(
      'Six sevens?',
      ({ turn, news, agent }) => [sum, `It is **${news}**.`][turn] ?? `I am ${agent}.`,
    );
    const { page, press, send, seen, expectUsable } = await open();
    await page.getByText('No conversations yet.').waitFor();
    await expectUsable();
    await send(ASK, 'Six sevens?');
    const dialogue = page.getByRole('list', { name: 'Dialogue' });
    await dialogue.locator('strong', { hasText: '42' }).waitFor();
    await press('link', 'Settings');
    await send('Model', 'bigger');
    await page.getByText('Saved.').waitFor();
    await expectUsable();
    await press('link', 'Dialogue');

    await page.route('**/messages', (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await send('Your message', 'Who are you?');
    await page.getByText('No gateway answers').waitFor();
    await page.reload();
    await press('button', 'Send');
    await dialogue.locator('.prose').getByText('I am bigger.').waitFor();
    await press('link', 'Settings');
    await send('Model', '');
    await press('link', 'Dialogue');
    await dialogue.getByText('Model changed to the default.').waitFor();
    expect(await dialogue.getByText('Who are you?').count()).toBe(1);
    expect(seen.errors).toEqual([]);
  });

  test('a long answer streams whole and is followed, and a wide table stays inside a phone', async () => {
    const [listening, written] = [latch(), latch()];
    const table = `|${' a-wide-column |'.repeat(12)}\n|${'---|'.repeat(12)}\n\n`;
    const text = `${table}The beginning.\n\n${'A line of the answer.\n\n'.repeat(200)}The end.`;
    stack.model.play('Tell me all', () => listening.then(() => ({ text, until: written })));
    const { page, send, expectUsable } = await open();
    await Promise.all([page.waitForResponse(/\/deltas$/), send(ASK, 'Tell me all')]);
    listening.open();
    await page.getByText(/The beginning.*The end/s).waitFor();
    await until(() =>
      page.evaluate('document.documentElement.scrollHeight - innerHeight - scrollY < 5 && scrollY > 0'),
    );
    written.open();
    await page.getByRole('table').waitFor();
    expect(await page.getByText('The end.').count()).toBe(1);
    await expectUsable();
  });

  test('each deletion is allowed by itself, lines name their files, and /undo is not sent to the model', async () => {
    const inbox = join(stack.folder, 'inbox');
    mkdirSync(inbox);
    for (const name of ['a.txt', 'b.txt', 'c.txt']) writeFileSync(join(inbox, name), name);
    const calls = [
      ['rm', { path: ['a.txt'] }],
      ['rm', { path: 'b.txt' }],
      ['mv', { dst: 'Kept/', src: 'c.txt' }],
    ];
    stack.model.play('Tidy up', ({ turn }) => (turn === 0 ? calls : 'Tidied.'));
    const { page, press, send, expectUsable } = await open();
    await page.getByLabel('Agent').selectOption('desktop');
    await send(ASK, 'Tidy up');
    await page.getByRole('checkbox', { name: /a\.txt/ }).press('Space');
    await expectUsable();
    await press('button', 'Allow 1 of 2');
    await page.getByText('Tidied.').waitFor();
    expect(readdirSync(inbox)).toEqual(['Kept', 'a.txt']);
    for (const line of ['rm a.txt', 'mv c.txt → Kept/', 'In the folder inbox'])
      await page.getByText(line, { exact: true }).waitFor();

    await send('Your message', '/undo');
    await page.getByText(/^Undo took back/).waitFor();
    expect(readdirSync(inbox)).toEqual(['a.txt', 'b.txt', 'c.txt']);
    expect(stack.model.callsFor('Tidy up')).toHaveLength(2);
  });

  test('a paused conversation has Resume, and a failed Compact says so until one works', async () => {
    const refusal = { status: 401, error: { message: 'Incorrect API key', code: 'invalid_api_key' } };
    let replies = [refusal];
    stack.model.play('Good day', () => replies.shift() ?? 'Hello.');
    const { page, press, card, send } = await open();
    await send(ASK, 'Good day');
    await press('button', 'Resume');
    await page.locator('.prose').getByText('Hello.').waitFor();

    replies = Array(10).fill({
      status: 400,
      error: { message: 'It was refused', code: 'content_policy_violation' },
    });
    await press('link', 'Settings');
    await press('button', 'Compact the history');
    expect(await card('What happened').textContent()).toContain('model_refused');
    replies = [];
    await press('button', 'Compact the history');
    await card('What happened').waitFor({ state: 'detached' });
  });
});
