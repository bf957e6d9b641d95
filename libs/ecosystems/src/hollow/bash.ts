import { insert, topOf, wrap, type Edit } from './edits.ts';
import type { Language } from './language.ts';
import type { SyntaxNode } from './syntax.ts';

const ASSIGNMENTS = ['variable_assignment', 'variable_assignments', 'declaration_command'];
const GROUPS = ['program', 'if_statement', 'elif_clause', 'else_clause', 'compound_statement'];

const isFunction = (node: SyntaxNode) => node.is('function_definition');

export const bash: Language = {
  files: /\.(sh|bash)$/,
  grammar: 'bash',
  // The grammar sometimes loses its place without an error, and then takes a keyword for a command.
  isParsed: (root, hasErrors) =>
    !hasErrors &&
    !root.walk().some((node) => node.is('command_name') && /^(then|fi|do|done|esac|\})$/.test(node.text)),
  isFunction,
  nameOf: (node) => (isFunction(node) ? node.get('name')?.text : undefined),
  empty(fn) {
    const body = fn.get('body');
    return body?.is('compound_statement', 'subshell') ? [insert(body.start + 1, ' return 0;')] : [];
  },
  constant(node) {
    const [name, value] = [node.get('name'), node.get('value')];
    if (!node.is('variable_assignment') || !name || !value || /[$`]/.test(value.text)) return undefined;
    return { name: name.text, value };
  },
  quietLoading,
  silence: (root) => [insert(topOf(root.source), '# shellcheck disable=all\n')],
  quote: (text) => text.replace(/^/gm, '# '),
  mutation: {
    removable: (node) =>
      node.is('command') && node.field !== 'condition' && /^(exit|return) [1-9]/.test(node.text)
        ? 'an error return'
        : undefined,
    remove: (statement) => wrap(statement, ': '),
    ignores: (node) => node.is('file_redirect') || (node.is('test_command') && /BASH_SOURCE/.test(node.text)),
  },
};

function quietLoading(node: SyntaxNode, isOld: (node: SyntaxNode) => boolean): Edit[] {
  const statements = node.named.filter(({ field }) => field !== 'condition');
  return statements.flatMap((statement) => {
    if (isFunction(statement) || isDeclaration(statement) || isOld(statement)) return [];
    const holdsFunctions = statement.walk().some(isFunction);
    if (statement.is('elif_clause', 'else_clause') || (holdsFunctions && statement.is(...GROUPS))) {
      return quietLoading(statement, isOld);
    }
    const endsWithHeredoc = statement
      .walk()
      .some((inner) => inner.is('heredoc_end') && inner.end >= statement.end - 1);
    return [wrap(statement, 'if false; then ', endsWithHeredoc ? '\nfi' : '; fi')];
  });
}

/** A plain assignment, one that finds the script's folder, a `source`, or `exit 0`. */
function isDeclaration(statement: SyntaxNode): boolean {
  const { text } = statement;
  if (statement.is('command')) return /^(source|\.)\s|^exit( 0)?$/.test(text);
  return statement.is(...ASSIGNMENTS) && (/\bdirname\b/.test(text) || !/\$\(|`|\$\{\w+:?\?/.test(text));
}
