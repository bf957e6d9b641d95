import { expect, test } from 'vitest';
import { filesIn } from './file-blocks.ts';

const block = (info, code = 'x = 1') => `\`\`\`${info}\n${code}\n\`\`\``;
const named = (reply, request = 'Write temp.py in Node.js') => Object.fromEntries(filesIn(reply, request));

test.for([
  [`a.py\n${block('python')}`, 'a.py'],
  [`### 1. **src/a.py**:\n\n${block('')}`, 'src/a.py'],
  [`File: \`a.py\`\n${block('text')}`, 'a.py'],
  [`Save this as a.py and run it:\n${block('python')}`, 'a.py'],
  [block('python:a.py'), 'a.py'],
  [block('js title="a.js"'), 'a.js'],
  [`Here is the code:\n${block('python')}`, 'temp.py'],
  [`1. The code:\n   \`\`\`python\n   x = 1\n   \`\`\``, 'temp.py'],
])('%j is the file %s', ([reply, path]) => expect(named(reply)).toEqual({ [path]: 'x = 1\n' }));

test('a first comment names a file', () => {
  expect(named(block('python', '# b.py\nx = 1'))).toEqual({ 'b.py': '# b.py\nx = 1\n' });
});

test('commands, output and snippets beside the file are not files', () => {
  const code = 'import sys\nprint(sys.argv)';
  const reply = [
    block('python', code),
    'Run temp.py:',
    block('bash', 'python3 temp.py'),
    'temp.py prints:',
    block('', '212'),
    block('python', 'f()'),
  ];
  expect(named(reply.join('\n'))).toEqual({ 'temp.py': `${code}\n` });
});

test('a sentence that names the file before its usage does not make the usage the file', () => {
  const reply = `Here:\n${block('python', 'def convert(c):\n    return c')}\nImport temp.py like this:\n${block('python', 'import temp')}`;
  expect(named(reply)['temp.py']).toContain('def convert');
});

test('a longer fence holds a shorter one', () => {
  expect(named(`README.md\n\`\`\`\`md\n${block('sh')}\n\`\`\`\``)).toEqual({
    'README.md': `${block('sh')}\n`,
  });
});

test.for([
  `../a.js\n${block('js')}`,
  `/etc/a.js\n${block('js')}`,
  `.git/a.js\n${block('js')}`,
  'a.py\n```python\nx = 1',
])('%j is no file', (reply) => expect(named(reply)).toEqual({}));

test('a block with no name is not guessed between two files', () => {
  expect(named(block('python'), 'Change a.py and b.py')).toEqual({});
});
