export { describeEnvironment, commandsOf, shellFor, type Environment } from './description.ts';
export { Installer, type InstallFailure, type InstallSite } from './installer.ts';
export { BadProjectFile, parseProjectFile, readProjectFile } from './project-file.ts';
export { runInShell, savedShell, saveShell, type Shell, type ShellSite } from './shell.ts';
