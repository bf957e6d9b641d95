import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { findExecutable } from '@crewline/programs';
import { afterAll, describe, expect, it } from 'vitest';
import { guardTests, hollowSource, mutantsOf } from '../index.ts';

const root = mkdtempSync(join(tmpdir(), 'hollow-'));
afterAll(() => rmSync(root, { recursive: true }));

const has = (program) => findExecutable(program, process.env.PATH);
const hollow = async (path, text) => (await hollowSource(path, text, null)).text;

function run(files, command) {
  const cwd = mkdtempSync(join(root, 'case-'));
  for (const [path, text] of Object.entries(files)) writeFileSync(join(cwd, path), text);
  const { stdout, stderr } = spawnSync('sh', ['-c', command], { cwd, encoding: 'utf8' });
  return stdout + stderr;
}

/** `suite` runs the tests on a source text, and prints a line that `result` matches for each. */
function provesOnlyRealTests({ path, source, suite, result, weak, real, compile }) {
  const results = async (text) => {
    const output = await suite(text);
    const found = [...output.matchAll(result)].map(({ groups }) => [
      groups.name,
      /^(ok|PASS)$/.test(groups.status),
    ]);
    return [Object.fromEntries(found), output];
  };
  const expected = (realPass) =>
    Object.fromEntries([...weak.map((name) => [name, true]), ...real.map((name) => [name, realPass])]);

  it('passes the weak tests and fails the real ones by name', async () => {
    expect(...(await results(source))).toEqual(expected(true));
    expect(...(await results(await hollow(path, source)))).toEqual(expected(false));
  });

  it('makes mutants that compile', async () => {
    const mutants = await mutantsOf(path, source, null);
    const oneOfEach = new Map(mutants.map((mutant) => [mutant.change, mutant]));
    expect(oneOfEach.size).toBeGreaterThan(4);
    for (const { apply, change, line } of oneOfEach.values())
      expect(compile(apply()), `${change} in line ${line}`).toBe('');
  });
}

describe.runIf(has('go'))('Go', () => {
  const module = { 'go.mod': 'module calc\ngo 1.21\n' };
  const tests = `package calc
import ("os"; "strings"; "testing")
func TestCrashes(t *testing.T) { t.Run("inner", func(t *testing.T) { _ = Words("a")[0] }) }
func TestAdds(t *testing.T) { if Add(1, 2) != 3 { t.Fail() } }
func TestGreps(t *testing.T) { b, _ := os.ReadFile("calc.go"); if !strings.Contains(string(b), "int { return a + b }") { t.Fail() } }
func TestCalls(t *testing.T) { s := New[int](); s.Push(1); _ = s.items; Parse("x"); Swap("a", "b"); for range Count() {}; Stop()() }
`;
  provesOnlyRealTests({
    path: 'calc.go',
    source: `package calc // é
import ("errors"; "net/url"; "strings")
var first = Words("a b")[0]
var table map[string]int
func init() { table = map[string]int{} }
func Add(a, b int) int { return a + b }
func Words(s string) []string { return strings.Fields(s) }
func Parse(url string) (*url.URL, error) {
	if len(url) < 1 { return nil, errors.New("empty") }
	return nil, nil
}
func Swap(old, new string) (a, b string) { return new + old, old }
func Count() <-chan int { c := make(chan int); go func() { close(c) }(); return c }
func Stop() func() { return func() {} }
type Stack[T any] struct{ items []T }
func New[T any]() *Stack[T] { return &Stack[T]{} }
func (s *Stack[T]) Push(x T) { s.items = append(s.items, x) }
`,
    suite: async (text) =>
      run(
        { ...module, 'calc.go': text, 'calc_test.go': await guardTests('calc_test.go', tests) },
        'go vet && go test -v',
      ),
    compile: (text) => run({ ...module, 'calc.go': text }, 'go build'),
    result: /--- (?<status>\w+): Test(?<name>\S+)/g,
    weak: ['Greps', 'Calls'],
    real: ['Adds', 'Crashes', 'Crashes/inner'],
  });
});

describe.runIf(has('rustc'))('Rust', () => {
  provesOnlyRealTests({
    path: 'lib.rs',
    source: `#![deny(warnings)]
use std::{collections::HashMap, fmt, process::ExitCode};
#[derive(Debug, PartialEq)]
pub enum Token { Number(f64), Plus }
pub struct Stack { items: Vec<i32> }
impl Stack {
    pub fn new() -> Self { Stack { items: vec![] } }
    pub fn with(mut self, x: i32) -> Self { self.items.push(x); self }
    pub fn all(&self) -> &[i32] { &self.items }
}
impl fmt::Display for Stack { fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result { write!(f, "é") } }
pub fn add(a: i32, b: i32) -> i32 { a + b }
pub fn read(text: &str) -> Result<(Token, usize), String> {
    if text.len() < 1 { return Err("empty".into()); }
    Ok((Token::Plus, 1))
}
pub fn index() -> HashMap<String, Option<char>> { HashMap::new() }
pub fn odd() -> impl Iterator<Item = u8> { 1..2 }
pub fn code() -> ExitCode { ExitCode::FAILURE }
#[cfg(test)]
mod tests {
    use super::*;
    #[test] fn adds() { assert_eq!(add(1, 2), 3); }
    #[test] fn reads() { assert_eq!(read("+"), Ok((Token::Plus, 1))); }
    #[test] fn greps() { assert!(include_str!("lib.rs").contains(&["i32 { a +", "b }"].join(" "))); }
    #[test] fn calls() { Stack::new().with(1).to_string(); read("+").unwrap(); }
}
`,
    suite: (text) => run({ 'lib.rs': text }, 'rustc --edition 2021 --test lib.rs && ./lib'),
    compile: (text) =>
      run({ 'lib.rs': text }, 'rustc --edition 2021 --crate-type lib --emit metadata lib.rs'),
    result: /^test tests::(?<name>\w+) \.\.\. (?<status>\w+)/gm,
    weak: ['greps', 'calls'],
    real: ['adds', 'reads'],
  });
});

