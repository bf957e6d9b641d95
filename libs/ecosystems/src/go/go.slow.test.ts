import { findExecutable } from '@crewline/programs';
import { sampleProjects } from '@crewline/testing/sample-project';
import { afterAll, describe, expect, it } from 'vitest';

const samples = await sampleProjects();
afterAll(samples.close);

const tests = (name, body, imports = '') => `package ${name}\nimport ("testing"${imports})\n${body}\n`;

describe.runIf(findExecutable('go', process.env.PATH))('Go', () => {
  it('reports every test of a workspace, and prints only what failed', async () => {
    const project = await samples.open({
      'go.work': 'go 1.21\nuse (\n\t./a\n\t./b // the other\n)\n',
      'a/go.mod': 'module sample/a\ngo 1.21\n',
      'a/a_test.go': tests(
        'a',
        `func TestAdds(t *testing.T) { t.Log("chatter") }
        func TestCarries(t *testing.T) { t.Run("one", func(t *testing.T) {}); t.Run("two", func(t *testing.T) { t.Error("wrong sum") }) }
        func TestRounds(t *testing.T) { t.Skip() }`,
      ),
      'b/go.mod': 'module sample/b\ngo 1.21\n',
      'b/b_test.go': tests('b', 'func TestB(t *testing.T) { absent() }'),
    });
    const { results, output, exitCode } = await project.check();
    expect(results, output).toEqual({
      'sample/a > TestAdds': 'passed',
      'sample/a > TestCarries': 'failed',
      'sample/a > TestCarries/one': 'passed',
      'sample/a > TestCarries/two': 'failed',
      'sample/a > TestRounds': 'skipped',
      'sample/b': 'failed',
    });
    expect(exitCode).toBe(1);
    expect(output).toMatch(/wrong sum/);
    expect(output).toMatch(/undefined: absent/);
    expect(output).not.toMatch(/chatter|"Action"|=== RUN/);
  });

  it('adds missing sums, never answers from the cache, and leaves alone a `go test` that a test starts', async () => {
    const project = await samples.open({
      'go.mod': 'module sample\n\ngo 1.19\n\nrequire golang.org/x/sync v0.6.0\n',
      'a_test.go': tests(
        'a',
        `func TestNested(t *testing.T) {
          out, _ := exec.Command("go", "test", "./testdata").Output()
          if string(out[:8]) != "--- FAIL" { t.Error(string(out)) }
        }`,
        '; "os/exec"; _ "golang.org/x/sync/semaphore"',
      ),
      'testdata/a_test.go': tests('a', 'func TestInner(t *testing.T) { t.Fail() }'),
    });
    await project.runSteps('relocks', 'installs');
    expect(await project.read('go.sum')).toContain('golang.org/x/sync v0.6.0 h1:');
    await project.check();
    const { results, output } = await project.check();
    expect(results, output).toEqual({ 'sample > TestNested': 'passed' });
    expect(output).toMatch(/^ok\s+sample\s+[\d.]+s\n$/);
  });

  it('names a version that cannot be had', async () => {
    const { warnings } = await samples.open({ 'go.mod': 'module sample\ngo 1.99.0\n' });
    expect(warnings).toEqual([expect.stringMatching(/asks for Go 1\.99\.0, but commands have go1\./)]);
  });
});
