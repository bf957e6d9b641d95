import type { Edit, Range } from './edits.ts';
import type { SyntaxNode } from './syntax.ts';

/**
 * In a hollow file, a function still does its work when a declaration calls it while a file loads. So a factory
 * makes its exports and a decorator its function, and what they made is empty by the time a test calls it.
 * A mutant's function is always empty.
 */
export type Emptying = 'afterLoading' | 'always';

/** What a test gets in place of a function's result: another value of the same type, or none. */
export type Blurring = 'otherValue' | 'noValue';

/** For a language whose empty functions return no value of the right type. */
export interface Blur {
  /** The expression that this node, which is in a function, returns. */
  returned: (node: SyntaxNode) => SyntaxNode | undefined;
  /** Defines `hollow_blur(value)`, which leaves a value alone unless the function's caller is in one of `callers`. */
  support: (root: SyntaxNode, how: Blurring, callers: string[]) => Edit[];
}

/** How to read and empty the source of one language. */
export interface Language {
  files: RegExp;
  /** Its name in @vscode/tree-sitter-wasm. */
  grammar: string;
  /** Whether the tree can be trusted, where that is not simply so for one without errors. */
  isParsed?: (root: SyntaxNode, hasErrors: boolean) => boolean;
  isFunction: (node: SyntaxNode) => boolean;
  /** Of a function, class or the like, with its owner and a dot before it if no enclosing node names that. */
  nameOf: (node: SyntaxNode) => string | undefined;
  /** The early return. Nothing, if no neutral value can be written. */
  empty: (fn: SyntaxNode, when: Emptying, path: string) => Edit[];
  /** If this node, which is outside every function, gives a name a value. */
  constant?: (node: SyntaxNode) => { name: string; value: SyntaxNode } | undefined;
  /** Whether a change here leaves the enclosing function's own behaviour as it was. */
  isIncidental?: (node: SyntaxNode) => boolean;
  /** What belongs to a function though it stands outside its node. */
  decoratorsOf?: (fn: SyntaxNode) => SyntaxNode[];
  isInlineTest?: (node: SyntaxNode) => boolean;
  /** Stops the job's top-level statements from acting, and keeps the declarations from throwing. */
  quietLoading?: (root: SyntaxNode, isOld: (node: SyntaxNode) => boolean) => Edit[];
  /** Defines what the edits of a hollow file call. */
  support?: (root: SyntaxNode, edits: Edit[], path: string) => Edit[];
  /** Switches linters and warnings off. */
  silence?: (root: SyntaxNode) => Edit[];
  /** Any text, in a form that does nothing at the end of a file. */
  quote: (text: string) => string;
  mutation: Mutation;
  blur?: Blur;
  guardTests?: (root: SyntaxNode) => Edit[];
  withEarlierTests?: (root: SyntaxNode, earlier: SyntaxNode) => Edit[];
}

/** What line mutants need beyond the node types that grammars share. */
export interface Mutation {
  /** If the statement is a call or a throw, and the code compiles without it. */
  removable: (node: SyntaxNode) => 'a call' | 'a throw' | 'an error return' | undefined;
  remove: (statement: SyntaxNode) => Edit;
  /** Names of library functions, and what a slip would put in their place. */
  swaps?: Record<string, string>;
  /** Whether a mutant in here would be irrelevant or would not compile. */
  ignores?: (node: SyntaxNode) => boolean;
  /** Whether its compiler refuses to subtract strings, or to ask whether an unsigned number is below zero. */
  isTyped?: boolean;
}

/** A kind of file that holds code among other text. */
export interface Container {
  files: RegExp;
  scripts: (text: string) => (Range & { language: Language })[];
  /** Bodies of functions that stand alone, such as attributes. */
  handlers: (text: string) => Handler[];
  quote: (text: string) => string;
}

export interface Handler extends Range {
  name: string;
  /** Equal for a handler that did not change. */
  key: string;
  empty: Edit;
}

export const blockComment = (text: string) => `/*\n${text.replace(/\*(?=\/)|\/(?=\*)/g, '$& ')}\n*/`;
