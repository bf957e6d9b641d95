import fc from 'fast-check';
import { expect, test } from 'vitest';
import { runBriefly } from './run-briefly.ts';

const word = fc.string({ unit: fc.constantFrom(...'\'"\\$`%\n ;|&*-é7a'.split('')) });

test('arguments, variables and input reach the program as they are', async () => {
  const echo = 'printf "%s\\0" "$@" "$GIVEN"; cat';
  await fc.assert(
    fc.asyncProperty(fc.array(word), word, fc.uint8Array(), async (words, given, bytes) => {
      const options = { env: { GIVEN: given }, input: Buffer.from(bytes) };
      const { stdout } = await runBriefly('sh', ['-c', echo, 'sh', ...words], options);
      expect(stdout).toEqual(Buffer.concat([Buffer.from([...words, given, ''].join('\0')), bytes]));
    }),
    { seed: 1 },
  );
});

test('each of many runs at once gets its own status and all of its own output', async () => {
  const runs = Array.from({ length: 40 }, async (_, number) => {
    const script = `head -c ${number * 10_000} /dev/zero; echo ${number} >&2; exit ${number}`;
    const { exitCode, stdout, stderr } = await runBriefly('sh', ['-c', script]);
    expect([exitCode, stdout.length, stderr]).toEqual([number, number * 10_000, `${number}\n`]);
  });
  await Promise.all(runs);
});

test('a run inherits nothing, from this process or from the run before it', async () => {
  await runBriefly('true', [], { env: { EARLIER: '1' }, cwd: '/usr' });
  const { stdout } = await runBriefly('sh', ['-c', 'echo "$EARLIER$HOME$(pwd)"']);
  expect(String(stdout)).toBe('/\n');
});

test('a missing folder or program is a failure, and a killed shell is replaced', async () => {
  expect(await runBriefly('true', [], { cwd: '/no/such/folder' })).toMatchObject({ exitCode: 126 });
  expect(await runBriefly('no-such-program', [])).toMatchObject({ exitCode: 127 });
  await expect(runBriefly('sh', ['-c', 'kill -9 $PPID'])).rejects.toThrow('was ended');
  expect(await runBriefly('true', [])).toMatchObject({ exitCode: 0 });
});
