import { checkPage } from './check-page.ts';
import { runCommand } from './run-command.ts';

export { pageCheckerOptions } from './check-page.ts';
export const commandTools = [runCommand, checkPage];
