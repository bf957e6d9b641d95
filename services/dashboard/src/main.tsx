import './without-eval.ts';
import { QueryClientProvider } from '@tanstack/preact-query';
import { render } from 'preact';
import { App } from './app.tsx';
import { queries } from './data/use-loaded.ts';

// A page's policy also says where its frames may navigate, and only the page knows its public address.
const policy = { httpEquiv: 'content-security-policy', content: `frame-src ${location.origin}/preview/` };
document.head.append(Object.assign(document.createElement('meta'), policy));

render(
  <QueryClientProvider client={queries}>
    <App />
  </QueryClientProvider>,
  document.body,
);
