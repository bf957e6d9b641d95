// C and C++, both read with the grammar of C++.
import { insert, topOf, wrap, type Edit } from '../hollow/edits.ts';
import { blockComment, type Emptying, type Language } from '../hollow/language.ts';
import { isInGuardClause } from '../hollow/slips.ts';
import { cached, type SyntaxNode } from '../hollow/syntax.ts';

const WARNINGS = [
  'pragmas',
  'unknown-warning-option',
  'maybe-uninitialized',
  'uninitialized',
  'unreachable-code',
  'declaration-after-statement',
  'missing-braces',
  'misleading-indentation',
  'array-bounds',
  'stringop-overread',
  'stringop-overflow',
  'nonnull',
  'type-limits',
  'parentheses',
];
const CPP_WITH_DEFAULT =
  /^(std::)?(w?string(_view)?|size_t|u?int\d+_t|(vector|list|deque|optional|unique_ptr|shared_ptr|(unordered_)?(map|set))<.*>)$/s;
const QUALIFIERS = /\b(static|extern|inline|const|volatile|virtual|explicit|friend)\b/g;
const NUMBER = /(?<![\w:<])((unsigned|signed|short|long|int|char|float|double|bool)\b\s*)+$/;
const KEYWORDS = /^(if|else|for|while|switch|do|return)$/;

const looksLikeCpp = cached((root) =>
  root
    .walk()
    .some(
      (node) =>
        node.is('class_specifier', 'namespace_definition', 'template_declaration') ||
        (node.is('::') && node.text !== ''),
    ),
);

/** The declarators of a function, from the outside in: `*`, then `name(...)`, then `name`. */
function declaratorsOf(node: SyntaxNode): SyntaxNode[] {
  const next = node.get('declarator') ?? (node.is('reference_declarator') ? node.named[0] : undefined);
  return next ? [next, ...declaratorsOf(next)] : [];
}

// A macro that takes a block, such as TEST(a, b) or a loop, parses as a function without a type.
const isFunction = (node: SyntaxNode) =>
  node.is('function_definition') &&
  declaratorsOf(node).some((each) => each.is('function_declarator')) &&
  !KEYWORDS.test(declaratorsOf(node).at(-1)?.text ?? '') &&
  Boolean(
    node.get('type') ??
    (node.parent?.is('field_declaration_list') || node.get('declarator')?.text.includes('::')),
  ) &&
  !node.parent?.is('compound_statement');

