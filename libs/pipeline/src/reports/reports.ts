import { printable } from '@crewline/contracts';
import type { BuildState } from '../job/state.ts';
import { renderFinalReport } from './final-report.ts';
import { renderTaskPlan } from './task-plan.ts';

/** The reports that the job has so far, by their path in the result. */
export function renderReports(state: BuildState): Map<string, string> {
  const reports = new Map<string, string>();
  state.brief.pipeline.phases.forEach(({ role, report }, index) => {
    const document = state.phaseResults[index]?.document;
    const isPlan = role === 'plans' && (document !== undefined || state.tasks.length > 0);
    const text = isPlan ? renderTaskPlan(state) : document;
    if (report && text !== undefined)
      reports.set(`reports/${report}`, printable(text.endsWith('\n') ? text : `${text}\n`));
  });
  if (state.ending) reports.set('reports/final_report.md', renderFinalReport(state));
  return reports;
}
