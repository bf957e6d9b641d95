export { serveAgent } from './serve-agent.ts';
export { filesIn } from './plain/file-blocks.ts';
