import { printable } from '@crewline/contracts';

/** It shows as nothing and allows no line break, but no forge's pattern matches across it. */
const WORD_JOINER = '\u2060';

/** Each match gets a word joiner after it. Forges scan the raw text, so a code span would be no shelter. */
const TRIGGERS = [
  // Mentions, mail addresses and `owner/name@commit`.
  /@(?=[^\s\u2060])/g,
  // Issues and pull requests, and an outside tracker's issue after a closing keyword.
  /[#!](?=\d)|\bG[HL]-(?=\d)/gi,
  /\b(?:clos|fix|resolv|implement)\w{0,3}:? +(?:issues? +)?\w{1,30}-(?=\d)/gi,
  // GitLab's labels, milestones, epics, snippets and `[issue:1]`.
  /[~%](?=[\w"])|[&$](?=\d)|\[[a-z_]{1,20}(?=:)/g,
  // Links, and an issue's address without its scheme.
  /:(?=\/\/)|\bwww(?=\.)|\/(?:issues|pulls?|merge_requests|work_items)\/(?=\d)/gi,
  // An entity could spell any of these, and an emoji's name may load an image.
  /&(?=#?\w{1,30};)|:(?=[a-z][\w+-]{0,50}:)/g,
  // GitLab's quick actions, and the commands of bots.
  /^[ \t]*\/(?=[a-z])/gim,
  // `[skip ci]`, `[ci-skip]`, `[no ci]`, `[actions skip]`, `***NO_CI***`, and trailers that skip or credit.
  /\[(?= {0,9}(?:skip|no[ _-]?ci|\w{1,20}[ _-]skip)[^\]\n]{0,30}\])|\bno(?=_ci\b)/gi,
  /^skip(?=-checks *:)|^[a-z-]{1,30}(?=-by *:)/gim,
];

/**
 * For titles and commit messages, which are not Markdown. It mentions nobody, references and closes nothing,
 * and skips no CI. Line breaks are kept.
 */
export function inertText(text: string): string {
  return TRIGGERS.reduce((result, trigger) => result.replace(trigger, `$&${WORD_JOINER}`), printable(text));
}

/**
 * Untrusted text as one line of Markdown that shows just that text, and fits in a table cell or a list item.
 * It must not be put in a code span or block, where its escapes would show.
 */
export function inertMarkdown(text: string): string {
  const line = inertText(printable(text).replace(/\s+/g, ' ').trim()).replace(/[\\`*_[\]<>|~$&{}]/g, '\\$&');
  const mayStartBlock = /^(?:[^\p{L}\d]|\d+[.)](?: |$))/u.test(line);
  return mayStartBlock ? WORD_JOINER + line : line;
}
