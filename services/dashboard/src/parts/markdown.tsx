import MarkdownIt from 'markdown-it';
import { useMemo } from 'preact/hooks';

// Raw HTML is escaped, an image becomes its description, and a link leads to the web or is left as text.
const markdown = new MarkdownIt({ html: false });
markdown.validateLink = (url) => /^(https?:\/\/|mailto:)/i.test(url);
markdown.renderer.rules.image = (tokens, index) => markdown.utils.escapeHtml(tokens[index]?.content ?? '');
markdown.renderer.rules.link_open = (tokens, index, options, _env, renderer) => {
  tokens[index]?.attrSet('target', '_blank');
  tokens[index]?.attrSet('rel', 'noopener noreferrer');
  return renderer.renderToken(tokens, index, options);
};

/** These may scroll, which a keyboard must be able to do. */
const SCROLLING = /<(pre|table)>/g;

export function Markdown({ text }: { text: string }) {
  const html = useMemo(() => markdown.render(text).replace(SCROLLING, '<$1 tabindex="0">'), [text]);
  return <div class="prose" dangerouslySetInnerHTML={{ __html: html }} />;
}
