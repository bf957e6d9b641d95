// The agents and pipelines that a job or a conversation can start with, each whole in itself.
import {
  askUserTool,
  assignTaskTool,
  builtInTools,
  isBuilder,
  searchKnowledgeTool,
  TASK_AGENT,
  TESTER_AGENT,
  taskCompleteTool,
  type AgentDefinition,
  type Phase,
  type Pipeline,
} from '@crewline/contracts';
import { resolve } from 'node:path';
import { toolNames } from './config-schema.ts';
import { phaseName, phaseRole, type PhaseConfig } from './phases-schema.ts';
import type { Settings } from './settings.ts';
import { IDEA_TEMPLATE, roleDuties, shippedAgents, shippedPipelines } from './shipped.ts';

export interface Definitions {
  /** Those that can be talked to. */
  agents: Map<string, AgentDefinition>;
  pipelines: Map<string, Pipeline>;
}

export function definitionsOf(settings: Settings): Definitions {
  const { config } = settings;
  const names = new Set([...shippedAgents.keys(), ...Object.keys(config.agents)]);
  const agents = [...names].map((name) => defineAgent(settings, name));
  const pipelines = Object.entries({ ...shippedPipelines, ...config.pipelines }).map(([name, { phases }]) => {
    const used = phases.flatMap((phase) => [
      phase.agent,
      ...(phaseRole(phase) === 'plans' ? [TASK_AGENT] : []),
      ...(phase.tester ? [TESTER_AGENT] : []),
    ]);
    const defined = [...new Set(used)].flatMap((agent) => {
      const added = addedTools(agent, phases);
      return names.has(agent) || added.length > 0 ? [defineAgent(settings, agent, added)] : [];
    });
    return { name, phases: phases.map(definePhase), agents: defined };
  });
  return {
    agents: new Map(
      agents
        .filter(({ name, prompt }) => !isBuilder(name) && prompt !== '')
        .map((agent) => [agent.name, agent]),
    ),
    pipelines: new Map(pipelines.map((pipeline) => [pipeline.name, pipeline])),
  };
}

/** The tools that an agent needs for its roles in this pipeline. */
function addedTools(agent: string, phases: PhaseConfig[]): string[] {
  return phases.flatMap((phase, index) => {
    if (phase.agent !== agent) return [];
    if (phase.role === 'plans') return [assignTaskTool.name];
    // With no phase before it, a builder could only guess what a vague idea means.
    return index === 0 && phaseRole(phase) === 'builds' ? [askUserTool.name] : [];
  });
}

function defineAgent(
  { config, configFolder }: Settings,
  name: string,
  added: string[] = [],
): AgentDefinition {
  const { prompt, knowledge, model, maxTurns } = config.agents[name] ?? {};
  const named = [...toolNames(config, name), ...(knowledge ? [searchKnowledgeTool.name] : [])];
  const tools = [...new Set(named)].filter((tool) => tool !== taskCompleteTool.name);
  return {
    name,
    prompt: [shippedAgents.get(name)?.prompt, prompt].flatMap((part) => part?.trim() ?? []).join('\n\n'),
    tools: [...new Set([...tools.filter((tool) => builtInTools.has(tool)), ...added])],
    mcp: tools.filter((tool) => !builtInTools.has(tool)),
    knowledge: knowledge ? resolve(configFolder, knowledge) : null,
    // An agent with a service of its own name also has a variable, which wins over the file.
    model: isBuilder(name) || name === 'assistant' ? null : (model ?? null),
    maxTurns: maxTurns ?? null,
  };
}

function definePhase(phase: PhaseConfig, index: number, phases: PhaseConfig[]): Phase {
  const { agent, prompt, report, approval = false, repair = false, tester = false, hooks } = phase;
  return {
    name: phaseName(phase),
    agent,
    role: phaseRole(phase),
    prompt: [prompt ?? usualTemplate(phases.slice(0, index)), phase.role && roleDuties[phase.role]]
      .filter(Boolean)
      .join('\n\n'),
    report,
    approval,
    repair,
    tester,
    hooks: { before: hooks?.before ?? [], after: hooks?.after ?? [] },
  };
}

/** The idea, the PRD or else the specification, and the previous result if that is another. */
function usualTemplate(earlier: PhaseConfig[]): string {
  const quote = (phase: PhaseConfig, lead: string, tag: string) =>
    `${lead}:\n<${tag}>\n{${phaseName(phase)}}\n</${tag}>`;
  const prd = earlier.findLast((phase) => phaseRole(phase) === 'lists-requirements');
  const specification = prd ? undefined : earlier.findLast((phase) => phaseRole(phase) === 'specifies');
  const previous = earlier.at(-1);
  return [
    IDEA_TEMPLATE,
    specification &&
      quote(specification, 'The approved specification, which wins where they differ', 'specification'),
    prd && quote(prd, 'The PRD, which wins where they differ', 'prd'),
    previous &&
      previous !== (prd ?? specification) &&
      quote(previous, `The result of the phase ${phaseName(previous)}`, 'result'),
  ]
    .filter(Boolean)
    .join('\n\n');
}
