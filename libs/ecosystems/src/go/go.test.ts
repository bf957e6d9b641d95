import { shapeOf } from '@crewline/testing/sample-project';
import { expect, it } from 'vitest';
import { goReporting } from './reporting.ts';

const MODULE = 'module a\ngo 1.19\nrequire example.test/b v1.0.0\n';

it.for([
  { kind: 'no dependencies', files: { 'go.mod': 'module a\n' }, installs: [] },
  { kind: 'dependencies', files: { 'go.mod': MODULE }, installs: ['go mod download'] },
  { kind: 'vendored dependencies', files: { 'go.mod': MODULE, 'vendor/modules.txt': '' }, installs: [] },
])('downloads only what a module with $kind needs', async ({ files, installs }) => {
  expect(await shapeOf({ ...files, 'cmd/tool/main.go': '' })).toMatchObject({
    provisions: [],
    installs,
    checks: ['go test ./...'],
    howToRun: ['go run ./cmd/tool'],
  });
});

it("tests a workspace's own modules in one command", async () => {
  const { checks } = await shapeOf({
    'go.work': 'use .\nuse (\n"./a b"\n../outside\n// ./old\n)',
    'go.mod': MODULE,
    'a b/go.mod': MODULE,
    'a b/a.go': '',
    'old/go.mod': MODULE,
  });
  expect(checks).toEqual(["go test ./... './a b/...'"]);
});

it('counts a test that never ended as failed', () => {
  const events = [
    { Action: 'run', Package: 'a', Test: 'TestHangs' },
    { Action: 'fail', Package: 'a' },
  ];
  const reports = new Map([['go-1-2.jsonl', events.map((event) => JSON.stringify(event)).join('\n')]]);
  expect(goReporting.read({ output: '', reports })).toEqual([
    { name: 'a', status: 'failed' },
    { name: 'a > TestHangs', status: 'failed' },
  ]);
});
