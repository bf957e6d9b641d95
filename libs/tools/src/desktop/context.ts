import type { ToolContext } from '../tool-context.ts';

export interface DesktopContext extends ToolContext {
  /** The conversation's own. It may lie on another file system than the folder. */
  journalFolder: string;
  /** Unique, and the same when a call is delivered again. */
  callId: string;
}
