import { printable } from '@crewline/contracts';

/** It shows as nothing and allows no line break, but no forge's pattern matches across it. */
const WORD_JOINER = '\u2060';

/** The places inside whatever a forge would act on. Forges scan the raw text, so code spans are no shelter. */
const TRIGGERS = new RegExp(
  [
    // Mentions and commit references; GitLab's labels, milestones, epics and snippets.
    /(?<=[@~%&$])(?=[\p{L}\p{N}_"])/u,
    /(?<=@)(?=[.-])/u,
    // Issues and pull requests: #1, !1, GH-1, GL-1, an outside tracker's ABC-1, and GitLab's [issue:1].
    /(?<=[#!])(?=\d)|(?<=\b(?:[Gg][HhLl]|[A-Z][A-Z\d_]{0,30})-)(?=\d)|(?<=\[[a-z_]{1,20})(?=:)/u,
    // Links, and the addresses of issues with or without a scheme.
    /(?<=:)(?=\/\/)|(?<=\b[Ww]{3})(?=\.)|(?<=\/(?:issues|pulls?|merge_requests|work_items)\/)(?=\d)/u,
    // Quick actions, and the commands of bots.
    /(?<=^[ \t]{0,8})(?=\/\p{L})/u,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gmu',
);

/** `[skip ci]`, `[ci-skip]`, `[no ci]`, `[actions skip]`, `***NO_CI***`, and trailers that skip or credit. */
const COMMIT_DIRECTIVES =
  /\[(?=\s*(?:skip|no|[\w-]{1,20}[ _-]skip)[^\]\n]{0,30}\])|\bno(?=_ci\b)|\bskip(?=-checks\s*:)|^[a-z-]{1,30}(?=-by\s*:)/gim;

const breakTriggers = (text: string) => text.replace(TRIGGERS, WORD_JOINER);

/**
 * For titles and commit messages, which are not Markdown. It mentions nobody, references and closes nothing,
 * and skips no CI. Line breaks are kept.
 */
export function inertText(text: string): string {
  return breakTriggers(printable(text)).replace(COMMIT_DIRECTIVES, `$&${WORD_JOINER}`);
}

/**
 * Untrusted text as one line of Markdown that shows just that text, and fits in a table cell or a list item.
 * It must not be put in a code span or block, where its escapes would show.
 */
export function inertMarkdown(text: string): string {
  return inertText(printable(text).replace(/\s+/g, ' ').trim())
    .replace(/[\\`*_[\]<>|~$&{}]/g, '\\$&')
    .replace(/^[#+=:-]/, '\\$&')
    .replace(/^(\d+)([.)])(?= |$)/, '$1\\$2');
}
