export { ecosystems } from './ecosystems.ts';
export { parsePackageJson } from './node.ts';
export { readProject, type ProjectShape } from './read-project.ts';
