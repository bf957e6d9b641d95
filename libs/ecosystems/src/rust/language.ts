import { insert, replace, wrap, type Edit, type Range } from '../hollow/edits.ts';
import { blockComment, type Language } from '../hollow/language.ts';
import { isInGuardClause } from '../hollow/slips.ts';
import type { SyntaxNode } from '../hollow/syntax.ts';
import { attributesOf, neutralValue } from './neutral-value.ts';

const TEST_ATTRIBUTE = /^#\[\s*(cfg\(\s*(all\(\s*)?test\b|(\w+::)*(test|rstest|test_case|bench)\b)/;

const isFunction = (node: SyntaxNode) => node.is('function_item');
const isInlineTest = (node: SyntaxNode) =>
  /_item$|^use_declaration$|^macro_/.test(node.type) &&
  !node.is('attribute_item') &&
  attributesOf(node).some(({ text }) => TEST_ATTRIBUTE.test(text));

export const rustLanguage: Language = {
  files: /\.rs$/,
  grammar: 'rust',
  isFunction,
  isInlineTest,
  nameOf,
  empty,
  constant(node) {
    const [name, type, value] = [node.get('name'), node.get('type'), node.get('value')];
    if (!node.is('const_item', 'static_item') || !name || !value) return undefined;
    return { name: `${name.text} ${type?.text}`, value };
  },
  quote: blockComment,
  withEarlierTests,
  mutation: {
    isTyped: true,
    removable(node) {
      if (!node.is('expression_statement') || !node.child(';')) return undefined;
      if (/^(return Err\(|(panic|bail)!)/.test(node.text)) {
        return isInGuardClause(node)
          ? node.text.startsWith('panic')
            ? 'a throw'
            : 'an error return'
          : undefined;
      }
      const isCall =
        node.child('call_expression', 'try_expression') || /^(assert|ensure|print|write)\w*!/.test(node.text);
      return isCall && !/\bexit\(|^drop\(/.test(node.text) ? 'a call' : undefined;
    },
    remove: (statement) => wrap(statement, 'if false { ', ' }'),
    swaps: {
      '.min': 'max',
      '.max': 'min',
      '.floor': 'ceil',
      '.ceil': 'floor',
      '.round': 'floor',
      '.any': 'all',
      '.all': 'any',
    },
    ignores: (node) =>
      node.is('token_tree', 'macro_definition', 'enum_variant') ||
      node.field === 'pattern' ||
      node.field === 'length' ||
      (node.field === 'field' && node.is('integer_literal')),
  },
};

function nameOf(node: SyntaxNode): string | undefined {
  if (node.is('impl_item')) return `${node.get('trait')?.text ?? ''} for ${node.get('type')?.text}`;
  const isNamed = node.is('function_item', 'struct_item', 'enum_item', 'trait_item', 'mod_item');
  return isNamed ? node.get('name')?.text : undefined;
}

function empty(fn: SyntaxNode): Edit[] {
  const body = fn.get('body');
  // The compiler itself may call a const function, and check the result.
  if (!body?.named.length || fn.child('function_modifiers')?.child('const')) return [];
  const type = fn.get('return_type');
  const value = type ? (returnsItself(fn, type) ? 'self' : neutralValue(type)) : '';
  if (value === undefined) return [];
  const start = body.named.findLast((node) => node.is('inner_attribute_item'))?.end ?? body.start + 1;
  return [insert(start, ` if true { return ${value}; }`)];
}

/** As a builder's methods do. */
function returnsItself(fn: SyntaxNode, type: SyntaxNode): boolean {
  const receiver = fn.get('parameters')?.child('self_parameter')?.text;
  return type.text === 'Self'
    ? /^(mut )?self$/.test(receiver ?? '')
    : type.text === '&mut Self' && receiver === '&mut self';
}

interface InlineTest extends Range {
  key: string;
  scope: string;
  text: string;
}

const scopeOf = (node: SyntaxNode) =>
  node
    .ancestors()
    .flatMap((outer) => nameOf(outer) ?? [])
    .join('/');

function inlineTests(root: SyntaxNode): InlineTest[] {
  return root
    .walk((node) => node.parent !== null && isInlineTest(node.parent))
    .filter(isInlineTest)
    .map((node) => {
      const start = attributesOf(node)[0]?.start ?? node.start;
      const scope = scopeOf(node);
      const key = `${scope} ${node.type} ${nameOf(node) ?? node.get('name')?.text ?? node.text}`;
      return { start, end: node.end, key, scope, text: root.source.slice(start, node.end) };
    });
}

function withEarlierTests(root: SyntaxNode, earlier: SyntaxNode): Edit[] {
  const [now, before] = [inlineTests(root), inlineTests(earlier)];
  if (before.length === 0) return [];
  const edits = now.flatMap((test) => {
    const index = before.findIndex(({ key }) => key === test.key);
    const [old] = index < 0 ? [] : before.splice(index, 1);
    return old?.text === test.text ? [] : [replace(test, old?.text ?? '')];
  });
  const lists = root.walk(isInlineTest).filter((node) => node.is('declaration_list'));
  const restored = before.map(({ scope, text }) => {
    const list = lists.find((each) => scopeOf(each) === scope);
    return insert(list ? list.end - 1 : root.source.length, `\n${text}\n`);
  });
  return [...edits, ...restored];
}