export const cLanguage: Language = {
  files: /\.(c|h|cc|cpp|cxx|hh|hpp|hxx)$/,
  grammar: 'cpp',
  // Macros keep much good code from parsing in full.
  isParsed: (root, hasErrors) => !hasErrors || root.walk().some(isFunction),
  isFunction,
  nameOf(node) {
    if (isFunction(node)) return declaratorsOf(node).at(-1)?.text;
    return node.is('class_specifier', 'struct_specifier') && node.get('body')
      ? node.get('name')?.text
      : undefined;
  },
  empty,
  constant(node) {
    const [name, value] = [node.get('name') ?? node.get('declarator'), node.get('value')];
    if (!node.is('preproc_def', 'init_declarator') || !name || !value) return undefined;
    // A macro's value is not parsed, so only a plain one is known to need no other name.
    if (node.is('preproc_def') && !/^\(?(-?\d[\w.]*|"[^"]*")\)?\s*(\/\/.*)?$/.test(value.text.trim()))
      return undefined;
    return { name: `${name.text} ${node.parent?.get('type')?.text}`, value };
  },
  silence(root) {
    const pragmas = WARNINGS.map((name) => `#pragma GCC diagnostic ignored "-W${name}"\n`);
    return [insert(topOf(root.source), `${pragmas.join('')}#line 1\n`)];
  },
  quote: blockComment,
  mutation: {
    isTyped: true,
    removable(node) {
      if (node.is('throw_statement')) return isInGuardClause(node) ? 'a throw' : undefined;
      if (!node.is('expression_statement') || !node.child('call_expression')) return undefined;
      if (/^(exit|abort)\(/.test(node.text)) return isInGuardClause(node) ? 'a call' : undefined;
      return /^(free|fclose|fflush|va_\w+)\(/.test(node.text) ? undefined : 'a call';
    },
    remove: (statement) => wrap(statement, '{ if (0) { ', ' } }'),
    swaps: {
      fmin: 'fmax',
      fmax: 'fmin',
      floor: 'ceil',
      ceil: 'floor',
      round: 'floor',
      'std::min': 'max',
      'std::max': 'min',
    },
    ignores: (node) =>
      node.is('ERROR', 'enumerator', 'static_assert_declaration', 'template_argument_list') ||
      node.field === 'size' ||
      (node.field === 'value' && node.parent?.type === 'case_statement') ||
      (node.field === 'condition' &&
        (Boolean(node.parent?.type.startsWith('preproc')) || /^\([01]\)$/.test(node.text))),
  },
};

function empty(fn: SyntaxNode, _when: Emptying, path: string): Edit[] {
  const body = fn.get('body');
  if (!body?.is('compound_statement') || body.named.length === 0) return [];
  const head = fn.source.slice(fn.start, body.start);
  if (/noreturn|const(expr|eval)\b/i.test(head)) return [];
  const isCpp = path.endsWith('.h') ? looksLikeCpp(fn.root) : !path.endsWith('.c');
  const exit = exitOf(fn, head, isCpp);
  return exit ? [insert(body.start + 1, ` if (1) { ${exit} }`)] : [];
}

/** Read from the text, since a macro such as EXPORT before the type misleads the grammar. */
function returnType(fn: SyntaxNode, head: string): { type: string; stars: string } | undefined {
  const previous = fn.parent?.children.findLast(({ end }) => end <= fn.start);
  if (previous?.is('ERROR')) return undefined;
  const plain = head.replace(/\/\*[^]*?\*\/|\/\/.*|\[\[.*?\]\]|__attribute__\s*\(\(.*?\)\)/g, ' ');
  const [, before, stars = ''] = /^([\w\s:<>,]*?)([\s*]*)(?<![\w:])[\w:~]+\s*\((?!\s*\*)/.exec(plain) ?? [];
  if (before === undefined) return undefined;
  const written = before.replace(QUALIFIERS, '').trim();
  const type =
    NUMBER.exec(written)?.[0] ?? /((struct|union|enum)\s+)?[\w:]+(<.*>)?$/s.exec(written)?.[0] ?? '';
  // In `int CALL f()` the last word is the macro.
  const rest = written.slice(0, written.length - type.length);
  return /\b(void|char|int|long|float|double|bool|struct)\b/.test(rest)
    ? undefined
    : { type, stars: stars.replace(/\s/g, '') };
}

function exitOf(fn: SyntaxNode, head: string, isCpp: boolean): string | undefined {
  const { type, stars } = returnType(fn, head) ?? {};
  if (type === undefined || type === 'operator') return undefined;
  if (!stars) {
    const returnsValue = /\breturn\s*[^;\s]/.test(fn.text);
    if (/^void$/i.test(type) || (type === '' && !returnsValue)) return 'return;';
    if (NUMBER.test(type)) return 'return 0;';
    if (isCpp) return CPP_WITH_DEFAULT.test(type) ? 'return {};' : undefined;
    // Without a `return` of a value, the type may be another name for void.
    return type && returnsValue ? `return (${type}){0};` : undefined;
  }
  if (type === 'char' && stars === '*' && /\bconst\b/.test(head.split('(')[0] ?? '')) return 'return "";';
  if (type === 'FILE' || (isCpp && !NUMBER.test(type))) return 'return 0;';
  // Zeroed memory, since a crash would end every test. The caller may free it, and if not a leak checker finds it kept.
  const memory = '__builtin_calloc(1, 4096)';
  if (isCpp) return stars === '*' ? `return (${type} *)${memory};` : 'return 0;';
  if (/\binline\b/.test(head)) return `return ${memory};`;
  return `static void *volatile hollow[1024]; static unsigned hollows; return hollow[hollows++ % 1024] = ${memory};`;
}
