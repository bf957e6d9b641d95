import { ForgeError } from './errors.ts';

const SCP_FORM = /^(?:[^@/:]+@)?(\[[^\]]+\]|[^@/:]+):(?!\/\/)\/?(.+)$/;
const NAME = /^(?!\.+$)[\w.+-]+$/;

export function httpUrl(text: string): URL | null {
  const url = URL.parse(text);
  return url && /^https?:$/.test(url.protocol) ? url : null;
}

/**
 * A repository's path on its forge, such as `owner/name`. SSH often has a host name of its own, so only an
 * HTTP address must be on the forge's host.
 */
export function repositoryPath(repositoryUrl: string, webUrl: URL, hasSubgroups: boolean): string {
  const url = URL.parse(repositoryUrl.trim().replace(SCP_FORM, 'ssh://$1/$2'));
  const isHttp = url !== null && /^https?:$/.test(url.protocol);
  const root = isHttp ? webUrl.pathname.replace(/\/*$/, '/') : '/';
  const isOnForge = isHttp ? url.hostname === webUrl.hostname : url?.protocol === 'ssh:';
  const path = isOnForge && url?.pathname.startsWith(root) ? url.pathname.slice(root.length) : '';
  const names = path.replace(/(\.git)?\/*$/, '').split('/');

  const hasRightDepth = hasSubgroups ? names.length >= 2 && !names.includes('-') : names.length === 2;
  if (hasRightDepth && names.every((name) => NAME.test(name))) return names.join('/');
  // The address is not repeated whole, since it may hold a password.
  const shown = url?.host ? `${url.host}${url.pathname}` : 'The address';
  const example = `${webUrl.origin}${webUrl.pathname.replace(/\/+$/, '')}/OWNER/NAME`;
  throw new ForgeError(`${shown} is not a repository on this forge. Give one such as ${example}.`);
}
