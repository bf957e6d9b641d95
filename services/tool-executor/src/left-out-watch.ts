import {
  describeLeftOut,
  editFileTool,
  writeFileTool,
  type Impact,
  type ToolCall,
} from '@crewline/contracts';
import type { CallResult } from '@crewline/pipeline';
import type { Checkout } from '@crewline/workspace';

/** Null unless it is a call that changes one file and nothing else. */
export function fileWrittenBy({ name, arguments: { file_path: path } }: ToolCall): string | null {
  const isWrite = [writeFileTool.name, editFileTool.name].includes(name) && typeof path === 'string';
  return isWrite ? path.replace(/^\/+workspace\//, '') : null;
}

/** Watches a task's calls, and tells its agent of files that would not be delivered, once for each. */
export class LeftOutWatch {
  #mayHaveNews = false;

  constructor(private readonly checkout: Checkout) {}

  noteCall(call: ToolCall, impact: Impact): void {
    const path = fileWrittenBy(call);
    const isNews =
      path !== null
        ? this.checkout.noteWritten(path) || path.endsWith('.gitignore')
        : impact.kind === 'command' && !impact.bounded;
    this.#mayHaveNews ||= isNews;
  }

  /** A lost source file fails the result, so that a `task_complete` in the same turn cannot pass it by. */
  async addNews(result: CallResult): Promise<CallResult> {
    if (!this.#mayHaveNews) return result;
    const files = await this.checkout.leftOut();
    const untold = new Set(this.checkout.told.add(files.map(({ path }) => path)));
    const news = files.filter(({ path }) => untold.has(path));
    if (news.length === 0) return result;
    const isSourceLost = news.some(({ isSource }) => isSource);
    const advice = isSourceLost
      ? 'If one is source that the project needs, move it, or let it in with a ! line in .gitignore.'
      : 'That is right for what a build makes. If a folder is source, put a file into it with write_file.';
    const note = `[Not delivered, and not seen by checks: ${describeLeftOut(news, 10).join('; ')}. ${advice}]`;
    return { ...result, ok: result.ok && !isSourceLost, content: `${result.content}\n${note}` };
  }
}
