import { expect, it } from 'vitest';
import { testDesktop } from './test-desktop.ts';

it.for(['*/[id].txt', '**/[id].txt', 'a/[id].txt'])('%s means only the name that exists', async (path) => {
  await using desk = testDesktop({ 'a/[id].txt': '', 'a/d.txt': '', 'b/i.txt': '' });
  await desk.call('rm', { path });
  expect(desk.names()).toEqual(['a/', 'a/d.txt', 'b/', 'b/i.txt']);
});
