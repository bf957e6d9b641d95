// Small realistic bugs. The grammars name these nodes much alike, so one set of rules serves them all.
import { replace, type Edit } from './edits.ts';
import type { Language, Mutation } from './language.ts';
import type { SyntaxNode } from './syntax.ts';

interface Slip {
  node: SyntaxNode;
  change: string;
  edit: Edit;
}

const bothWays = (...pairs: [string, string][]) =>
  new Map(pairs.flatMap(([a, b]) => [[a, b] as const, [b, a] as const]));

const BOUNDARIES = bothWays(['<', '<='], ['>', '>='], ['-lt', '-le'], ['-gt', '-ge']);
const REVERSALS = bothWays(
  ['<', '>='],
  ['>', '<='],
  ['==', '!='],
  ['===', '!=='],
  ['is', 'is not'],
  ['-eq', '-ne'],
  ['-lt', '-ge'],
  ['-gt', '-le'],
  ['-z', '-n'],
);
const OPERATORS = bothWays(
  ['+', '-'],
  ['*', '/'],
  ['+=', '-='],
  ['*=', '/='],
  ['&&', '||'],
  ['and', 'or'],
).set('//', '*');
const TRUTHS = bothWays(['true', 'false'], ['True', 'False']);

const OPERATION = /^(binary|boolean|comparison)_(expression|operator)$|assignment|^unary_expression$/;
const NUMBER =
  /^(number|integer|float|(int|integer|float|number|decimal_integer|decimal_floating_point)_literal)$/;
const CALL = /^(call|call_expression|method_invocation|macro_invocation)$/;
const LOGGING =
  /^((\w+\.)?(console|_?log|_?logger|logging|slog|warnings|tracing)(\.|::)\w+|System\.err\.\w+|eprintln|perror|debug)$/i;
const TUNING =
  /(^|[^a-z])port$|[a-z]Port$|(^|_)PORT$|[tT]ime[oO]ut|TIMEOUT|[dD]elay|DELAY|[iI]nterval(Ms)?$|[sS]leep$|[lL]isten$|[cC]apacity$/;
const ENTRY_TEST =
  /require\.main|__name__|import\.meta\.(url|main|filename)|typeof (module|exports|window|define|require|document)\b|BASH_SOURCE|TYPE_CHECKING/;
const TYPE =
  /^type$|_type$|^type_(annotation|arguments|parameters|alias_declaration)$|^(interface_declaration|annotation|attribute_item)$/;
// One more than these no longer fits its type.
const LIMITS = new Set([127, 255, 32_767, 65_535, 2_147_483_647, 4_294_967_295]);

/** Whether only a test of a limit or a refusal would notice this change. */
export const isEdgeCase = (change: string) =>
  /^(a throw|an error return) removed$/.test(change) ||
  [...BOUNDARIES].some(([from, to]) => change === `${from} made ${to}`);

export function slipsIn({ mutation, isInlineTest }: Language, root: SyntaxNode): Slip[] {
  const isIgnored = (node: SyntaxNode) =>
    TYPE.test(node.type) ||
    isLogging(node) ||
    (node.field === 'condition' && ENTRY_TEST.test(node.text)) ||
    Boolean(isInlineTest?.(node) || mutation.ignores?.(node));
  return root
    .walk(isIgnored)
    .flatMap((node) => slipsAt(node, mutation).map(([change, edit]) => ({ node, change, edit })));
}

function slipsAt(node: SyntaxNode, mutation: Mutation): [string, Edit][] {
  const { parent } = node;
  if (!parent) return [];
  const removable = mutation.removable(node);
  if (removable) {
    const isIrrelevant = node.named.some(isLogging) || TUNING.test(calleeOf(node.named[0]));
    return isIrrelevant ? [] : [[`${removable} removed`, mutation.remove(node)]];
  }
  if (NUMBER.test(node.type)) return numberSlips(node);
  if (node.named.length > 0) return [];
  const { text } = node;
  if (!node.isNamed || node.is('test_operator')) {
    const isNegation =
      (text === '!' || text === 'not') && /^(unary_expression|not_operator)$/.test(parent.type);
    if (isNegation) return [['a negation dropped', replace(node, '')]];
    return OPERATION.test(parent.type) ? operatorSlips(node, parent, mutation) : [];
  }
  const truth = /^(true|false|boolean_literal)$/.test(node.type) && TRUTHS.get(text);
  if (truth) {
    const isEndless = [parent, parent.parent].some((loop) => loop?.is('while_statement', 'do_statement'));
    return isEndless ? [] : [[`${text} made ${truth}`, replace(node, truth)]];
  }
  const call = [parent, parent.parent].find((each) => each && CALL.test(each.type));
  if (!call || (call.get('function') ?? call.get('name'))?.end !== node.end) return [];
  const callee = calleeOf(call);
  const swap = Object.entries(mutation.swaps ?? {}).find(([name]) =>
    name.startsWith('.') ? callee.endsWith(name) : callee === name,
  )?.[1];
  return swap ? [[`${text} made ${swap}`, replace(node, swap)]] : [];
}

