export { workspaceExcess } from './folder-size.ts';
export { defaultLimits } from './limits.ts';
export { OUTPUT_PATH } from './output/capture.ts';
export { isInside, realPath } from './paths.ts';
export { createSandbox } from './sandbox.ts';
export type * from './types.ts';
