import { insert, topOf, wrap, type Edit } from '../hollow/edits.ts';
import { blockComment, type Language, type Mutation } from '../hollow/language.ts';
import type { SyntaxNode } from '../hollow/syntax.ts';
import { blur } from './blur.ts';
import { isFunction, isIncidental, isInlineTest, nameOf } from './functions.ts';
import { LOADING, loadingSupport, quietLoading } from './loading.ts';

const mutation: Mutation = {
  removable(node) {
    if (node.is('throw_statement')) return 'a throw';
    const value = node.is('expression_statement') ? node.named[0] : undefined;
    const call = value?.is('await_expression') ? value.named[0] : value;
    const callee = call?.is('call_expression') ? call.get('function') : undefined;
    return callee?.is('identifier', 'member_expression') && callee.text !== 'require' ? 'a call' : undefined;
  },
  remove: (statement) => wrap(statement, '{ if (false) { ', ' } }'),
  swaps: {
    'Math.min': 'max',
    'Math.max': 'min',
    'Math.floor': 'ceil',
    'Math.ceil': 'floor',
    'Math.round': 'floor',
  },
};

export const javascript = dialect(/\.(js|mjs|cjs|jsx)$/, 'javascript');
export const typescript = dialect(/\.(ts|mts|cts)$/, 'typescript');
export const tsx = dialect(/\.tsx$/, 'tsx');

function dialect(files: RegExp, grammar: string): Language {
  const isTyped = grammar !== 'javascript';
  return {
    files,
    grammar,
    isParsed: (root, hasErrors) => !hasErrors || hasErrorsOnlyInTypes(root),
    isFunction,
    nameOf,
    isIncidental,
    isInlineTest,
    constant,
    mutation,
    blur,
    quote: blockComment,
    empty: (fn) => empty(fn, isTyped),
    quietLoading: (root, isOld) => quietLoading(root, isOld, isTyped),
    support: (root, edits) => loadingSupport(root, edits, isTyped),
    silence(root) {
      const edits = [insert(topOf(root.source), '/* eslint-disable */ ')];
      // This one needs a line of its own, and must come after any @ts-check.
      const first = root.named.find((node) => !node.is('hash_bang_line'));
      const mayBeChecked = isTyped || /@ts-check|@(param|type|returns) \{/.test(root.source);
      return first && mayBeChecked ? [...edits, insert(first.start, '// @ts-nocheck\n')] : edits;
    },
  };
}

/** The grammar lags behind TypeScript's syntax for types, which no edit touches. */
function hasErrorsOnlyInTypes(root: SyntaxNode): boolean {
  const isType = (node: SyntaxNode) =>
    node.is('type_annotation', 'type_parameters', 'type_alias_declaration', 'interface_declaration') ||
    (node.is('export_statement') && node.text.startsWith('export type *'));
  const isError = (node: SyntaxNode) => node.is('ERROR') || (node.start === node.end && node !== root);
  return root.walk().some(isError) && !root.walk(isType).some(isError);
}

/** Nothing in a mutant sets the flag, so the same edit serves there. */
function empty(fn: SyntaxNode, isTyped: boolean): Edit[] {
  const body = fn.get('body');
  if (!body) return [];
  const promises = /^:\s*Promise</.test(fn.get('return_type')?.text ?? '');
  // `never` leaves the inferred return type as it was, for the files that import this one.
  const neutral = `${promises ? 'Promise.resolve()' : 'undefined'}${isTyped ? ' as never' : ''}`;
  if (!body.is('statement_block')) return [wrap(body, `!${LOADING} ? (${neutral}) : (`, ')')];
  const statements = body.named;
  const isConstructor = fn.is('method_definition') && fn.get('name')?.text === 'constructor';
  const callsSuper = (node: SyntaxNode) =>
    node.walk().some((inner) => inner.is('super') && inner.field === 'function');
  const directives = statements.findIndex(
    (node) => !(node.is('expression_statement') && node.named[0]?.is('string')),
  );
  const kept = isConstructor ? statements.findLastIndex(callsSuper) + 1 : directives;
  if (directives < 0 || kept === statements.length) return [];
  const last = statements[kept - 1];
  const returnsValue = body
    .walk(isFunction)
    .some((node) => node.is('return_statement') && node.named.length > 0);
  const exit = `if (!${LOADING}) return${returnsValue && !isConstructor ? ` ${neutral}` : ''};`;
  return [last ? insert(last.end, `; ${exit}`) : insert(body.start + 1, ` ${exit}`)];
}

function constant(node: SyntaxNode): ReturnType<NonNullable<Language['constant']>> {
  if (!node.is('variable_declarator', 'field_definition', 'public_field_definition', 'enum_assignment'))
    return undefined;
  const [name, value] = [node.get('name') ?? node.get('property'), node.get('value')];
  if (!name || !value || name.type.endsWith('pattern') || /\b(require|import)\(/.test(value.text))
    return undefined;
  return { name: name.text, value };
}