function operatorSlips(node: SyntaxNode, operation: SyntaxNode, { isTyped }: Mutation): [string, Edit][] {
  const { text } = node;
  if (operation.is('unary_expression') && !node.is('test_operator')) return [];
  const slips: [string, Edit][] = [];
  const hasZero = operation.named.some((operand) => operand.text === '0');
  const isAlwaysSo = (operator: string) => isTyped && hasZero && /^(<|>=)$/.test(operator);
  const boundary = BOUNDARIES.get(text);
  if (boundary && !isAlwaysSo(boundary)) slips.push([`${text} made ${boundary}`, replace(node, boundary)]);
  const reversal = REVERSALS.get(text) ?? (text === 'in' ? 'not in' : text === 'not in' && 'in');
  if (reversal) slips.push(['a condition reversed', replace(node, reversal)]);
  const other = OPERATORS.get(text);
  const isArithmetic = /^[-+*/]/.test(text);
  if (other && !(isArithmetic && (isOnText(operation, isTyped) || isTuning(node)))) {
    // Without the space, `a+-b` would become a decrement.
    const isCrowded = /[-+*/]/.test(node.source.charAt(node.end));
    slips.push([`${text} made ${other}`, replace(node, isCrowded ? `${other} ` : other)]);
  }
  return slips;
}

function numberSlips(node: SyntaxNode): [string, Edit][] {
  const [, digits, rest = ''] = /^(0|[1-9][\d_]*?)(\.\d*\w*|_?[iuf]\d+|[nlLuUfFdD]*)$/.exec(node.text) ?? [];
  const value = Number(digits?.replaceAll('_', ''));
  if (!Number.isSafeInteger(value + 1) || LIMITS.has(value) || node.field === 'key' || isTuning(node))
    return [];
  return [['a number raised by 1', replace(node, `${value + 1}${rest}`)]];
}

function calleeOf(node: SyntaxNode | undefined): string {
  const list = node && CALL.test(node.type) && (node.get('arguments') ?? node.child('!'));
  return list ? node.source.slice(node.start, list.start) : '';
}

function isLogging(node: SyntaxNode): boolean {
  const callee = calleeOf(node);
  return LOGGING.test(callee) || (/print/i.test(callee) && /\bstderr\b/i.test(node.text));
}

/** Whether the value is a port, a time to wait or the like, to judge by the nearest name that it is given. */
function isTuning(node: SyntaxNode): boolean {
  for (const outer of node.ancestors()) {
    if (/block$|body$|^compound_statement$/.test(outer.type)) return false;
    const isNaming =
      /declarator$|declaration$|assignment|^pair$|keyword_argument|_spec$|_item$|parameter$|definition$|keyed_element/.test(
        outer.type,
      );
    const name = isNaming ? (outer.get('name') ?? outer.named[0])?.text : calleeOf(outer);
    if (name && TUNING.test(name)) return true;
  }
  return false;
}

function isOnText(operation: SyntaxNode, isTyped = false): boolean {
  const outer = operation.ancestors();
  const whole = outer[outer.findIndex((node) => !OPERATION.test(node.type)) - 1] ?? operation;
  const operands = whole.walk((node) => /^(arguments|argument_list)$/.test(node.type));
  if (operands.some(({ type }) => /string/.test(type))) return true;
  if (!isTyped) return false;
  return operands.some(({ type, text }) => {
    if (!type.endsWith('identifier') || !/^\w+$/.test(text)) return false;
    const declared = `\\b[sS]tring[ &]+${text}\\b|\\b${text}(, \\w+)*(:? &?(mut )?(\\[\\])?([sS]tring|str)\\b| :?= ("|String::))`;
    const scope = outer.findLast((node) => /^(function|method)_/.test(node.type)) ?? whole;
    return /^(to_?)?string$|^Sprint|^Itoa$|^Join$/i.test(text) || new RegExp(declared).test(scope.text);
  });
}

/** Whether the statement is all that keeps its function from going on, so that the code compiles without it. */
export function isInGuardClause(statement: SyntaxNode): boolean {
  const owner = statement
    .ancestors()
    .find((node) => !node.is('block', 'statement_list', 'compound_statement'));
  return Boolean(
    owner?.is('if_statement', 'if_expression') &&
    !owner.get('alternative') &&
    owner.field !== 'alternative' &&
    !owner.parent?.is('else_clause'),
  );
}
