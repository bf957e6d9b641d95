// What a hollow JavaScript file does while it loads: it declares and exports, never acts, and never throws.
import { insert, wrap, type Edit } from '../hollow/edits.ts';
import type { SyntaxNode } from '../hollow/syntax.ts';
import {
  calledLiteral,
  CLASSES,
  innermost,
  isAnyFunction,
  isFunction,
  isInlineTest,
  isWrapper,
  isWrapperCall,
  TRANSPARENT,
} from './functions.ts';

/** Above zero while a declaration is being worked out, in any file. */
export const LOADING = 'globalThis.__hollowLoading';

const CLEAN_EXIT = /^(process|Deno)\.(exit|reallyExit)\(\s*0?\s*\)$/;
const EXPORT =
  /^(module\.exports|exports)\b|^(window|globalThis|global|self|root|this)(\.(?!on|location)[\w$]+|\[.*\])$|\.prototype\b/;
const DEFINING_CALL =
  /^(require|import|Object\.(assign|definePropert(y|ies)|setPrototypeOf|freeze|seal)|(\w+\.)?(inherits|_*export\w*|__createBinding)|customElements\.define|(require\(.dotenv.\)|dotenv)\.config|define[A-Z]\w+)$/;
const VISIBLE_TARGET =
  /^(window\.)?(document|location|localStorage|sessionStorage)\b|^process\.exitCode|\.(style|dataset)\b|\.(on[a-z]+|textContent|inner(HTML|Text)|outerHTML|value|className|hidden|disabled|checked|src|href)$/;
// Bundlers and compilers look for these as they are written.
const LITERAL_VALUE =
  /^(await )?(require|import)\([^()]*\)(\.[\w$]+)*$|^(Symbol|define(Props|Emits|Model|Slots)|withDefaults|\$(state|derived|props|bindable))\b|^(import\.meta|process|[A-Z][\w$]*)(\.[\w$]+)+$/;
const RISKY = [
  'call_expression',
  'new_expression',
  'member_expression',
  'subscript_expression',
  'spread_element',
];
const LOOPS = ['for_statement', 'for_in_statement', 'while_statement', 'do_statement', 'labeled_statement'];
const BRANCHES = ['if_statement', 'try_statement', 'switch_statement'];
const LISTS = ['program', 'statement_block', 'switch_case', 'switch_default'];
const CLAUSES = [...LISTS, 'else_clause', 'catch_clause', 'finally_clause', 'switch_body', 'internal_module'];

const ownNodes = (node: SyntaxNode) => node.walk(isAnyFunction);
const exitsCleanly = (node: SyntaxNode) => node.is('call_expression') && CLEAN_EXIT.test(node.text);
const targetOf = (node: SyntaxNode) =>
  node.is('assignment_expression', 'augmented_assignment_expression') ? node.get('left')?.text : undefined;

