import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { ToolRegistry, toolSpec } from '@crewline/agent';
import { checkPageTool } from '@crewline/contracts';
import { createSandbox } from '@crewline/sandbox';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { findChromium } from '@crewline/page-check';
import { commandTools, pageCheckerOptions } from './index.ts';

const root = fs.mkdtempSync(join(tmpdir(), 'command-tools-'));
const service = resolve(import.meta.dirname, '../../../../services/tool-executor');
const registry = new ToolRegistry(commandTools);
const sandbox = createSandbox({ driver: 'auto', network: 'none', ...pageCheckerOptions(join(root, 'dist')) });

beforeAll(() => {
  fs.copyFileSync(join(service, 'package.json'), join(root, 'package.json'));
  const bundle = [join(service, '../../scripts/bundle.js'), join(service, 'src/check-page.ts')];
  execFileSync(process.execPath, bundle, { cwd: root });
});
afterAll(async () => {
  await sandbox.close();
  fs.rmSync(root, { recursive: true, force: true });
});

function workspace(files = {}, signal = new AbortController().signal) {
  const job = fs.mkdtempSync(join(root, 'job-'));
  const [folder, cacheFolder, outputFolder, screenshotFolder] = ['code', 'cache', 'output', 'shots'].map(
    (name) => join(job, name),
  );
  fs.mkdirSync(folder);
  for (const [name, content] of Object.entries(files)) fs.writeFileSync(join(folder, name), content);
  const context = { folder, cacheFolder, outputFolder, screenshotFolder, sandbox, signal };
  return { ...context, call: (name, input) => registry.run(name, input, context) };
}

describe('run_command', () => {
  it.for([
    "apply_patch <<'EOF'\n*** Begin Patch\nEOF",
    'applypatch x',
    'cd "my app" && apply_patch<<EOF\nEOF',
    'echo x | bash -c apply_patch; true',
  ])('points %j to edit_file', async (command) => {
    const result = await workspace().call('run_command', { command });
    expect(result).toEqual({ ok: false, content: expect.stringContaining('edit_file') });
  });

  it('runs a command that only mentions apply_patch', async () => {
    expect((await workspace().call('run_command', { command: 'echo apply_patch' })).ok).toBe(true);
  });

  it('changes files that the executor wrote, and reports the exit code', async () => {
    const { call } = workspace({ 'a.txt': 'one\n' });
    expect(await call('run_command', { command: 'echo two >>a.txt' })).toEqual({
      ok: true,
      content: 'Exit code 0, no output',
    });
    expect(await call('run_command', { command: 'cat a.txt; exit 2' })).toEqual({
      ok: false,
      content: 'Exit code 2\none\ntwo',
    });
  });

  it('says what to do after a time-out', async () => {
    const result = await workspace().call('run_command', { command: 'sleep 99', timeout_seconds: 0.1 });
    expect(result).toEqual({
      ok: false,
      content: expect.stringMatching(/^Stopped after 0.1 s.*timeout_seconds/),
    });
  });

  it('names the hosts that were blocked', async () => {
    const command =
      'exec 3<>/dev/tcp/127.0.0.1/${HTTP_PROXY##*:}; printf "CONNECT cdn.test:443 HTTP/1.0\\r\\n\\r\\n" >&3; head -1 <&3';
    expect((await workspace().call('run_command', { command })).content).toMatch(
      /403.*\nThe sandbox blocks cdn.test\./,
    );
  });

  it('keeps long output outside the workspace', async () => {
    const { call, folder, outputFolder } = workspace();
    const { content } = await call('run_command', { command: 'seq 9999' });
    const [, name] = /read_file\("\.crewline-output\/(.+?)"/.exec(content);
    expect(fs.readFileSync(join(outputFolder, name), 'utf8').split('\n')[4999]).toBe('5000');
    expect(fs.readdirSync(folder)).toEqual([]);
  });

  it('gives no result after a cancel', async () => {
    const { call } = workspace({}, AbortSignal.abort(new Error('Cancelled')));
    await expect(call('run_command', { command: 'true' })).rejects.toThrow('Cancelled');
  });
});

const calculator = (keys) => ({
  'index.html': `<output>0</output>${['6', '7', '×', '='].map((key) => `<button>${key}</button>`).join('')}<script type=module src=app.js></script>`,
  'app.js': `const display = document.querySelector('output');
    let typed = '';
    for (const button of document.querySelectorAll('button')) {
      const key = button.textContent;
      if (!'${keys}'.includes(key)) continue;
      button.onclick = () => {
        typed = key === '=' ? String(typed.split('×').reduce((a, b) => a * b)) : typed + key;
        display.value = typed;
      };
    }`,
});
const steps = ['click 7', 'click ×', 'click 6', 'click =', 'expect 42'];

describe.skipIf(!findChromium(process.env.PATH))('check_page', () => {
  it('passes a calculator that works, and leaves a screenshot outside the workspace', async () => {
    const { call, folder, screenshotFolder } = workspace(calculator('67×='));
    const result = await call('check_page', { page: 'index.html', steps });
    expect(result).toEqual({
      ok: true,
      content: expect.stringMatching(/^check-page: passed: 5 steps.*status: "42"/s),
      picture: expect.objectContaining({ base64: expect.stringMatching(/^iVBOR/) }),
    });
    expect(fs.readFileSync(join(screenshotFolder, 'index-html.png')).toString('latin1', 1, 4)).toBe('PNG');
    expect(fs.readdirSync(folder).toSorted()).toEqual(['app.js', 'index.html']);
  });

  it('catches a calculator with a dead button', async () => {
    const result = await workspace(calculator('67=')).call('check_page', { page: 'index.html', steps });
    expect(result).toMatchObject({
      ok: false,
      content: expect.stringMatching(/^check-page: failed: step 5, "expect 42".*status: "76"/s),
    });
  });

  it('checks a page behind a server', async () => {
    const { call } = workspace({
      'server.js': "require('http').createServer((_, reply) => reply.end('Served')).listen(3000)",
    });
    const input = { page: 'http://localhost:3000', serve: 'node server.js', steps: ['expect Served'] };
    expect((await call('check_page', input)).content).toMatch(/^check-page: passed/);
  });

  it("is a program for a task's check, which exits 77 after a blocked script", async () => {
    const { call } = workspace({
      'index.html': '<script src="https://cdn.test/vue.js"></script><script>Vue.start()</script>',
    });
    const { content } = await call('run_command', { command: 'check-page index.html' });
    expect(content).toMatch(/^Exit code 77\ncheck-page: not checked: https:\/\/cdn.test\/vue.js is blocked/);
    expect(content).toContain('The sandbox blocks cdn.test.');
  });
});

it.runIf(process.platform === 'linux')('says how to get Chromium where there is none', async () => {
  const { content } = await workspace().call('run_command', {
    command: 'PATH=/none $(command -v check-page)',
  });
  expect(content).toMatch(
    /^Exit code 77\ncheck-page: not checked: this machine has no Chromium.*apt-get install chromium/,
  );
});

it('declares check_page in few tokens', () => {
  const { name, description, parameters } = toolSpec(checkPageTool);
  expect(JSON.stringify({ name, description, parameters }).length).toBeLessThan(130 * 4);
});
