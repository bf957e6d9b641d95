import { shapeOf } from '@crewline/testing/sample-project';
import { expect, it } from 'vitest';

const manifest = { dependencies: { left: '1' } };
const installsOf = async (...folders) =>
  (await shapeOf(Object.fromEntries(folders.map((folder) => [`${folder}package.json`, manifest])))).installs;

it("installs a project's parts, but not its examples, benchmarks or documentation", async () => {
  expect(await installsOf('', 'client/', '_examples/a/', '__fixtures__/', 'benchmarks/', 'website/')).toEqual(
    ['npm install', '(cd ./client && npm install)'],
  );
});

it('takes a website for a part where the root is no package', async () => {
  expect(await installsOf('website/')).toEqual(['(cd ./website && npm install)']);
});
