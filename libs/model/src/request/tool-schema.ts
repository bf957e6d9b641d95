import type { ToolSpec } from '@crewline/contracts';
import { isRecord } from '../json.ts';
import type { EndpointProfile } from '../profile.ts';

export type JsonSchema = Record<string, unknown>;

/** Ends the expansion of a schema that refers to itself. */
const MAX_DEPTH = 8;

/** The plain alternatives that a schema allows, with references, unions and lists of types resolved. */
export function variantsOf(schema: unknown, root: JsonSchema, depth = 0): JsonSchema[] {
  if (!isRecord(schema) || depth > MAX_DEPTH) return [];
  const { $ref, anyOf, oneOf, allOf, ...own } = schema;
  let parts = anyOf ?? oneOf ?? allOf;
  if (typeof $ref === 'string') parts = [resolve($ref, root)];
  else if (Array.isArray(own.type)) return own.type.map((type: unknown) => ({ ...own, type }));
  if (!Array.isArray(parts)) return [own];
  return parts.flatMap((part) => variantsOf(part, root, depth + 1)).map((part) => ({ ...part, ...own }));
}

function resolve(reference: string, root: JsonSchema): unknown {
  const steps = reference.split('/').slice(1);
  return steps.reduce<unknown>((node, step) => (isRecord(node) ? node[step] : undefined), root);
}

export function isRequired(schema: JsonSchema, name: string): boolean {
  return Array.isArray(schema.required) && schema.required.includes(name);
}

function reduce(schema: unknown, root: JsonSchema, nullable: boolean, depth: number): JsonSchema {
  const variants = variantsOf(schema, root).filter(({ type }) => type !== 'null');
  const [first] = variants;
  if (!first) return {};
  const reduced: JsonSchema = { type: first.type, description: first.description };
  const choices = variants.flatMap((variant): unknown => variant.enum ?? variant.const);
  if (choices.every((choice) => typeof choice === 'string')) reduced.enum = choices;
  if (depth >= MAX_DEPTH) return reduced;
  if (first.type === 'array') reduced.items = reduce(first.items, root, nullable, depth + 1);
  if (first.type !== 'object') return reduced;

  // A union of objects becomes one object with all their fields.
  const fields = variants.flatMap(({ properties }) => (isRecord(properties) ? Object.keys(properties) : []));
  const names = [...new Set(fields)];
  const required = names.filter((name) => variants.every((variant) => isRequired(variant, name)));
  const properties = names.map((name) => {
    const anyOf = variants.map((variant) => isRecord(variant.properties) && variant.properties[name]);
    const field = reduce({ anyOf }, root, nullable, depth + 1);
    return [name, nullable && !required.includes(name) ? orNull(field) : field];
  });
  return { ...reduced, properties: Object.fromEntries(properties), ...(required.length > 0 && { required }) };
}

function orNull(field: JsonSchema): JsonSchema {
  if (field.type === undefined) return field;
  const choices = Array.isArray(field.enum) ? [...field.enum, null] : undefined;
  return { ...field, type: [field.type, 'null'], enum: choices };
}

const plainSchemas = new WeakMap<JsonSchema, JsonSchema>();
const nullableSchemas = new WeakMap<JsonSchema, JsonSchema>();

/**
 * Another program's schema goes as it is, until the endpoint refuses one. Otherwise it keeps only the keywords
 * that every provider accepts. `nullableOptionals` is for servers that validate calls themselves, and refuse a
 * null in an optional field.
 */
export function wireSchema({ parameters, isBuiltIn }: ToolSpec, profile: EndpointProfile = {}): JsonSchema {
  const { reduceSchemas, nullableOptionals: nullable = false } = profile;
  if (!isBuiltIn && !reduceSchemas && !nullable) {
    const { $schema: _, ...schema } = parameters;
    return { type: 'object', properties: {}, ...schema };
  }
  const cache = nullable ? nullableSchemas : plainSchemas;
  const schema = cache.get(parameters) ?? reduce({ type: 'object', ...parameters }, parameters, nullable, 0);
  cache.set(parameters, schema);
  return schema;
}
