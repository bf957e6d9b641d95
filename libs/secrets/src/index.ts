export { credentialIn } from './credential-on-disk.ts';
export { isCredentialFile, MAX_SEARCHED_BYTES, searchableText } from './credential-files.ts';
export { findSecrets } from './find-secrets.ts';
export type { Secret } from './scanner.ts';
export { SecretMask } from './secret-mask.ts';
