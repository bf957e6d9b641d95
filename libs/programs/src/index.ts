export { cacheFolder } from './cache.ts';
export type { Program } from './catalogue.ts';
export { ensureProgram, findProgram } from './programs.ts';
export { prepareLocalModel, type LocalModel } from './local-model.ts';
export { spawnProcessGroup, spawnWithLifeline } from './lifeline.ts';
export { freePort, isListening, listenOnLoopback, printedPorts } from './ports.ts';
export { findExecutable, findExecutables } from './executables.ts';
export { makePrivateFolder, removePrivateFolder } from './private-folder.ts';
export { BRIEF_INPUT_BYTES, runBriefly } from './run-briefly.ts';
