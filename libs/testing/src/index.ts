export * from './free-port.ts';
export * from './gitea.ts';
export * from './processes.ts';
export * from './scripted-model.ts';
export * from './scripts.ts';
export * from './small-disk.ts';
export * from './test-redis.ts';
export * from './test-stack.ts';
export { ClaudeStandIn } from './claude-stand-in.ts';
