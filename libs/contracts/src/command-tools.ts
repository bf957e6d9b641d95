import * as z from 'zod';
import { declareTool } from './tool.ts';

export const checkPageTool = declareTool({
  name: 'check_page',
  description: 'Open a page in a browser, do steps, report errors.',
  arguments: z.object({
    page: z.string().describe('HTML file, or the URL of serve'),
    steps: z
      .array(z.string())
      .optional()
      .describe(
        'click TEXT_OR_CSS | type FIELD TEXT | press KEY | expect TEXT [in CSS] | absent TEXT | [un]changed [CSS]',
      ),
    serve: z.string().optional().describe('Server start command'),
  }),
  // `serve` is any shell command, so this has run_command's reach. Like every check, it may run again.
  impact: { kind: 'command', reversible: false, bounded: false, idempotent: true },
});
