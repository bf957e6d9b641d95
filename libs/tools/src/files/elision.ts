import { ToolError } from '@crewline/contracts';

const comment = /(?:^|[\s{;])(?:\/\/+|\/\*+|#+|<!--|--(?= ))(.*)$/;
const ellipsis = /\.\.\.|…/;
const earlierCode =
  /\b(rest|remainder|remaining|existing|previous|original|other|others|everything else|same|unchanged|omitted)\b/;
const leftOut = /\b(unchanged|the same|as before|as above|as is|as it was|omitted|for brevity|here)$/;
const stockPhrase =
  /^((the )?(rest|remainder) of (the |your )?(\w+ )?(code|file|class|function|implementation|component|styles|html|css)|(keep )?(the |your |all )?(existing|previous|original) (code|content|implementation)|(code )?(unchanged|omitted( for brevity)?)|same as before|no changes)$/;
const LONGEST_PLACEHOLDER = 200;

/** Whether a line stands in for code, as in `// ... rest of the file unchanged`. */
function isPlaceholder(line: string): boolean {
  if (line.length > LONGEST_PLACEHOLDER) return false;
  const remark = comment.exec(line)?.[1] ?? (/^[[(]?(\.\.\.|…) /.test(line) ? line : undefined);
  if (remark === undefined) return false;
  const words = (remark.toLowerCase().match(/\p{Letter}+/gu) ?? []).join(' ');
  if (ellipsis.test(remark) && (words === '' || earlierCode.test(words))) return true;
  return stockPhrase.test(words) || (leftOut.test(words) && earlierCode.test(words.replace(leftOut, '')));
}

function distinctLines(text: string): Set<string> {
  return new Set(text.split('\n').map((line) => line.trim()));
}

/** Refuses a change that both loses lines and brings in a comment that claims they are still there. */
export function assertNothingElided(before: string, after: string): void {
  const [oldLines, newLines] = [distinctLines(before), distinctLines(after)];
  const placeholder = [...newLines].find((line) => !oldLines.has(line) && isPlaceholder(line));
  if (placeholder === undefined || [...oldLines].every((line) => line === '' || newLines.has(line))) return;
  throw new ToolError(
    `Not written: the line "${placeholder}" stands in for code that would be lost. Send the full text without that comment, or change only the lines concerned with edit_file.`,
  );
}
