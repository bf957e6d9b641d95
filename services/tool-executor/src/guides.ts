import { printable } from '@crewline/contracts';
import { printRun } from '@crewline/ecosystems';
import type { Environment } from '@crewline/environment';
import { activeChecks, commandsInChecks, documentOf, fenced, type BuildState } from '@crewline/pipeline';
import { findExamples } from '@crewline/verification';
import type { Repository } from '@crewline/workspace';

export const GUIDES_SUBJECT = 'Describe how to run and check the project';

/**
 * Gives a project that Crewline began a README.md and an AGENTS.md, and keeps them current until someone
 * else edits them. Their install and check commands are the ones that are about to be run.
 */
export async function outdatedGuides(
  state: BuildState,
  repository: Repository,
  head: string,
  project: Environment,
) {
  const files = await repository.files(head);
  const guides = [];
  for (const [path, text] of Object.entries(renderGuides(state, project))) {
    const stem = path.replace('.md', '').toLowerCase();
    const existing = files.find((file) => file.path.toLowerCase().replace(/\.(md|rst|txt)$/, '') === stem);
    const isOurs = existing
      ? (await repository.git(['log', '-1', '--format=%s', head, '--', existing.path])) === GUIDES_SUBJECT
      : !state.project.base;
    const blob = isOurs && (await repository.storeText(text));
    // A follow-up's specification describes its change, not the project, so its README stays.
    const isOutdated = blob && blob !== existing?.blob && (path === 'AGENTS.md' || !state.project.base);
    if (isOutdated) guides.push({ path, mode: '100644', blob });
  }
  return guides;
}

function renderGuides(state: BuildState, project: Environment): Record<string, string> {
  const specification = documentOf(state, 'specifies') ?? '';
  const commands = [commandBlock('Run', runCommands(state, project)), testBlock(state, project)];
  const features = sectionOf(specification, 'Features');
  const join = (...blocks: string[]) => printable(`${blocks.filter(Boolean).join('\n\n')}\n`);
  return {
    'README.md': join(
      /^# .+/m.exec(specification)?.[0] ?? '# About this project',
      sectionOf(specification, 'Purpose') || state.brief.idea.slice(0, 1_000),
      features && `## Features\n\n${features}`,
      ...commands,
    ),
    'AGENTS.md': join(
      '# Notes for coding agents',
      'README.md says what this project does. Run any commands below from its root, and keep its tests passing.',
      ...commands,
    ),
  };
}

/** Agents write their checks for a clean checkout, where one may well delete what would be the user's data. */
function testBlock(state: BuildState, { checks, installs, builds }: Environment): string {
  // check-page exists only in the sandbox.
  const isRunnable = (command: string) => !command.includes('check-page');
  const suites = checks.filter(isRunnable);
  if (suites.length > 0) return commandBlock('Test', [...installs, ...builds, ...suites]);
  const own = new Set(activeChecks(state).flatMap(({ command }) => (isRunnable(command) ? command : [])));
  if (own.size === 0) return '';
  const block = commandBlock('Test', [...installs, ...builds, ...own]);
  return `${block}\n\nRun these in a fresh copy of the project, since they may change or delete files.`;
}

/** With arguments, where the PRD promises an example or a check runs one. */
function runCommands(state: BuildState, { run, howToRun }: Environment): string[] {
  const [start, another] = run.starts;
  if (!start || another) return howToRun;
  const promised = findExamples(start, [documentOf(state, 'lists-requirements') ?? '']).find(
    ({ isPromised }) => isPromised,
  );
  const example = promised ?? findExamples(start, commandsInChecks(state))[0];
  return example ? printRun({ ...run, starts: [{ ...start, command: example.command }] }) : howToRun;
}

function sectionOf(markdown: string, title: string): string {
  const sections = markdown.split(/^#{1,3} +/m);
  return (
    sections
      .find((section) => section.startsWith(title))
      ?.replace(/^.*/, '')
      .trim() ?? ''
  );
}

function commandBlock(title: string, commands: string[]): string {
  return commands.length > 0 ? `## ${title}\n\n${fenced(commands.join('\n'), 'sh')}` : '';
}
