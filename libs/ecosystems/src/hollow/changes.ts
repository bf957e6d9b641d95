import { replace, type Edit } from './edits.ts';
import type { Language } from './language.ts';
import { cached, type SyntaxNode } from './syntax.ts';

/** What the job did to one piece of source. */
export interface Changes {
  /** Those whose own code is new, whatever happened to the functions inside them. */
  functions: SyntaxNode[];
  addsNames: boolean;
  /** Give changed constants their earlier values. */
  reverts: Edit[];
  isOld: (node: SyntaxNode) => boolean;
}

// A formatter adds and removes these.
const LAYOUT = new Set([',', ';', '"', "'", '\n', 'string_start', 'string_end']);

export function findChanges(language: Language, root: SyntaxNode, earlier: SyntaxNode[]): Changes {
  const { isFunction, isInlineTest = () => false, isIncidental = () => false } = language;
  const nameOf = cached(language.nameOf);
  const scopeOf = (node: SyntaxNode) =>
    [node, ...node.ancestors()].flatMap((each) => nameOf(each) ?? []).join(' ');
  const ownCode = (node: SyntaxNode) =>
    node
      .walk((inner) => inner !== node && (isFunction(inner) || isIncidental(inner)))
      .map(token)
      .join('');
  const keyOf = (node: SyntaxNode) =>
    [scopeOf(node), ...[...(language.decoratorsOf?.(node) ?? []), node].map(ownCode)].join('\n');

  const nodes = root.walk(isInlineTest);
  const earlierNodes = earlier.flatMap((each) => each.walk(isInlineTest));
  const keysByType = new Map<string, Set<string>>();
  const isOld = (node: SyntaxNode) => {
    const keys =
      keysByType.get(node.type) ?? new Set(earlierNodes.filter(({ type }) => type === node.type).map(keyOf));
    keysByType.set(node.type, keys);
    return keys.size > 0 && keys.has(keyOf(node));
  };

  const constantsIn = (tree: SyntaxNode) =>
    tree
      .walk((node) => isInlineTest(node) || isFunction(node))
      .flatMap((node) => {
        const constant = language.constant?.(node);
        return constant ? [{ key: `${scopeOf(node)} ${constant.name}`, value: constant.value }] : [];
      });
  const earlierValues = onlyValues(earlier.flatMap(constantsIn));
  const reverts = [...onlyValues(earlierValues.size > 0 ? constantsIn(root) : [])].flatMap(([key, value]) => {
    const old = earlierValues.get(key);
    if (!old || !value || [old, value].some((each) => each.walk().some(isFunction))) return [];
    // A value that uses other names may no longer compile, or may be a list of exports.
    return ownCode(old) !== ownCode(value) && namesIn(old) === namesIn(value)
      ? [replace(value, old.text)]
      : [];
  });

  const earlierNames = new Set(earlierNodes.filter(nameOf).map(scopeOf));
  return {
    functions: nodes.filter((node) => isFunction(node) && !isOld(node)),
    addsNames: nodes.some((node) => nameOf(node) && !earlierNames.has(scopeOf(node))),
    reverts,
    isOld,
  };
}

function token(node: SyntaxNode): string {
  if (LAYOUT.has(node.type)) return '';
  // In Python only its block tells where a statement belongs.
  const depth = node.parent?.is('block') ? node.ancestors().length : '';
  const isLeaf = node.children.length === 0 || /string_content|string_literal|heredoc_body/.test(node.type);
  return isLeaf ? `${node.text} ` : `${depth}`;
}

/** Null for a name that is given a value more than once. */
function onlyValues(constants: { key: string; value: SyntaxNode }[]): Map<string, SyntaxNode | null> {
  const values = new Map<string, SyntaxNode | null>();
  for (const { key, value } of constants) values.set(key, values.has(key) ? null : value);
  return values;
}

function namesIn(value: SyntaxNode): string {
  const names = value
    .walk()
    .filter((node) => node.is('identifier', 'type_identifier', 'shorthand_property_identifier'));
  return [...new Set(names.map(({ text }) => text))].sort().join();
}