export function quietLoading(
  root: SyntaxNode,
  isOld: (node: SyntaxNode) => boolean,
  isTyped: boolean,
): Edit[] {
  const edits: Edit[] = [];
  const skipped = new Set<SyntaxNode>();
  const declarators: SyntaxNode[] = [];

  function visit(node: SyntaxNode): void {
    if (isInlineTest(node)) return;
    if (node.is(...CLAUSES)) node.named.forEach(visit);
    else if (node.is('lexical_declaration', 'variable_declaration')) declarators.push(...node.named);
    else if (node.is(...CLASSES)) guard(node, true);
    else if (node.is('return_statement')) guard(node.named[0], true);
    else if (node.is('export_statement')) {
      const declaration = node.get('declaration');
      if (declaration) visit(declaration);
      else guard(node.get('value') ?? node.child('call_expression', 'new_expression'), true);
    } else if (node.is('expression_statement')) visitExpression(node);
    else if (node.is(...BRANCHES)) {
      if (!isOld(node) && !node.walk(isFunction).some(mustRun)) return skip(node);
      const condition = node.get('condition')?.named[0];
      if (condition && !/require\.main|import\.meta|typeof /.test(condition.text))
        guard(condition, true, 'false');
      node.named.forEach(visit);
    } else if (node.is(...LOOPS)) {
      if (isOld(node) || node.walk().some(exportsName) || ownNodes(node).some(exitsCleanly)) tolerate(node);
      else skip(node);
    } else if (node.is('throw_statement') && !isOld(node)) skip(node);
  }

  function visitExpression(statement: SyntaxNode): void {
    let value = innermost(statement.named[0]);
    while (value?.is('unary_expression', 'await_expression')) value = innermost(value.named[0]);
    if (!value || value.is('string') || isWrapperCall(value)) return;
    if (value.is('internal_module')) return visit(value);
    const nodes = ownNodes(value);
    if (nodes.some(exitsCleanly)) return;
    // Node finds the names that this passes on only if it stands at the top level.
    if (statement.parent === root && /^(\w+\.)?__export(Star)?\(require\(/.test(value.text)) {
      edits.push(asDeclaration(statement));
      return;
    }
    const target = targetOf(value);
    if (
      nodes.some(defines) ||
      (value.get('function')?.text.endsWith('.forEach') && value.walk().some(exportsName))
    ) {
      guard(value, true);
      if (target && !/^(module\.exports|exports)(\.[\w$]+)?$|^[\w$]+$/.test(target)) tolerate(statement);
    } else if (!isOld(statement)) skip(statement);
    // Old code that uses what a call returns may now get nothing.
    else if (nodes.some((node) => node !== value && node.is('call_expression'))) tolerate(statement);
  }

  function skip(statement: SyntaxNode): void {
    skipped.add(statement);
    const isAlone = !statement.parent?.is(...LISTS);
    edits.push(wrap(statement, `${isAlone ? '{ ' : ''}if (false) { `, isAlone ? ' } }' : ' }'));
  }

  function tolerate(statement: SyntaxNode): void {
    if (!isCaught(statement)) edits.push(wrap(statement, 'try { ', ' } catch {}'));
  }

  /** Keeps a value from throwing. If it is needed, the functions that it calls do their work. */
  function guard(value: SyntaxNode | undefined, isNeeded: boolean, fallback = '[]'): void {
    if (!value || isAnyFunction(value) || isWrapperCall(value) || LITERAL_VALUE.test(value.text)) return;
    if (value.is(...TRANSPARENT, 'spread_element')) return guard(value.named[0], isNeeded, fallback);
    if (value.is('assignment_expression')) return guard(value.get('right'), isNeeded, fallback);
    if (value.is('pair')) return guard(value.get('value'), isNeeded);
    // Node finds the names that a CommonJS module exports by reading the object as it is written.
    if (value.is('object')) return value.named.forEach((member) => guard(member, isNeeded));
    if (value.is(...CLASSES)) return guardClass(value);
    const nodes = ownNodes(value);
    if (!nodes.some((node) => node.is(...RISKY)) || nodes.some(exitsCleanly)) return;
    const depth = isNeeded || value.text.includes('new Promise') ? 1 : 0;
    const rest = `), ${depth}${isCaught(value) ? '' : `, ${fallback}`})`;
    const waits = nodes.some((node) => node.is('await_expression'));
    edits.push(
      waits ? wrap(value, 'await __hollowAsync(async () => (', rest) : wrap(value, '__hollow(() => (', rest),
    );
  }

  function guardClass(node: SyntaxNode): void {
    const heritage = node.child('class_heritage');
    const base = heritage?.child('extends_clause')?.get('value') ?? heritage?.named[0];
    if (base?.is('call_expression')) guard(base, true, 'Object');
    // A statement that did not run may have been what made the base.
    else if (base && !isTyped && declarators.some((each) => mayLack(each, base.text))) {
      edits.push(wrap(base, `(typeof ${base.text} !== 'function' ? Object : `, ')'));
    }
    for (const member of node.get('body')?.named ?? []) {
      if (member.is('class_static_block')) member.named.forEach(visit);
      else if (member.child('static')) guard(member.get('value'), true);
    }
    const statement = node.parent?.is('export_statement') ? node.parent : node;
    if (statement.parent?.is(...LISTS) && statement.walk().some((inner) => inner.is('decorator'))) {
      edits.push(asDeclaration(statement));
    }
  }

  visit(root);
  for (const wrapper of root.walk(isInlineTest).filter(isWrapper)) {
    const body = wrapper.get('body');
    if (body && !isModuleHead(wrapper)) visit(body);
  }
  const uses = new Map<string, number>();
  for (const { type, text } of root.walk((node) => skipped.has(node))) {
    if (type === 'identifier' || type === 'shorthand_property_identifier')
      uses.set(text, (uses.get(text) ?? 0) + 1);
  }
  for (const declarator of declarators) {
    const [name, value] = [declarator.get('name'), declarator.get('value')];
    if (!name || !value) continue;
    const isPattern = !name.is('identifier');
    const isExported = declarator.parent?.parent?.is('export_statement');
    // `const app = new App()`, which nothing else uses, is there for what it does.
    guard(value, isPattern || isExported || uses.get(name.text) !== 1);
    if (isPattern && !LITERAL_VALUE.test(value.text) && !isCaught(value)) {
      edits.push(wrap(value, '(', isTyped ? ') || ([] as never)' : ') || []'));
    }
  }
  return edits;
}

/** Lets the functions that a statement calls do their work, where it cannot be moved into a function. */
function asDeclaration(statement: SyntaxNode): Edit {
  return wrap(statement, `${LOADING} = (${LOADING} || 0) + 1; `, `; ${LOADING}--;`);
}

function mayLack(declarator: SyntaxNode, name: string): boolean {
  const declared = declarator.get('name');
  const isImport = declared?.is('identifier') && LITERAL_VALUE.test(declarator.get('value')?.text ?? '');
  return !isImport && Boolean(declared?.walk().some(({ text }) => text === name));
}

function exportsName(node: SyntaxNode): boolean {
  const isOnExports =
    node.is('arguments') && /^(module\.)?exports$|\.prototype$/.test(node.named[0]?.text ?? '');
  return isOnExports || EXPORT.test(targetOf(node) ?? '');
}

function defines(node: SyntaxNode): boolean {
  if (node.is('call_expression')) {
    const isFollowed = node.parent?.is('member_expression');
    return !isFollowed && DEFINING_CALL.test(node.get('function')?.text ?? '');
  }
  const target = targetOf(node);
  return target !== undefined && (EXPORT.test(target) || !VISIBLE_TARGET.test(target));
}

function mustRun(node: SyntaxNode): boolean {
  const isDeclaration =
    node.is('return_statement', 'variable_declaration') || node.child('function_declaration');
  const isImport = node.is('call_expression') && node.parent?.is('variable_declarator');
  return Boolean(isDeclaration) || (defines(node) && !isImport) || exitsCleanly(node);
}

/** The half of a UMD module that calls the factory. */
function isModuleHead(wrapper: SyntaxNode): boolean {
  const call = wrapper.ancestors().find((node) => node.is('call_expression'));
  if (!call || calledLiteral(call) !== wrapper) return false;
  return (
    call.get('arguments')?.named.some((argument) => isAnyFunction(innermost(argument) ?? argument)) ?? false
  );
}

/** Code that handles its own errors must still get them. */
function isCaught(node: SyntaxNode): boolean {
  return node.ancestors().some((outer) => outer.field === 'body' && outer.parent?.get('handler'));
}

/** Function declarations are hoisted, so these can go at the end and move no line. */
export function loadingSupport(root: SyntaxNode, edits: Edit[], isTyped: boolean): Edit[] {
  const head = (result: string) =>
    isTyped
      ? `<T>(run: () => ${result}, depth: number, fallback?: unknown): ${result}`
      : '(run, depth, fallback)';
  const body = (run: string) =>
    `{ ${LOADING} = (${LOADING} || 0) + depth; try { return ${run}; } ` +
    `catch (error) { if (fallback === undefined) throw error; return fallback; } finally { ${LOADING} -= depth; } }`;
  const uses = (name: string) => edits.some(({ before }) => before.includes(`${name}(`));
  return [
    uses('__hollow') && `\nfunction __hollow${head('T')} ${body('run()')}\n`,
    uses('__hollowAsync') && `\nasync function __hollowAsync${head('Promise<T>')} ${body('await run()')}\n`,
  ].flatMap((text) => (text ? [insert(root.source.length, text)] : []));
}
