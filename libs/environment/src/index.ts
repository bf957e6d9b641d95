export { asPasted, describeEnvironment, commandsOf, shellFor, type Environment } from './description.ts';
export { Installer, type InstallFailure } from './installer.ts';
export { BadProjectFile, readProjectFile } from './project-file.ts';
export { SERVICE_DATA, SERVICE_FAILED } from './services.ts';
export { runInShell, savedShell, saveShell } from './shell.ts';
