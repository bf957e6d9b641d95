import type { Agent } from '@crewline/agent';
import { PROJECT_FILE, SETUP_AGENT, workspaceTools } from '@crewline/contracts';

const systemPrompt = `
You find out how to install a project and run its existing tests. You work in a copy that is thrown away, and only ${PROJECT_FILE} is read from it.

- Read the project's CI files, README and contributing notes, then try commands. They reach the package registries and nothing else, and you are not root. Install into the project folder, such as .venv; nothing outside it lasts.
- Write ${PROJECT_FILE} with the keys that are needed:
  setup: a command that installs all that the tests need, in a clean checkout
  build: a command that makes what depends on the code
  test: a command that runs the whole suite, and goes on after a failure
  env: a map of variables
  services: a list of postgres, redis, or {start: COMMAND, ready: COMMAND}
- Code then runs those commands in a clean checkout. It accepts them only if tests pass, and stop passing when the project's source is emptied. Changes to tracked files are undone.
- Tests that fail because the code is wrong are no obstacle: leave them in, and do not fix them.

End with task_complete. If the suite already starts, or nothing can make it start, write no file and say why.
`;

export const setupAgent: Agent = { name: SETUP_AGENT, systemPrompt, tools: workspaceTools, maxTurns: 25 };
