// What a previewed page tells the dashboard. The page's own code can say these too, so they are only ever shown.
export const LIMITS = {
  address: 'The page asked for something outside the project, which a preview cannot reach',
  database: 'The page uses IndexedDB, which a preview does not have',
  worker: 'The page starts a worker, which a preview cannot run',
  download: 'The page offers a download, which a preview cannot save',
  window: 'The page opens a window, which a preview cannot do',
  error: 'The page had an error',
};

export type Notice = { saved: string } | { limit: keyof typeof LIMITS; detail: string };

export function tell(notice: Notice): void {
  parent.postMessage(notice, '*');
}
