import { createHash } from 'node:crypto';
import { insert, wrap, type Edit } from '../hollow/edits.ts';
import { blockComment, type Emptying, type Language } from '../hollow/language.ts';
import { isInGuardClause } from '../hollow/slips.ts';
import type { SyntaxNode } from '../hollow/syntax.ts';

const isFunction = (node: SyntaxNode) =>
  node.is('function_declaration', 'method_declaration', 'func_literal');

export const goLanguage: Language = {
  files: /\.go$/,
  grammar: 'go',
  isFunction,
  nameOf(node) {
    if (!isFunction(node) && !node.is('type_spec')) return undefined;
    const receiver = node
      .get('receiver')
      ?.walk()
      .find((inner) => inner.is('type_identifier'));
    return receiver ? `${receiver.text}.${node.get('name')?.text}` : node.get('name')?.text;
  },
  empty,
  constant(node) {
    const [name, value] = [node.get('name'), node.get('value')];
    if (!node.is('const_spec', 'var_spec') || !name || value?.named.length !== 1) return undefined;
    // An earlier value of another type would not compile.
    return { name: `${name.text} ${node.get('type')?.text ?? value.named[0]?.type}`, value };
  },
  support(root, edits, path) {
    const clause = root.child('package_clause');
    const name = loadingTest(path);
    if (!clause || !edits.some(({ before }) => before.includes(name))) return [];
    const helper = `
func ${name}() bool {
	var callers [256]uintptr
	frames := hollowruntime.CallersFrames(callers[:hollowruntime.Callers(0, callers[:])])
	for {
		frame, more := frames.Next()
		if frame.Function == "runtime.doInit" || !more {
			return frame.Function == "runtime.doInit"
		}
	}
}
`;
    return [insert(clause.end, '; import hollowruntime "runtime"'), insert(root.source.length, helper)];
  },
  quote: blockComment,
  guardTests,
  mutation: {
    isTyped: true,
    removable(node) {
      if (node.is('return_statement')) {
        const isError = /(\berr|\bErr\w+|(errors\.New|fmt\.Errorf)\(.*\))$/s.test(node.text);
        return isError && isInGuardClause(node) ? 'an error return' : undefined;
      }
      if (!node.is('expression_statement') || node.field || !node.child('call_expression')) return undefined;
      if (!node.text.startsWith('panic(')) return 'a call';
      return isInGuardClause(node) ? 'a throw' : undefined;
    },
    remove: (statement) => wrap(statement, 'if false { ', ' }'),
    swaps: {
      min: 'max',
      max: 'min',
      'math.Min': 'Max',
      'math.Max': 'Min',
      'math.Floor': 'Ceil',
      'math.Ceil': 'Floor',
      'math.Round': 'Floor',
    },
    ignores: (node) =>
      (node.field === 'value' && node.parent?.type === 'expression_case') ||
      (node.is('binary_expression') && /^err [!=]= nil$/.test(node.text)) ||
      (node.is('const_spec') && /\biota\b/.test(node.text)),
  },
};

/** The files of a package share their names, so each needs its own. */
function loadingTest(path: string): string {
  return `hollowLoading${createHash('sha256').update(path).digest('hex').slice(0, 8)}`;
}

function empty(fn: SyntaxNode, when: Emptying, path: string): Edit[] {
  const body = fn.get('body');
  if (!body?.named.length) return [];
  const isInit = fn.is('function_declaration') && fn.get('name')?.text === 'init';
  if (isInit && /\b(os|syscall)\.Exit\(0\)/.test(body.text)) return [];

  const result = fn.get('result');
  const declarations = result?.is('parameter_list') ? result.named : [];
  const types = declarations.flatMap((each) => {
    const count = Math.max(1, each.children.filter(({ field }) => field === 'name').length);
    return Array.from({ length: count }, () => each.get('type') ?? each);
  });
  if (result && !result.is('parameter_list')) types.push(result);
  let values = types.map(neutral).join(', ');

  // A parameter may hide a name that the values need, as `url` does in `*url.URL`. Named results need no values.
  const naming: Edit[] = [];
  const parameters = [fn, ...fn.ancestors()]
    .flatMap((outer) => [outer.get('receiver'), outer.get('parameters'), outer.get('result')])
    .flatMap(
      (list) => list?.named.flatMap(({ children }) => children.filter(({ field }) => field === 'name')) ?? [],
    );
  const words = new Set(values.split(/\W+/));
  if (result && parameters.some(({ text }) => words.has(text))) {
    values = '';
    if (!result.is('parameter_list')) naming.push(wrap(result, '(_ ', ')'));
    else if (!declarations[0]?.get('name')) naming.push(...declarations.map((each) => wrap(each, '_ ')));
  }
  // While the package loads, a function may panic for want of what an emptied init would have made.
  const guard =
    when === 'always' || isInit
      ? ` if true { return ${values} };`
      : ` if !${loadingTest(path)}() { return ${values} }; defer func() { _ = recover() }();`;
  return [...naming, insert(body.start + 1, guard)];
}

function neutral(type: SyntaxNode): string {
  const { text } = type;
  if (type.is('pointer_type')) return `new(${text.slice(1)})`;
  if (type.is('map_type', 'slice_type')) return `${text}{}`;
  // Reading from a nil channel would wait for ever, and calling a nil function would panic.
  if (type.is('channel_type') && !/^chan\s*<-/.test(text)) {
    return `func() ${text} { hollow := make(chan ${type.get('value')?.text}); close(hollow); return hollow }()`;
  }
  if (type.is('function_type') && !type.get('result')) return `${text} {}`;
  return `*new(${text})`;
}

function guardTests(root: SyntaxNode): Edit[] {
  return root.walk().flatMap((fn) => {
    const [parameter, ...others] = (isFunction(fn) && fn.get('parameters')?.named) || [];
    const body = fn.get('body');
    if (!parameter || !body || others.length > 0 || fn.get('result')) return [];
    if (!/^\*(\w+\.)?T$/.test(parameter.get('type')?.text ?? '') || !root.source.includes('"testing"'))
      return [];
    // A helper must pass its panic on, or its test would go on without what it was to set up.
    if (
      fn.is('function_declaration') &&
      !fn.get('name')?.text.startsWith('Test') &&
      /\.Helper\(\)/.test(body.text)
    )
      return [];
    const name = parameter.get('name')?.text;
    if (!name || name === '_') return [];
    const guard = ` defer func() { if hollowPanic := recover(); hollowPanic != nil { ${name}.Errorf("panic: %v", hollowPanic) } }();`;
    return [insert(body.start + 1, guard)];
  });
}
