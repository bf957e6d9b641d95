import { javascript, tsx, typescript } from '../node/language.ts';
import { insert } from './edits.ts';
import type { Container } from './language.ts';

const ATTRIBUTES = String.raw`(?:"[^"]*"|'[^']*'|[^'"<>])*`;
// Comments and the elements that hold plain text are matched whole, so that nothing in them is taken for a tag.
const MARKUP = new RegExp(
  String.raw`<!--[^]*?-->|<(script|style|textarea)(?=[\s>])(${ATTRIBUTES})>([^]*?)</\1\s*>|<[a-z][\w-]*\s(${ATTRIBUTES})>`,
  'dgi',
);
const ATTRIBUTE = /([^\s=/"']+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+)))?/dg;
const SCRIPT_TYPE = /^(|module|(text|application)\/(javascript|ecmascript|babel|jsx))$/i;

export const html: Container = {
  files: /\.(html?|vue|svelte)$/i,
  scripts: (text) =>
    [...text.matchAll(MARKUP)].flatMap((match) => {
      const range = match.indices?.[3];
      if (match[1]?.toLowerCase() !== 'script' || !range) return [];
      const valueOf = (wanted: string) =>
        attributesIn(match[2] ?? '').find(({ name }) => name === wanted)?.value ?? '';
      if (!SCRIPT_TYPE.test(valueOf('type'))) return [];
      const language = valueOf('lang') === 'ts' ? typescript : valueOf('lang') === 'tsx' ? tsx : javascript;
      return [{ language, start: range[0], end: range[1] }];
    }),
  handlers: (text) =>
    [...text.matchAll(MARKUP)].flatMap((match) => {
      const offset = match.indices?.[4]?.[0] ?? 0;
      return (
        attributesIn(match[4] ?? '')
          // A value in braces is a template's expression.
          .filter(({ name, value }) => /^on[a-z]{3,}$/.test(name) && /^[^{].*[(=+-]/s.test(value))
          .map(({ name, value, start, end, valueStart }) => ({
            name,
            key: `${name}=${value}`,
            start: offset + start,
            end: offset + end,
            empty: insert(offset + valueStart, 'return;'),
          }))
      );
    }),
  quote: (text) => `<!--\n${text.replace(/--(?=!?>)/g, '-- ')}\n-->`,
};

function attributesIn(text: string) {
  return [...text.matchAll(ATTRIBUTE)].map((match) => ({
    name: (match[1] ?? '').toLowerCase(),
    value: match[2] ?? match[3] ?? match[4] ?? '',
    start: match.index,
    end: match.index + match[0].length,
    valueStart: match.indices?.slice(2).find(Boolean)?.[0] ?? 0,
  }));
}
