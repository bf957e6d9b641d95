// What is kept of a check's output. A coder cannot run the tester's tests, so this is all that it learns of them.
import { clipOutput, clipText, type CheckResult } from '@crewline/contracts';

const CHARACTERS = { passed: 1_000, other: 12_000, line: 600 };

const PASS_OR_NODE_FRAME = /^ *(ok \d+ - |# Subtest: )|\(node:[\w/]+:\d+:\d+\)$/;
const DETAIL = /^( +)(---$|\.\.\.$|(duration_ms|location|failureType|code|name|operator|type): )/;

export function keptOutput(output: string, status: CheckResult['status']): string {
  if (status === 'passed') return clipOutput(output, CHARACTERS.passed);
  const isTap = output.includes('TAP version ') && output.includes('not ok ');
  const lines = isTap ? withoutFiller(output.split('\n')) : output.split('\n');
  const text = lines.join('\n');
  if (text.length <= CHARACTERS.other) return text;
  return clipOutput(lines.map((line) => clipText(line, CHARACTERS.line)).join('\n'), CHARACTERS.other);
}

/** Most of Node's TAP says nothing about a failure. A test's details are known by their depth, since a value may look alike. */
function withoutFiller(lines: string[]): string[] {
  let depth: string | undefined;
  return lines.filter((line) => {
    const [, indent, detail] = DETAIL.exec(line) ?? [];
    if (detail === '---') depth ??= indent;
    if (indent === undefined || indent !== depth) return !PASS_OR_NODE_FRAME.test(line);
    if (detail === '...') depth = undefined;
    return false;
  });
}
