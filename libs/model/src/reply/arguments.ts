import { errorMessage, type ToolSpec } from '@crewline/contracts';
import { isRecord, parseJson } from '../json.ts';
import { isRequired, variantsOf, type JsonSchema } from '../request/tool-schema.ts';

export type ReadArguments = { ok: true; value: Record<string, unknown> } | { ok: false; fault: string };

/** Fixes the encoding of a call's arguments, never their syntax: broken JSON may be half a file. */
export function readArguments(written: string, tool: ToolSpec | undefined): ReadArguments {
  try {
    let value: unknown = written;
    for (let layer = 0; layer < 3 && typeof value === 'string'; layer++) {
      value = value.trim() ? JSON.parse(value) : null;
    }
    if (value === null || (Array.isArray(value) && value.length === 0)) return { ok: true, value: {} };
    if (tool) value = conform(value, tool.parameters, tool.parameters);
    // Throws on nesting too deep to be stored.
    JSON.stringify(value);
    return isRecord(value) ? { ok: true, value } : { ok: false, fault: 'it is not an object' };
  } catch (error) {
    return { ok: false, fault: errorMessage(error) };
  }
}

function fits(value: unknown, { type }: JsonSchema): boolean {
  if (type === undefined) return true;
  if (value === null) return type === 'null';
  if (Array.isArray(value)) return type === 'array';
  return type === 'integer' ? typeof value === 'number' : type === typeof value;
}

/** A string is decoded only where the schema takes no string. What cannot be fixed is left for validation. */
function conform(given: unknown, schema: unknown, root: JsonSchema): unknown {
  const variants = variantsOf(schema, root);
  const isEncoded = typeof given === 'string' && !variants.some((variant) => fits(given, variant));
  const value = isEncoded ? parseJson(/^(True|False)$/.test(given) ? given.toLowerCase() : given) : given;
  const variant = variants.find((candidate) => fits(value, candidate));
  if (!variant || value === undefined) return given;
  if (Array.isArray(value)) return value.map((item) => conform(item, variant.items, root));
  if (!isRecord(value)) return value;

  const properties = isRecord(variant.properties) ? variant.properties : {};
  const fields = Object.entries(value).flatMap(([name, field]) => {
    const fieldSchema = Object.hasOwn(properties, name) ? properties[name] : variant.additionalProperties;
    const isRefusedBlank =
      (field === null || field === '' || field === 'null') &&
      !variantsOf(fieldSchema, root).some((candidate) => fits(field, candidate));
    const isAbsent =
      isRefusedBlank && !isRequired(variant, name) && (field === null || isRecord(fieldSchema));
    return isAbsent ? [] : [[name, conform(field, fieldSchema, root)]];
  });
  return Object.fromEntries(fields);
}
