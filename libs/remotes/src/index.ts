export { forgeOf, issueAsIdea } from './forge-of.ts';
export { grantedUrl, removeGrant, saveGrant } from './grants.ts';
export { layOut } from './lay-out.ts';
export { Mirror, type RemoteRefs } from './mirror.ts';
export { describePullRequest } from './pull-request-text.ts';
export { findPushed, pushCommits } from './push.ts';
export { operatorsReach, repositoryKey, usersReach, withoutLogin, type Reach, type Remote } from './reach.ts';
export { RemoteError } from './remote-git.ts';
