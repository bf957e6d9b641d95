// The shape of crewline.yaml. crewline.schema.json is generated from it.
import {
  builtInTools,
  isBuilder,
  TESTER_AGENT,
  mcpServerOf,
  policySchema,
  TASK_AGENT,
  toolCallForms,
  usesDesktop,
  usesProject,
  wireFormatNames,
  writesFiles,
} from '@crewline/contracts';
import * as z from 'zod';
import { allowedKeysSchema } from './allowed-keys.ts';
import { gitHostSchema } from './git-hosts.ts';
import { mcpServersSchema } from './mcp-servers.ts';
import { phasesSchema } from './phases-schema.ts';
import { shippedAgents } from './shipped.ts';
import { baseUrl, seconds } from './values.ts';

const endpointSchema = z
  .strictObject({
    model: z.string().min(1),
    baseUrl,
    /** The name of the variable that holds the key, so that this file can be committed. */
    apiKeyEnv: z.string().regex(/^[A-Za-z_]\w*$/, 'must be the name of a variable, not the key itself'),
    api: z.enum(wireFormatNames),
    toolCalls: z.enum(toolCallForms),
    temperature: z.number().min(0).max(2),
    reasoningEffort: z.string().min(1),
    maxOutputTokens: z.int().positive(),
    contextTokens: z.int().min(1_000),
    retries: z.int().min(0).max(1_000),
    firstTokenSeconds: seconds,
    gapSeconds: seconds,
    totalSeconds: seconds,
  })
  .partial();

export type EndpointConfig = z.infer<typeof endpointSchema>;

const modelSchema = endpointSchema.extend({
  maxTurns: z.int().positive().optional(),
  fallback: z
    .union([
      z
        .string()
        .min(1)
        .transform((model): EndpointConfig => ({ model })),
      endpointSchema.required({ model: true }),
    ])
    .optional()
    .describe('The model that takes over in an outage or at a spent quota: a name, or its settings'),
});

const agentSchema = modelSchema.extend({
  prompt: z
    .string()
    .regex(/\S/, 'must not be empty')
    .optional()
    .describe("Its system prompt; added to a shipped agent's"),
  tools: z.array(z.string()).optional().describe('Built-in tools, MCP servers, or SERVER__TOOL'),
  knowledge: z.string().min(1).optional().describe('A folder of documents for search_knowledge'),
});

const folderSchema = z.union([
  z.string().min(1),
  z.strictObject({
    path: z.string().min(1),
    keys: allowedKeysSchema,
  }),
]);

const price = z.number().min(0);

function byName<Value extends z.ZodType>(value: Value) {
  const name = z
    .string()
    .regex(/^\p{L}[\p{L}\p{M}\p{N}_-]{0,39}$/u)
    .refine((key) => !(key in {}));
  const advice = 'must be a name of up to 40 letters, digits, - and _, with a letter first';
  return z
    .record(name, value, { error: ({ code }) => (code === 'invalid_key' ? advice : undefined) })
    .default({});
}

const sectionsSchema = z.strictObject({
  defaults: modelSchema.default({}).describe('Model settings for every agent'),
  agents: byName(agentSchema).describe('Your own agents, and changes to the shipped ones'),
  pipelines: byName(z.strictObject({ phases: phasesSchema })),
  mcpServers: mcpServersSchema.default({}),
  folders: byName(folderSchema).describe('Folders that the desktop organiser may be given, by name'),
  gitHosts: byName(gitHostSchema).describe('Where jobs may fetch repositories from, and deliver to'),
  policy: policySchema.prefault({}).describe('Which calls wait for a person'),
  prices: z
    .record(
      z.string(),
      z.strictObject({
        input: price,
        output: price,
        cachedInput: price.optional(),
        cacheWrite: price.optional(),
      }),
    )
    .default({})
    .describe('US dollars for a million tokens, by model'),
});
export type Config = z.infer<typeof sectionsSchema>;

export const configSchema = sectionsSchema.superRefine((config, context) => {
  for (const [path, message] of [...agentMistakes(config), ...pipelineMistakes(config)])
    context.addIssue({ code: 'custom', path, message });
});

export const configJsonSchema = () => z.toJSONSchema(configSchema, { io: 'input', target: 'draft-7' });

type Mistake = [path: (string | number)[], message: string];

const OTHER_PARTIES = ['user', 'pipeline', 'tool-executor', 'gateway'];
const isShipped = (agent: string) => isBuilder(agent) || shippedAgents.has(agent);

export function toolNames({ agents }: Config, agent: string): string[] {
  return [...(shippedAgents.get(agent)?.tools ?? []), ...(agents[agent]?.tools ?? [])];
}

function* agentMistakes(config: Config): Iterable<Mistake> {
  for (const [name, { prompt, tools = [], knowledge }] of Object.entries(config.agents)) {
    const path = ['agents', name];
    if (OTHER_PARTIES.includes(name)) yield [path, 'is the name of another party in the log'];
    if (!prompt && !isShipped(name) && name !== TESTER_AGENT)
      yield [path, 'is not a shipped agent, so it needs a prompt'];
    for (const [index, tool] of tools.entries()) {
      const isKnown =
        builtInTools.has(tool) ||
        tool === 'task_complete' ||
        Object.hasOwn(config.mcpServers, mcpServerOf(tool));
      const known = [...builtInTools.keys(), ...Object.keys(config.mcpServers)].join(', ');
      if (!isKnown)
        yield [
          [...path, 'tools', index],
          `"${tool}" is not one of: ${known}. Declare a server under mcpServers`,
        ];
      if (tool === 'search_knowledge' && !knowledge)
        yield [[...path, 'tools', index], 'needs a folder; give the agent `knowledge: FOLDER`'];
    }
    const all = toolNames(config, name);
    if (usesDesktop(all) && (usesProject(all) || isBuilder(name)))
      yield [[...path, 'tools'], "cannot mix the desktop organiser's tools with a project's"];
  }
}

function* pipelineMistakes(config: Config): Iterable<Mistake> {
  for (const [name, { phases }] of Object.entries(config.pipelines)) {
    for (const [index, { agent, role }] of phases.entries()) {
      const path = ['pipelines', name, 'phases', index, 'agent'];
      if (agent === TESTER_AGENT && !config.agents[agent]?.prompt)
        yield [path, 'has no phase of its own; set `tester: true` on the phase that plans or builds'];
      else if (!isShipped(agent) && !Object.hasOwn(config.agents, agent))
        yield [path, `there is no agent "${agent}"; declare it under agents`];
      else if (usesDesktop(toolNames(config, agent)))
        yield [path, "has the desktop organiser's tools, which work only in a conversation"];
      else if (role === 'builds' && agent !== TASK_AGENT && !writesFiles(toolNames(config, agent)))
        yield [path, 'builds, so it needs write_file or edit_file among its tools'];
    }
  }
}
