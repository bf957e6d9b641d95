import { cached, type SyntaxNode } from '../hollow/syntax.ts';

const DEFAULT = '::core::default::Default::default()';
const HAS_DEFAULT =
  /^(String|Vec|VecDeque|LinkedList|BinaryHeap|(Hash|BTree)(Map|Set)|PathBuf|OsString|Duration)$/;
const MAX_DEPTH = 4;

const localTypes = cached((root) => {
  const items = root.named.filter((node) => node.is('struct_item', 'enum_item', 'type_item'));
  return new Map(items.map((item) => [item.get('name')?.text, item]));
});

/** The attributes that stand before an item. */
export function attributesOf(item: SyntaxNode): SyntaxNode[] {
  const siblings = item.parent?.children ?? [];
  const end = siblings.indexOf(item);
  let start = end;
  while (siblings[start - 1]?.is('attribute_item')) start--;
  return siblings.slice(start, end);
}

/** An expression of the type, to judge by how it is written and by the types that its file defines. */
export function neutralValue(type: SyntaxNode | undefined, depth = 0): string | undefined {
  if (!type || depth > MAX_DEPTH) return undefined;
  const inner = (node: SyntaxNode | undefined) => neutralValue(node, depth + 1);
  const { text } = type;
  if (type.is('unit_type')) return '()';
  if (type.is('primitive_type'))
    return text === 'bool' ? 'false' : text === 'char' ? "'\\0'" : text.startsWith('f') ? '0.0' : '0';
  if (type.is('tuple_type')) return joined(type.named.map(inner), (values) => `(${values},)`);
  if (type.is('array_type'))
    return joined([inner(type.get('element'))], (value) => `::core::array::from_fn(|_| ${value})`);
  if (type.is('reference_type')) {
    const target = type.get('type');
    const isMutable = Boolean(type.child('mutable_specifier'));
    if (target?.is('array_type') && !target.get('length')) return isMutable ? '&mut []' : '&[]';
    return target?.text === 'str' && !isMutable ? '""' : undefined;
  }
  const path = (type.is('generic_type') ? type.get('type') : type)?.text ?? '';
  const name = path.split('::').at(-1) ?? '';
  const first = type.get('type_arguments')?.named.find((argument) => !argument.is('lifetime'));
  const local = localTypes(type.root).get(path);
  if (local && !(name === 'Result' && local.is('type_item'))) return localValue(local, inner);
  if (!type.is('generic_type', 'type_identifier', 'scoped_type_identifier') || path.startsWith('Self::'))
    return undefined;
  if (name === 'Option') return 'None';
  if (name === 'Result')
    return joined(
      [first ? inner(first) : path.endsWith('fmt::Result') ? '()' : undefined],
      (value) => `Ok(${value})`,
    );
  if (name === 'ExitCode') return `${path}::SUCCESS`;
  if (name === 'Ordering' && !type.source.includes('atomic')) return `${path}::Equal`;
  if (name === 'Cow' && first?.text === 'str') return `${path}::Borrowed("")`;
  if (name === 'Box' && /^dyn Iterator\b/.test(first?.text ?? ''))
    return `${path}::new(::core::iter::empty())`;
  if (/^(Box|Rc|Arc)$/.test(name) && first?.text !== 'str' && !first?.is('array_type')) {
    return joined([inner(first)], (value) => `${path}::new(${value})`);
  }
  // With a hasher or an allocator of the caller's choice there may be no default.
  const argumentCount = type.get('type_arguments')?.named.length ?? 0;
  return HAS_DEFAULT.test(name) && argumentCount <= (name.endsWith('Map') ? 2 : 1) ? DEFAULT : undefined;
}

function localValue(
  item: SyntaxNode,
  inner: (type: SyntaxNode | undefined) => string | undefined,
): string | undefined {
  if (item.get('type_parameters') || item.text.includes('#[cfg')) return undefined;
  if (item.is('type_item')) return inner(item.get('type'));
  if (attributesOf(item).some(({ text }) => /^#\[derive\(.*\bDefault\b/s.test(text))) return DEFAULT;
  const name = `self::${item.get('name')?.text}`;
  const built = (path: string, body: SyntaxNode | undefined) => {
    if (!body) return path;
    if (body.is('ordered_field_declaration_list')) {
      return joined(
        body.children.filter(({ field }) => field === 'type').map(inner),
        (values) => `${path}(${values})`,
      );
    }
    const fields = body.named.filter((field) => field.is('field_declaration'));
    const values = fields.map((field) =>
      joined([inner(field.get('type'))], (value) => `${field.get('name')?.text}: ${value}`),
    );
    return joined(values, (all) => `${path} { ${all} }`);
  };
  if (item.is('struct_item')) return built(name, item.get('body'));
  const variants = item.get('body')?.named.filter((variant) => variant.is('enum_variant')) ?? [];
  return variants
    .map((variant) => built(`${name}::${variant.get('name')?.text}`, variant.get('body')))
    .find(Boolean);
}

function joined(values: (string | undefined)[], around: (all: string) => string): string | undefined {
  return values.includes(undefined) ? undefined : around(values.join(', '));
}
