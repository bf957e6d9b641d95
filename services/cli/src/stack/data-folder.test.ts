import { temporaryFolder } from '@crewline/testing';
import { chmodSync, rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { makeSocketFolder, socketFolder } from './data-folder.ts';

test('sockets in a folder that others can write to are not taken for the stack', () => {
  const dataFolder = temporaryFolder();
  const sockets = makeSocketFolder(dataFolder);
  onTestFinished(() => [dataFolder, sockets].forEach((folder) => rmSync(folder, { recursive: true })));
  expect(socketFolder(dataFolder)).toBe(sockets);
  chmodSync(sockets, 0o777);
  expect(socketFolder(dataFolder)).toBeNull();
});