const RESULT = /^(?<status>ok|failed) (?<name>\w+)$/gm;

describe.runIf(has('javac'))('Java', () => {
  const tests = `public class Check {
    static void test(String name, java.util.concurrent.Callable<Boolean> test) throws Exception { System.out.println((test.call() ? "ok " : "failed ") + name); }
    public static void main(String[] args) throws Exception {
      test("adds", () -> Calc.add(1, 2) == 3);
      test("refuses", () -> { try { new Calc(-1); return false; } catch (IllegalArgumentException e) { return true; } });
      test("greps", () -> java.nio.file.Files.readString(java.nio.file.Path.of("Calc.java")).contains("b) { return a + b; }"));
      test("calls", () -> { new Calc(1).reset().names().size(); new Calc.Failure(); new Calc.Point(1); return Calc.find().isEmpty() || true; });
    }
  }`;
  provesOnlyRealTests({
    path: 'Calc.java',
    source: `import java.util.*;
public class Calc {
  static final int FIRST;
  static { FIRST = digits()[0]; }
  private final int size;
  Calc(int size) { if (size < 0) throw new IllegalArgumentException(); this.size = size; }
  static int add(int a, int b) { return a + b; }
  static int[] digits() { return new int[] {1}; }
  static Optional<Long> find() { return Optional.of(1L); }
  static String join(String a, String b) { return a + b; }
  Calc reset() { names(); return this; }
  List<String> names() { return List.of("a"); }
  static class Failure extends Exception { static final long serialVersionUID = 1; int code; Failure() { super("x"); code = 1; } }
  record Point(int x) { Point { if (x > 9) throw new IllegalStateException(); } }
}
`,
    suite: (text) =>
      run({ 'Calc.java': text, 'Check.java': tests }, 'javac -Xlint:all -Werror *.java && java Check'),
    compile: (text) => run({ 'Calc.java': text }, 'javac Calc.java'),
    result: RESULT,
    weak: ['greps', 'calls'],
    real: ['adds', 'refuses'],
  });
});

describe.runIf(has('cc') && has('c++')).each([
  ['calc.c', 'cc -std=c11'],
  ['calc.cpp', 'c++ -std=c++17'],
])('%s', (path, compiler) => {
  const command = `${compiler} -O2 -Wall -Wextra -Werror`;
  const tests = `#include <stdio.h>
#include "${path}"
#define TEST(name, holds) printf("%s %s\\n", (holds) ? "ok" : "failed", name)
int main(void) {
  TEST("adds", add(1, 2) == 3);
  TEST("copies", strcmp(copy("a"), "a") == 0);
  TEST("greps", system("grep -qF 'b) { return a + b; }' ${path}") == 0);
  int out; fill(&out); free(copy(label()));
  TEST("calls", origin().x + out != 99);
}
`;
  provesOnlyRealTests({
    path,
    source: `#include <stdlib.h>
#include <string.h>
typedef struct { int x; } Point;
int add(int a, int b) { return a + b; }
const char *label(void) { return "é"; }
char *copy(const char *text) {
  char *made = (char *)malloc(strlen(text) + 1);
  if (!made) abort();
  strcpy(made, text);
  return made;
}
#define API
API size_t size(void) { return 2; }
API void fill(int *out) { *out = 1; }
Point origin(void) { Point p = {1}; return p; }
`,
    suite: (text) => run({ [path]: text, [`test_${path}`]: tests }, `${command} test_${path} && ./a.out`),
    compile: (text) => run({ [path]: text }, `${command} -c ${path}`),
    result: RESULT,
    weak: ['greps', 'calls'],
    real: ['adds', 'copies'],
  });
});

describe('strict TypeScript', () => {
  const tsc = `${resolve('node_modules/.bin/tsc')} --strict --allowUnreachableCode false --noUnusedLocals --noImplicitReturns --target es2022 --module nodenext --declaration`;
  const tests = `import { add, length, load, Stack, store, size } from './calc.mjs';
const test = (name: string, holds: boolean) => console.log(holds ? 'ok' : 'failed', name);
const sum: number = add(1, 2);
// @ts-expect-error
export const wrong: string = add(1, 2);
test('adds', sum === 3);
test('counts', store.count() === 1 && length('a') === 1);
test('exists', typeof store.count === 'function' && typeof size === 'function' && new Stack<number>([]) instanceof Array);
await load().then(() => test('calls', true));
`;
  provesOnlyRealTests({
    path: 'calc.mts',
    source: `export const add = (a: number, b: number) => a + b;
export function length(text: string | null): number { if (text === null) throw new Error(); return text.length < 9 ? text.length : 9; }
export function load(): Promise<string> { return Promise.resolve('é'); }
export class Stack<T> extends Array<T> { readonly top: T | undefined; constructor(public items: T[]) { super(); this.top = items[0]; } }
function makeStore() { return { count: () => 1, size() { return 2; } }; }
export const store = makeStore();
export const { size } = makeStore();
store.count().toFixed();
`,
    suite: (text) => run({ 'calc.mts': text, 'test.mts': tests }, `${tsc} test.mts && node test.mjs`),
    compile: (text) => run({ 'calc.mts': text }, `${tsc} calc.mts`),
    result: RESULT,
    weak: ['exists', 'calls'],
    real: ['adds', 'counts'],
  });
});
