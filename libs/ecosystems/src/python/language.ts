import { insert, replace, wrap, type Edit } from '../hollow/edits.ts';
import type { Emptying, Language } from '../hollow/language.ts';
import type { SyntaxNode } from '../hollow/syntax.ts';
import { blur } from './blur.ts';
import { isDocstring, loadingSupport, quietLoading } from './loading.ts';

/** Python refuses None from these. */
const SPECIAL_RESULTS: [RegExp, string][] = [
  [/^__(str|repr|format|fspath)__$/, 'return ""'],
  [/^__(len|length_hint|hash|int|index|sizeof)__$/, 'return 0'],
  [/^__(bool|contains)__$/, 'return False'],
  [/^__float__$/, 'return 0.0'],
  [/^__complex__$/, 'return 0j'],
  [/^__bytes__$/, 'return b""'],
  [/^__(iter|reversed|await)__$/, 'return iter(())'],
  [/^__dir__$/, 'return []'],
  [/^__next__$/, 'raise StopIteration'],
  [/^__anext__$/, 'raise StopAsyncIteration'],
];
/** Without these there are no objects or attributes to test. */
const MACHINERY =
  /^(__(new|prepare|init_subclass|class_getitem|set_name|getattr|getattribute|aiter|reduce|reduce_ex|getnewargs)__|_missing_)$/;

const isFunction = (node: SyntaxNode) => node.isNamed && node.is('function_definition', 'lambda');
const decoratorsOf = (node: SyntaxNode) =>
  isFunction(node) ? (node.parent?.named.filter((sibling) => sibling.is('decorator')) ?? []) : [];

export const pythonLanguage: Language = {
  files: /\.py$/,
  grammar: 'python',
  isFunction,
  decoratorsOf,
  nameOf(node) {
    if (node.is('function_definition', 'class_definition')) return node.get('name')?.text;
    return isFunction(node) && node.parent?.is('assignment') ? node.parent.get('left')?.text : undefined;
  },
  isIncidental: (node) => isDocstring(node) || node.is('decorated_definition'),
  empty,
  blur,
  constant(node) {
    const [name, value] = [node.get('left'), node.get('right')];
    const isConstant =
      node.is('assignment') && name?.is('identifier') && !/^__(all|slots)__$/.test(name.text);
    return isConstant && name && value ? { name: name.text, value } : undefined;
  },
  quietLoading,
  support: loadingSupport,
  silence: (root) => [
    insert(
      root.source.length,
      '\n# flake8: noqa\n# ruff: noqa\n# pylint: skip-file\n# mypy: ignore-errors\n',
    ),
  ],
  quote: (text) => `r'''\n${text.replaceAll("'''", "'' '")}\n'''`,
  mutation: {
    removable(node) {
      if (node.is('raise_statement')) return 'a throw';
      const value = node.is('expression_statement') ? node.named[0] : undefined;
      return (value?.is('await') ? value.named[0] : value)?.is('call') ? 'a call' : undefined;
    },
    remove: (statement) => replace(statement, 'pass'),
    swaps: {
      min: 'max',
      max: 'min',
      any: 'all',
      all: 'any',
      round: 'int',
      'math.floor': 'ceil',
      'math.ceil': 'floor',
    },
  },
};

function empty(fn: SyntaxNode, when: Emptying): Edit[] {
  const condition = when === 'always' ? 'True' : '_hollow()';
  const body = fn.get('body');
  if (!body) return [];
  if (fn.is('lambda')) return [wrap(body, `None if ${condition} else (`, ')')];
  const name = fn.get('name')?.text ?? '';
  const statements = body.named;
  const superCall =
    name === '__init__' ? statements.findIndex(({ text }) => /^[\w.(), ]+\.__init__\(/.test(text)) : -1;
  const first = statements.slice(superCall + 1).find((node) => !isDocstring(node));
  const isStub = first === statements.at(-1) && /^(pass|\.\.\.)$/.test(first?.text ?? '');
  if (!first || isStub || MACHINERY.test(name)) return [];

  const exit = `if ${condition}: ${exitOf(fn, name, body)}`;
  const [opening = first] = statements;
  if (opening.lead.trim() === '') {
    return [
      insert(first.start, `${first.lead.trim() === '' ? '' : `\n${opening.lead}`}${exit}\n${opening.lead}`),
    ];
  }
  const newLine = `\n${fn.lead.replace('\uFEFF', '')}    `;
  return [
    ...(opening === first ? [] : [insert(opening.start, newLine)]),
    insert(first.start, newLine + exit + newLine),
  ];
}

function exitOf(fn: SyntaxNode, name: string, body: SyntaxNode): string {
  if (body.walk(isFunction).some((node) => node.is('yield'))) {
    const mustYield = decoratorsOf(fn).some(({ text }) => /contextmanager|fixture/.test(text));
    return mustYield ? 'yield; return' : 'return';
  }
  if (/^__a?enter__$/.test(name))
    return `return ${fn.get('parameters')?.child('identifier')?.text ?? 'None'}`;
  return SPECIAL_RESULTS.find(([names]) => names.test(name))?.[1] ?? 'return None';
}
