import type { Ecosystem } from './ecosystem.ts';

export const jvm: Ecosystem = {
  manifest: /^(pom\.xml|build\.gradle(\.kts)?)$/,
  caches: ['.gradle/', '*.class'],
};
