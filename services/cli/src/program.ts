import { VERSION } from '@crewline/contracts';
import { Command } from 'commander';
import { addAccessCommands } from './commands/access.ts';
import { addChangeCommands } from './commands/change.ts';
import { addConversationCommands } from './commands/conversations.ts';
import { addDoctorCommand } from './commands/doctor.ts';
import { addHostCommands } from './commands/host.ts';
import { addInspectCommands } from './commands/inspect.ts';
import { addJobControlCommands } from './commands/job-control.ts';
import { addMcpCommand } from './commands/mcp.ts';
import { addMoveStoreCommand } from './commands/move-store.ts';
import { addRecoverCommand } from './commands/recover.ts';
import { addRemoveCommands } from './commands/remove.ts';
import { addRunCommands } from './commands/run.ts';
import { addDemoCommand } from './demo/demo.ts';

export const program = new Command('crewline')
  .description('Turns a software idea into tested code.')
  .version(VERSION, '--version')
  .enablePositionalOptions()
  .exitOverride();
for (const add of [
  addRunCommands,
  addDemoCommand,
  addHostCommands,
  addAccessCommands,
  addInspectCommands,
  addChangeCommands,
  addJobControlCommands,
  addConversationCommands,
  addRemoveCommands,
  addRecoverCommand,
  addMoveStoreCommand,
  addMcpCommand,
  addDoctorCommand,
]) {
  add(program);
}
