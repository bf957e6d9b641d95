import * as z from 'zod';
import { agentDefinitionSchema } from './agent-definition.ts';

/** What a phase is for. Rules ask for this, and never for an agent's name. */
export const roleSchema = z.enum(['specifies', 'lists-requirements', 'plans', 'builds', 'reviews']);
export type Role = z.infer<typeof roleSchema>;

/** The role of a phase that names none. */
export const impliedRoles = new Map<string, Role>([
  ['clarifier', 'specifies'],
  ['prd', 'lists-requirements'],
  ['planner', 'plans'],
  ['coder', 'builds'],
  ['reviewer', 'reviews'],
]);

/** The agent to which `assign_task_to_coder` gives its tasks. */
export const TASK_AGENT = 'coder';

const phaseSchema = z.object({
  name: z.string(),
  agent: z.string(),
  role: roleSchema.nullable(),
  /** A template of the agent's first message. */
  prompt: z.string(),
  report: z.string().optional(),
  approval: z.boolean(),
  /** Its result is a list of findings, which go back to whoever built the code. */
  repair: z.boolean(),
  /** The tester works beside its tasks. */
  tester: z.boolean(),
  hooks: z.object({ before: z.array(z.string()), after: z.array(z.string()) }),
});
export type Phase = z.infer<typeof phaseSchema>;

/** Whole in itself, so that a job can keep the one that it started with. */
export const pipelineSchema = z.object({
  name: z.string(),
  phases: z.array(phaseSchema),
  /** Those that it uses and that configuration defines or adds to. */
  agents: z.array(agentDefinitionSchema),
});
export type Pipeline = z.infer<typeof pipelineSchema>;

const VARIABLE = /\{(\p{L}[\p{L}\p{M}\p{N}_-]*)\}/gu;

/** What looks like a variable, so that a misspelt one can be refused. */
export function templateVariables(template: string): string[] {
  return [...template.matchAll(VARIABLE)].map(([, name = '']) => name);
}

/** One pass, so braces and dollar signs in a value stay as they are. */
export function fillTemplate(template: string, values: Map<string, string>): string {
  return template.replace(/\{([^{}]+)\}/g, (match, name: string) => values.get(name) ?? match);
}
