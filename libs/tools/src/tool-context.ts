import type { Sandbox } from '@crewline/sandbox';

export interface ToolContext {
  folder: string;
  cacheFolder: string;
  outputFolder: string;
  screenshotFolder: string;
  sandbox: Sandbox;
  signal: AbortSignal;
}
