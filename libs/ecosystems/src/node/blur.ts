import { insert } from '../hollow/edits.ts';
import type { Blur } from '../hollow/language.ts';
import { isFunction } from './functions.ts';

/** Objects with behaviour stay whole, so that a test can go on to call them. The stack's fourth line is the caller. */
const supportFor = (isOther: boolean, callers: string[]) => `
function hollow_blur(value) {
  const isRecord = (each) => each instanceof Object && Object.getPrototypeOf(each) === Object.prototype;
  const isData = isRecord(value)
    ? Object.values(value).every((each) => typeof each !== 'function')
    : Array.isArray(value) || !(value instanceof Object);
  const caller = isData ? (String(new Error().stack).split('\\n')[3] || '') : '';
  if (!${JSON.stringify([...callers, '[eval'])}.some((name) => caller.includes(name))) return value;
  const other = (each) =>
    typeof each === 'number' ? 7919
    : typeof each === 'string' ? 'hollow'
    : Array.isArray(each) ? Array(each.length + 1).fill(other(each[0]))
    : isRecord(each) ? Object.fromEntries(Object.entries(each).map(([key, inner]) => [key, other(inner)]))
    : undefined;
  return ${isOther ? 'other(value)' : 'undefined'};
}
`;

export const blur: Blur = {
  returned(node) {
    if (node.is('return_statement')) return node.named[0];
    const body = isFunction(node) ? node.get('body') : undefined;
    return body?.is('statement_block') ? undefined : body;
  },
  support: (root, how, callers) => [insert(root.source.length, supportFor(how === 'otherValue', callers))],
};
