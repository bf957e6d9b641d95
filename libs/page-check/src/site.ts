/** A page that a browser can load. */
export interface Site {
  url: string;
  /** What messages leave out of the addresses of its own files. */
  root: string;
  /** Plain files, with no server of the project's behind them. */
  isStatic: boolean;
  /** Whether they lie in an npm project, whose own server may be what resolves their imports. */
  hasPackages: boolean;
  close(): Promise<void>;
}

/** The page cannot be loaded, through the project's fault or the check's. */
export class SiteError extends Error {}
