import { insert, wrap, type Edit } from '../hollow/edits.ts';
import { blockComment, type Emptying, type Language } from '../hollow/language.ts';
import { isInGuardClause } from '../hollow/slips.ts';
import type { SyntaxNode } from '../hollow/syntax.ts';

// Static initialisers and enum constants get working code, so that a class always loads.
const IS_LOADED =
  '!java.util.Arrays.toString(new java.lang.Throwable().getStackTrace()).contains(".<clinit>(")';

const NEUTRAL: [RegExp, string][] = [
  [/^(boolean|Boolean)$/, 'false'],
  [/^(byte|short|char|int|long|float|double|Byte|Short|Character|Integer)$/, '0'],
  [/^Long$/, '0L'],
  [/^Float$/, '0f'],
  [/^Double$/, '0d'],
  [/^(String|CharSequence)$/, '""'],
  [/^(List|ArrayList|Collection|Iterable)$/, 'new java.util.ArrayList<>()'],
  [/^(Set|HashSet)$/, 'new java.util.HashSet<>()'],
  [/^(Map|HashMap)$/, 'new java.util.HashMap<>()'],
  [/^(Queue|Deque)$/, 'new java.util.ArrayDeque<>()'],
  [/^Iterator$/, 'java.util.Collections.emptyIterator()'],
  [/^(Optional(Int|Long|Double)?|(Int|Long|Double)?Stream)$/, '$&.empty()'],
  [/^Big(Decimal|Integer)$/, '$&.ZERO'],
  [/^CompletableFuture$/, '$&.completedFuture(null)'],
];
const TYPES = ['class_declaration', 'interface_declaration', 'enum_declaration', 'record_declaration'];

const isFunction = (node: SyntaxNode) =>
  node.is('method_declaration', 'constructor_declaration', 'compact_constructor_declaration');

export const javaLanguage: Language = {
  files: /\.java$/,
  grammar: 'java',
  isFunction,
  nameOf: (node) => (isFunction(node) || node.is(...TYPES) ? node.get('name')?.text : undefined),
  empty,
  constant(node) {
    const [name, value] = [node.get('name'), node.get('value')];
    if (!node.parent?.is('field_declaration', 'constant_declaration') || !name || !value) return undefined;
    return { name: `${name.text} ${node.parent.get('type')?.text}`, value };
  },
  quote: blockComment,
  mutation: {
    isTyped: true,
    removable(node) {
      if (node.is('throw_statement')) return isInGuardClause(node) ? 'a throw' : undefined;
      return isCall(node) && !node.parent?.is('switch_rule') ? 'a call' : undefined;
    },
    remove: (statement) => wrap(statement, '{ if (false) ', ' }'),
    swaps: { 'Math.min': 'max', 'Math.max': 'min', 'Math.floor': 'ceil', 'Math.ceil': 'floor' },
    ignores: (node) =>
      node.is('switch_label') || (node.is('field_declaration') && node.text.includes('serialVersionUID')),
  },
};

const isCall = (node: SyntaxNode) =>
  node.is('expression_statement') && Boolean(node.child('method_invocation'));

function empty(fn: SyntaxNode, when: Emptying): Edit[] {
  const body = fn.get('body');
  if (!body?.named.length) return [];
  const condition = when === 'always' ? 'true' : IS_LOADED;
  if (fn.is('method_declaration'))
    return [insert(body.start + 1, ` if (${condition}) return ${neutral(fn)};`)];
  const first = body.child('explicit_constructor_invocation');
  if (first?.text.startsWith('this') || (fn.is('constructor_declaration') && !mustAssignFields(fn))) {
    return [insert(first?.end ?? body.start + 1, ` if (${condition}) return;`)];
  }
  // A constructor may not return before its final fields have values, so only its checks and calls go.
  const assigns = (statement: SyntaxNode) =>
    statement.walk().some((node) => node.is('assignment_expression'));
  return body.named
    .filter(
      (node) =>
        (isCall(node) || node.is('if_statement', 'for_statement', 'enhanced_for_statement')) &&
        !assigns(node),
    )
    .map((statement) => wrap(statement, `if (!(${condition})) { `, ' }'));
}

function mustAssignFields({ parent }: SyntaxNode): boolean {
  const isBlankFinal = (member: SyntaxNode) =>
    member.is('field_declaration') &&
    member.child('modifiers')?.child('final') &&
    member.named.some((node) => node.is('variable_declarator') && !node.get('value'));
  return Boolean(parent?.parent?.is('record_declaration') || parent?.named.some(isBlankFinal));
}

function neutral(method: SyntaxNode): string {
  const type = method.get('type');
  if (!type || type.is('void_type')) return '';
  if (method.get('dimensions')) return 'null';
  if (type.is('array_type')) {
    const isPlain = /^([a-z]+|[A-Z]\w*[a-z])(\[\])+$/.test(type.text);
    return isPlain ? `new ${type.text} {}` : 'null';
  }
  const name = (type.is('generic_type') ? type.named[0] : type)?.text ?? '';
  const owner = method.ancestors().find((node) => node.is(...TYPES));
  const returnsItself = name === owner?.get('name')?.text && /\breturn this;\s*\}$/.test(method.text);
  if (returnsItself) return 'this';
  const [names, value] = NEUTRAL.find(([each]) => each.test(name)) ?? [];
  // A project may have a List or a Queue of its own.
  const isFromJava =
    /^([a-z]+|Boolean|Byte|Short|Character|Integer|Long|Float|Double|String|CharSequence|Iterable)$/.test(
      name,
    ) ||
    new RegExp(`^import java\\.[a-z.]+\\.${name.replace(/\W/g, '')};`, 'm').test(method.source) ||
    (/^import java\.util\.\*;/m.test(method.source) &&
      !new RegExp(`(class|interface|import .*\\.) ?${name.replace(/\W/g, '')}\\b`).test(method.source));
  return names && value && isFromJava ? name.replace(names, value) : 'null';
}
