// What a hollow Python file does while it loads: it imports and defines, never acts, and never raises.
import { insert, replace, wrap, type Edit } from '../hollow/edits.ts';
import { lineStart, type SyntaxNode } from '../hollow/syntax.ts';

// The nearest module on the stack is the one that is loading. A hollow one says whether it is declaring or acting.
// Any other is taken to be declaring if it is being imported and is not a test.
const SUPPORT = `def _hollow():
    import os, sys
    frame = sys._getframe()
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    if not frame or frame.f_locals is not frame.f_globals:
        return True
    is_imported = frame.f_back and "importlib" in frame.f_back.f_code.co_filename
    is_library = is_imported and "test" not in os.path.basename(frame.f_code.co_filename)
    return not frame.f_globals.get("_hollow_loading", is_library)
def _hollow_test(condition):
    try:
        return condition()
    except Exception:
        return False
_hollow_loading = True
`;

const CLEAN_EXIT = /^((sys\.|os\._)?exit|quit|raise SystemExit)\(\s*(0|None)?\s*\)$|^raise SystemExit$/;
const DEFINING_CALL =
  /^(sys\.(path|modules)\b|__all__\.|os\.environ\.|warnings\.|globals\(\)|(setattr|load_dotenv|django\.setup|matplotlib\.use|site\.addsitedir|[\w.]+\.(model_rebuild|update_forward_refs))\()/;
const DEFINITIONS = ['function_definition', 'class_definition', 'decorated_definition'];
const CLAUSES = [
  'module',
  'block',
  'elif_clause',
  'else_clause',
  'except_clause',
  'finally_clause',
  'case_clause',
];
const BRANCHES = ['if_statement', 'try_statement', 'with_statement', 'match_statement'];
const LOOPS = ['for_statement', 'while_statement'];

const ownNodes = (node: SyntaxNode) => node.walk((inner) => inner.is('function_definition', 'lambda'));
const exitsCleanly = (node: SyntaxNode) => node.is('call', 'raise_statement') && CLEAN_EXIT.test(node.text);
const isAssignment = (node: SyntaxNode) => node.is('assignment', 'augmented_assignment');
const isMainBlock = (node: SyntaxNode) =>
  node.is('if_statement') && /^\(?__name__\s*==\s*.__main__.\)?$/.test(node.get('condition')?.text ?? '');
const definesNames = (node: SyntaxNode) =>
  node.type.startsWith('import_') ||
  node.children.some((child) => child.is(...DEFINITIONS)) ||
  (node.is('call') && DEFINING_CALL.test(node.text)) ||
  (node.text === '__name__' && Boolean(node.parent?.is('argument_list')));

export const isDocstring = (node: SyntaxNode) =>
  node.is('expression_statement') && Boolean(node.named[0]?.is('string', 'concatenated_string'));

export function quietLoading(root: SyntaxNode, isOld: (node: SyntaxNode) => boolean): Edit[] {
  function visit(node: SyntaxNode): Edit[] {
    if (node.is(...CLAUSES)) return node.named.flatMap(visit);
    if (
      !node.is(
        ...BRANCHES,
        ...LOOPS,
        'expression_statement',
        'raise_statement',
        'assert_statement',
        'delete_statement',
      )
    ) {
      return [];
    }
    const nodes = ownNodes(node);
    const exits = nodes.some(exitsCleanly);
    if (isMainBlock(node)) return isOld(node) ? act(node) : node.get('alternative') ? [] : skip(node);
    if (node.is(...BRANCHES)) {
      const mustRun = exits || nodes.some((inner) => definesNames(inner) || isAssignment(inner));
      if (!mustRun && !isOld(node)) return skip(node);
      return [...guardCondition(node.get('condition')), ...node.named.flatMap(visit)];
    }
    if (node.is(...LOOPS)) return isOld(node) || nodes.some(definesNames) ? [] : skip(node);
    if (exits || isDocstring(node)) return [];
    const [value] = node.named;
    if (value && isAssignment(value)) return tolerate(node, value);
    if (nodes.some(definesNames) || node.is('delete_statement')) return tolerate(node);
    return isOld(node) ? act(node) : skip(node);
  }
  return visit(root);
}

function hasOwnLines(statement: SyntaxNode): boolean {
  const next = statement.parent?.children.find(({ start }) => start >= statement.end);
  return statement.lead.trim() === '' && !next?.is(';');
}

const indentOf = (statement: SyntaxNode) => statement.lead.replace('\uFEFF', '');

function skip(statement: SyntaxNode): Edit[] {
  if (hasOwnLines(statement) && !statement.is(...BRANCHES, ...LOOPS)) return [wrap(statement, 'if False: ')];
  const lineEnds = statement.text.replace(/[^\n]/g, '');
  return [replace(statement, lineEnds ? `(${lineEnds})` : 'pass')];
}

/** An old statement that does something, such as `main()`, gets the empty functions. */
function act(statement: SyntaxNode): Edit[] {
  if (!hasOwnLines(statement) || !ownNodes(statement).some((node) => node.is('call'))) return [];
  const newLine = `\n${indentOf(statement)}`;
  const usesResult =
    statement.is('expression_statement') && /\)[.[]/.test(statement.text) && !isCaught(statement);
  const [opening, closing] = usesResult ? ['try: ', `${newLine}except Exception: pass`] : ['', ''];
  return [
    wrap(
      statement,
      `_hollow_loading = False${newLine}${opening}`,
      `${closing}${newLine}_hollow_loading = True`,
    ),
  ];
}

/** A statement that did not run may have been what made this one work. */
function tolerate(statement: SyntaxNode, assignment?: SyntaxNode): Edit[] {
  const isRisky =
    statement.is('delete_statement') ||
    ownNodes(assignment?.get('right') ?? statement).some((node) => node.is('identifier')) ||
    !assignment?.get('left')?.is('identifier');
  const isOnlyAnnotation = assignment && !assignment.get('right');
  if (!isRisky || isOnlyAnnotation || !hasOwnLines(statement) || isCaught(statement)) return [];
  const names = (assignment?.get('left')?.walk((node) => node.is('attribute', 'subscript')) ?? [])
    .filter((node) => node.is('identifier'))
    .map(({ text }) => `globals().setdefault("${text}")`);
  const handler = `\n${indentOf(statement)}except (Exception, SystemExit): ${names.join('; ') || 'pass'}`;
  return [wrap(statement, 'try: ', handler)];
}

function guardCondition(condition: SyntaxNode | undefined): Edit[] {
  if (!condition || isCaught(condition) || /:=|\b(locals|dir|vars)\(\)|TYPE_CHECKING/.test(condition.text))
    return [];
  return [wrap(condition, ' _hollow_test(lambda: (', '))')];
}

/** Code that handles its own errors must still get them. */
function isCaught(node: SyntaxNode): boolean {
  return node.ancestors().some((outer) => outer.field === 'body' && outer.parent?.child('except_clause'));
}

export const loadingSupport = (root: SyntaxNode) => beforeCode(root, SUPPORT);

/** Puts whole lines at the first place where a module allows code. */
export function beforeCode(root: SyntaxNode, lines: string): Edit[] {
  const first = root.named.find(
    (node, index) => !(index === 0 && isDocstring(node)) && !node.is('future_import_statement'),
  );
  if (!first) return [];
  const sharesLine = first.start > lineStart(root.source, first.start) + 1;
  return [insert(first.start, `${sharesLine ? '\n' : ''}${lines}`)];
}
