import { impliedRoles, roleSchema, templateVariables } from '@crewline/contracts';
import * as z from 'zod';

const GENERAL_VARIABLES = ['user_input', 'previous_output'];
const commands = z.array(z.string().min(1)).optional();

const phaseSchema = z.strictObject({
  agent: z.string().describe('clarifier, prd, planner, coder, reviewer, or one under agents'),
  name: z
    .string()
    .regex(/^[^\p{Cc}{}]{1,60}$/u, 'must be one line of up to 60 characters, without braces')
    .refine((name) => !GENERAL_VARIABLES.includes(name), 'is the name of a variable')
    .optional()
    .describe("Default: its agent's name"),
  role: roleSchema.optional().describe("What the phase is for. Default: what a shipped agent's name implies"),
  prompt: z
    .string()
    .refine(
      (template) => template.includes('{user_input}'),
      'must hold {user_input}: every agent sees the idea',
    )
    .optional()
    .describe(
      "The agent's first message, with {user_input}, {previous_output} and {NAME} of an earlier phase",
    ),
  report: z
    .string()
    .regex(/^\w[\w.-]{0,80}\.md$/, 'must be a plain file name that ends in .md')
    .refine((name) => name !== 'final_report.md', 'is the name of the final report')
    .optional()
    .describe('The file under reports/ that gets its result'),
  approval: z.boolean().optional().describe('Wait for the user to approve its result'),
  repair: z.boolean().optional().describe('Its findings go back to whoever built the code'),
  tester: z.boolean().optional().describe('The tester writes tests beside its coders'),
  hooks: z
    .strictObject({ before: commands, after: commands })
    .optional()
    .describe('Shell commands, run in the sandbox on the project'),
});
export type PhaseConfig = z.infer<typeof phaseSchema>;

export const phaseName = ({ name, agent }: PhaseConfig) => name ?? agent;

export const phaseRole = ({ role, agent }: PhaseConfig) => role ?? impliedRoles.get(agent) ?? null;

export const phasesSchema = z
  .array(phaseSchema)
  .min(1)
  .max(20)
  .superRefine((phases, context) => {
    phases.forEach((phase, index) => {
      const refuse = (key: string, message: string) =>
        context.addIssue({ code: 'custom', path: [index, key], message });
      const earlier = phases.slice(0, index);
      const variables = [...GENERAL_VARIABLES, ...earlier.map(phaseName)];
      if (variables.includes(phaseName(phase)))
        refuse('name', 'is taken by an earlier phase; give it another');
      if (phase.report && earlier.some(({ report }) => report === phase.report))
        refuse('report', 'is taken by an earlier phase');
      if (templateVariables(phase.prompt ?? '').some((name) => !variables.includes(name)))
        refuse('prompt', `may use only ${variables.map((name) => `{${name}}`).join(', ')}`);
      if (phase.tester && phaseRole(phase) !== 'plans' && phaseRole(phase) !== 'builds')
        refuse('tester', 'belongs on a phase that plans or builds');
      if (
        phase.repair &&
        !earlier.some((other) => phaseRole(other) === 'plans' || phaseRole(other) === 'builds')
      )
        refuse('repair', 'needs an earlier phase that plans or builds');
    });
  });
