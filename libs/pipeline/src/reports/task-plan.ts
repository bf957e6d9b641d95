import { viewTask } from '../job/job-view.ts';
import type { BuildState } from '../job/state.ts';
import { bullets, code, fenced, page, plain, section, shortCommit } from './markdown.ts';

export function renderTaskPlan(state: BuildState): string {
  const sections = state.tasks.map((task) => {
    const facts = [
      `Status: ${viewTask(task).status}${task.problem ? `. ${plain(task.problem.message)}` : ''}`,
      `Depends on: ${task.dependsOn.join(', ') || 'nothing'}`,
      `Requirements: ${task.requirements.join(', ') || 'none'}`,
      `Check: ${task.check ? code(task.check) : 'none'}`,
      task.replaces && `Retires the check of: ${task.replaces}`,
      task.commit && `Commit: ${shortCommit(task.commit)} (${task.files.map(code).join(', ')})`,
    ].filter((fact) => typeof fact === 'string');
    return section(`Task ${task.number}: ${plain(task.title)}`, bullets(facts), fenced(task.description));
  });
  return page('Task plan', sections.length === 0 && 'No task was assigned.', ...sections);
}
