import { expect, test } from 'vitest';
import { parseProjectFile } from './project-file.ts';

const TEXT = '# ours\ntest: true\ntimeoutSeconds: 30\nenv:\n  PORT: 0080\n  DEBUG: no\nservices: [redis]\n';
const READ = { test: 'true', timeoutSeconds: 30, env: { PORT: '0080', DEBUG: 'no' }, services: ['redis'] };

test.each([
  ['plainly', Buffer.from(TEXT)],
  ['on Windows', Buffer.from(`\ufeff${TEXT.replaceAll('\n', '\r\n')}`)],
  ['as UTF-16', Buffer.from(`\ufeff${TEXT}`, 'utf16le')],
])('a project file saved %s is read as it was typed', (_, bytes) => {
  expect(parseProjectFile(bytes)).toEqual(READ);
});

test('a file of comments alone says nothing', () => {
  expect(parseProjectFile(Buffer.from('# later\n'))).toEqual({});
});

test.each([
  ['tests: npm test', /"tests".*Its keys are setup, build, test/],
  ['test: [a', /not valid YAML/],
  ['test: a\ntest: b', /not valid YAML.*unique/],
  ['services: [mysql]', /services\.0: must be postgres or redis/],
  ['env: {PATH: /x}', /env\.PATH: is set by the sandbox/],
  ['timeoutSeconds: soon', /timeoutSeconds/],
])('%j is refused with its cause', (text, cause) => {
  expect(() => parseProjectFile(Buffer.from(text))).toThrow(cause);
});
