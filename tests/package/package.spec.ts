import { modelEnvironment, ROOT, ScriptedModel } from '@crewline/testing';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { commitWorkingTree, Installation, isRoot, packTarball, top } from './installation.ts';
import { PAGE_CHECK, pageJob } from './page-job.ts';

const model = await ScriptedModel.start();
const [tarball, gitUrl] = await Promise.all([packTarball(), commitWorkingTree()]);
afterAll(() => {
  model.stop();
  rmSync(top, { recursive: true, force: true });
});

// Root runs one of the two as `nobody`, so that both kinds of user are tried.
const fromTarball = new Installation('from a tarball', { asNobody: isRoot });
const fromGit = new Installation('from a git URL', { isGlobal: true });
beforeAll(() => Promise.all([fromTarball.install(tarball), fromGit.install(gitUrl)]));

describe.each([
  ['a tarball, in a project', fromTarball],
  ['a git URL, globally', fromGit],
])('installed from %s', (idea, installation) => {
  let stack, url;
  beforeAll(async () => {
    Object.assign(installation.options.env, modelEnvironment(model));
    stack = installation.start(['up']);
    [, url] = await stack.printed(/ready at (\S+)\n/);
  });
  afterAll(() => stack?.stop());

  test('it builds a job, with a search and a check in the browser', async () => {
    model.play(idea, pageJob);
    const args = ['run', idea, '--yes', '--json', '--out', 'the result'];
    const job = JSON.parse((await installation.run(installation.command, args)).stdout);

    expect(job.verification).toMatchObject({
      status: 'passed',
      requirements: [{ status: 'checked', checks: expect.arrayContaining([PAGE_CHECK]) }],
    });
    expect(model.callsFor(idea, 'coder')[1].news).toMatch(/calculate\.js\W+1\W+function calculate/);
    expect(existsSync(join(installation.folder, 'the result/code/index.html'))).toBe(true);
  });

  test('it serves the dashboard, with all that the page names', async () => {
    const page = await (await fetch(url)).text();
    const parts = [...page.matchAll(/(?:src|href)="([^"]+)"/g)].map(([, path]) => new URL(path, url));
    expect(parts.map(String).join()).toMatch(/\.js\b/);
    for (const part of parts) expect((await fetch(part)).status, part.href).toBe(200);
  });

  test.each(['legacy', { pin: '2026-07-28' }])('it speaks MCP: %j', async (mode) => {
    const editor = new Client({ name: 'editor', version: '1' }, { versionNegotiation: { mode } });
    onTestFinished(() => editor.close());
    const { cwd, env } = installation.options;
    const settings = { ...env, CREWLINE_URL: url };
    await editor.connect(
      new StdioClientTransport({ command: installation.command, args: ['mcp'], cwd, env: settings }),
    );
    expect((await editor.callTool({ name: 'list_jobs', arguments: {} })).content[0].text).toContain(idea);
  });

  if (installation !== fromTarball) return;

  test('a program imports the client, and is type-checked', async () => {
    const { stdout: accessKey } = await installation.run(installation.command, ['key']);
    const source = (status) => `import { CrewlineClient, GatewayError, type Job } from 'crewline/client';
      const client = new CrewlineClient({ url: '${url}', accessKey: '${accessKey}' });
      const jobs: Job[] = (await client.jobs({ status: '${status}' })).items;
      const refusal = await client.job('job_unknown').catch((error: unknown) => error);
      console.log(jobs[0].idea, refusal instanceof GatewayError && refusal.problem.status);`;
    const compile = (status) => {
      writeFileSync(join(installation.folder, 'program.ts'), source(status));
      const flags = ['--strict', '--module', 'nodenext', 'program.ts'];
      return installation.run(join(ROOT, 'node_modules/.bin/tsc'), flags, { uid: undefined, gid: undefined });
    };

    await expect(compile('done')).rejects.toThrow(/'"done"' is not assignable/);
    await compile('succeeded');
    expect((await installation.run('node', ['program.js'])).stdout).toBe(`${idea} 404`);
  });
});

test("macOS's sandbox driver runs from the package", async () => {
  const options = { env: { CREWLINE_SANDBOX: 'sandbox-runtime' }, reject: false };
  const { stdout } = await fromTarball.run(fromTarball.command, ['doctor', '--json'], options);
  expect(JSON.parse(stdout).items).toContainEqual({
    name: 'sandbox',
    status: 'ok',
    detail: 'A command ran in it.',
  });
});
