interface Address {
  url: string;
  accessKey: string | undefined;
}

/** The key goes into the fragment, which a browser sends to no server. */
export function dashboardLink({ url, accessKey }: Address, job?: string): string {
  if (!accessKey) return job ? `${url}/#/jobs/${encodeURIComponent(job)}` : `${url}/`;
  return `${url}/#${new URLSearchParams({ key: accessKey, ...(job && { job }) }).toString()}`;
}

/** Signed in only for a person at a terminal, since other output ends up in logs. */
export function jobAddress(address: Address, job: string): string {
  return process.stdout.isTTY && process.stderr.isTTY ? dashboardLink(address, job) : address.url;
}
