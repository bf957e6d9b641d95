import type { Parser, Tree } from '@vscode/tree-sitter-wasm';

/** A plain copy of a tree-sitter node, which needs no freeing. Offsets are those of JavaScript's strings. */
export class SyntaxNode {
  /** With the punctuation, without the comments. */
  readonly children: SyntaxNode[] = [];

  constructor(
    readonly source: string,
    readonly parent: SyntaxNode | null,
    readonly type: string,
    readonly field: string | null,
    readonly isNamed: boolean,
    readonly start: number,
    readonly end: number,
  ) {}

  get text(): string {
    return this.source.slice(this.start, this.end);
  }

  get named(): SyntaxNode[] {
    return this.children.filter((child) => child.isNamed);
  }

  get root(): SyntaxNode {
    return this.ancestors().at(-1) ?? this;
  }

  /** What stands before it on its line. */
  get lead(): string {
    return this.source.slice(lineStart(this.source, this.start), this.start);
  }

  is(...types: string[]): boolean {
    return types.includes(this.type);
  }

  get(field: string): SyntaxNode | undefined {
    return this.children.find((child) => child.field === field);
  }

  child(...types: string[]): SyntaxNode | undefined {
    return this.children.find((child) => child.is(...types));
  }

  /** The nearest first. */
  ancestors(): SyntaxNode[] {
    const found = [];
    for (let node = this.parent; node; node = node.parent) found.push(node);
    return found;
  }

  /** Itself and all that it holds, in source order, without the nodes that `omits` picks and what they hold. */
  walk(omits?: (node: SyntaxNode) => boolean): SyntaxNode[] {
    const found = [];
    const waiting: SyntaxNode[] = [this];
    for (let node = waiting.pop(); node; node = waiting.pop()) {
      if (omits?.(node)) continue;
      found.push(node);
      for (const child of node.children.toReversed()) waiting.push(child);
    }
    return found;
  }
}

export function lineStart(text: string, offset: number): number {
  return offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1;
}

/** Works a value out once for each node. */
export function cached<T>(compute: (node: SyntaxNode) => T): (node: SyntaxNode) => T {
  const values = new WeakMap<SyntaxNode, { value: T }>();
  return (node) => {
    const entry = values.get(node) ?? { value: compute(node) };
    values.set(node, entry);
    return entry.value;
  };
}

const PARSE_TIMEOUT_MS = 10_000;
const parsers = new Map<string, Promise<Parser>>();
let runtime: ReturnType<typeof loadRuntime> | undefined;

async function loadRuntime() {
  const { default: treeSitter } = await import('@vscode/tree-sitter-wasm');
  await treeSitter.Parser.init();
  return treeSitter;
}

async function loadParser(grammar: string): Promise<Parser> {
  const treeSitter = await (runtime ??= loadRuntime());
  const { createRequire } = await import('node:module');
  const file = createRequire(import.meta.url).resolve(
    `@vscode/tree-sitter-wasm/wasm/tree-sitter-${grammar}.wasm`,
  );
  return new treeSitter.Parser().setLanguage(await treeSitter.Language.load(file));
}

export async function parse(
  grammar: string,
  text: string,
): Promise<{ root: SyntaxNode; hasErrors: boolean } | null> {
  const loading = parsers.get(grammar) ?? loadParser(grammar);
  parsers.set(grammar, loading);
  const parser = await loading;
  const deadline = Date.now() + PARSE_TIMEOUT_MS;
  parser.reset();
  const tree = parser.parse(text, null, { progressCallback: () => Date.now() > deadline });
  if (!tree) return null;
  try {
    return { root: copy(tree, text), hasErrors: tree.rootNode.hasError };
  } finally {
    tree.delete();
  }
}

function copy(tree: Tree, text: string): SyntaxNode {
  const cursor = tree.walk();
  const read = (parent: SyntaxNode | null) => {
    const { nodeType, currentFieldName, nodeIsNamed, startIndex, endIndex } = cursor;
    const node = new SyntaxNode(text, parent, nodeType, currentFieldName, nodeIsNamed, startIndex, endIndex);
    if (!/comment$|^line_continuation$/.test(nodeType)) parent?.children.push(node);
    return node;
  };
  const root = read(null);
  for (let node = root; ;) {
    if (cursor.gotoFirstChild()) {
      node = read(node);
      continue;
    }
    while (!cursor.gotoNextSibling()) {
      if (!node.parent || !cursor.gotoParent()) {
        cursor.delete();
        return root;
      }
      node = node.parent;
    }
    node = read(node.parent);
  }
}
