// What counts as a function in JavaScript and TypeScript, and what it is called.
import { cached, type SyntaxNode } from '../hollow/syntax.ts';

const EXPRESSIONS = ['function_expression', 'arrow_function'];
const FUNCTIONS = [
  ...EXPRESSIONS,
  'function_declaration',
  'generator_function',
  'generator_function_declaration',
  'method_definition',
];
export const CLASSES = ['class', 'class_declaration', 'abstract_class_declaration'];
export const TRANSPARENT = [
  'parenthesized_expression',
  'as_expression',
  'satisfies_expression',
  'non_null_expression',
];

export const isAnyFunction = (node: SyntaxNode) => node.isNamed && FUNCTIONS.includes(node.type);

export const isFunction = (node: SyntaxNode) =>
  isAnyFunction(node) && !isWrapper(node) && !isExportGetter(node);

export const isInlineTest = (node: SyntaxNode) =>
  node.is('if_statement') && /^\(\s*import\.meta\.vitest\b/.test(node.get('condition')?.text ?? '');

/** An IIFE, or the factory of a UMD or AMD module. Its body is top-level code in all but name. */
export const isWrapper = cached((node): boolean => {
  if (!node.is(...EXPRESSIONS)) return false;
  const user = outermost(node).parent;
  const call = user?.is('arguments') ? user.parent : user?.is('member_expression') ? user.parent : user;
  if (!call || !isWrapperCall(call)) return false;
  return !node.ancestors().some((outer) => outer.is('class_body') || isFunction(outer));
});

/** Compilers turn `export` into getters that only hand a name on. */
function isExportGetter(node: SyntaxNode): boolean {
  const list = (node.parent?.is('pair') ? node.parent : node).parent?.parent;
  if (!list?.is('arguments', 'assignment_expression') || node.get('parameters')?.text !== '()') return false;
  const handsOn = /^(\{\s*return )?[\w$.[\]]+;?\s*\}?$/.test(node.get('body')?.text ?? '');
  return (
    handsOn &&
    /^(Object\.defineProperty\((module\.)?exports|_+export\(|desc = )/.test(
      (list.is('arguments') ? list.parent : list)?.text ?? '',
    )
  );
}

export function isWrapperCall(node: SyntaxNode): boolean {
  return (
    node.is('call_expression') && (node.get('function')?.text === 'define' || Boolean(calledLiteral(node)))
  );
}

/** The function that a call writes out on the spot. */
export function calledLiteral(call: SyntaxNode): SyntaxNode | undefined {
  let callee = innermost(call.get('function'));
  if (/^(call|apply)$/.test(callee?.get('property')?.text ?? '')) callee = innermost(callee?.get('object'));
  return callee?.is(...EXPRESSIONS) ? callee : undefined;
}

export function innermost(node: SyntaxNode | undefined): SyntaxNode | undefined {
  return node?.is(...TRANSPARENT) ? innermost(node.named[0]) : node;
}

function outermost(node: SyntaxNode): SyntaxNode {
  return node.parent?.is(...TRANSPARENT) ? outermost(node.parent) : node;
}

export function nameOf(node: SyntaxNode): string | undefined {
  if (!isFunction(node) && !(node.isNamed && node.is(...CLASSES))) return undefined;
  const { parent, field } = outermost(node);
  const isValue = field === 'value' || field === 'right';
  const given = isValue
    ? ['name', 'key', 'property', 'left'].map((each) => parent?.get(each)).find(Boolean)
    : undefined;
  const name = (node.get('name') ?? given)?.text.replace(/^['"]|['"]$/g, '');
  return name ?? (parent?.is('export_statement') ? 'default' : undefined);
}

const functionNames = cached((root) => new Set(root.walk().map(nameOf)));

/** A factory that only gains a function, and hands it out, is not itself changed. */
export function isIncidental(node: SyntaxNode): boolean {
  if (node.is('shorthand_property_identifier')) return functionNames(node.root).has(node.text);
  const definitions = node.is('lexical_declaration', 'variable_declaration')
    ? node.named
    : node.is('pair')
      ? [node]
      : [];
  return (
    definitions.length > 0 &&
    definitions.every((definition) => {
      const value = definition.get('value');
      return (
        value &&
        (isFunction(value) ||
          (node.is('pair') && value.is('identifier') && functionNames(node.root).has(value.text)))
      );
    })
  );
}
