// Sent to the browser as source text, like the functions of in-page.ts.
import type { PageElement, PageNode } from './in-page.ts';

interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

interface DrawnElement extends PageElement {
  attributes: Iterable<{ name: string; value: string }>;
  checked?: boolean;
  cloneNode(): DrawnElement;
  toDataURL(): string;
  getBoundingClientRect(): Box;
}

declare const scrollX: number;
declare const scrollY: number;
declare function getComputedStyle(element: PageElement): { display: string };

export function readAppearance(roots: DrawnElement[]) {
  const SHOWN = /^(class|style|src|disabled|open|data-.*|aria-(pressed|checked|selected|expanded))$/;
  const POINTING = /hover|focus|ripple/i;
  const FIELD =
    'textarea, select, input:not([type=checkbox], [type=radio]), [contenteditable]:not([contenteditable=false])';
  const parts: string[] = [];
  const fieldValues: string[] = [];
  /** Canvases whose pixels only a screenshot shows: WebGL reads as blank, and a picture from a file bars reading. */
  const unreadable: Box[] = [];
  const isElement = (node: PageNode): node is DrawnElement => node.nodeType === 1;

  function readCanvas(canvas: DrawnElement): void {
    try {
      const pixels = canvas.toDataURL();
      if (pixels !== canvas.cloneNode().toDataURL()) return void parts.push(pixels);
    } catch {
      // It is barred.
    }
    const { x, y, width, height } = canvas.getBoundingClientRect();
    unreadable.push({ x: x + scrollX, y: y + scrollY, width, height });
  }

  function readAttributes(element: DrawnElement): string[] {
    const isDrawing = element.matches('svg *, progress, meter');
    return [...element.attributes].flatMap(({ name, value }) => {
      if (!(isDrawing || SHOWN.test(name)) || POINTING.test(name)) return [];
      const words = value.split(/\s+/).filter((word) => word && !(name === 'class' && POINTING.test(word)));
      if (words.length === 0 && (name === 'class' || name === 'style')) return [];
      return `${name}=${(name === 'class' ? words.toSorted() : words).join(' ')}`;
    });
  }

  function visit(element: DrawnElement): void {
    if (getComputedStyle(element).display !== 'contents' && !element.checkVisibility()) return;
    parts.push(`<${element.localName}`, ...readAttributes(element).toSorted(), element.checked ? 'on>' : '>');
    if (element.localName === 'canvas') return readCanvas(element);
    if (element.matches(FIELD)) {
      fieldValues.push(typeof element.value === 'string' ? element.value : (element.textContent ?? ''));
      if (element.localName === 'select') parts.push(element.textContent ?? '');
      return;
    }
    for (const child of [...(element.shadowRoot?.childNodes ?? []), ...element.childNodes]) {
      if (isElement(child)) visit(child);
      else if (child.nodeType === 3 && child.textContent?.trim()) parts.push(child.textContent.trim());
    }
    parts.push('</>');
  }

  for (const root of roots) visit(root);
  return { parts, fieldValues, unreadable };
}

/** Null unless it is a field that a person can write in. */
export function editedValue(element: PageElement): string | null {
  if (!element.matches(':read-write')) return null;
  return typeof element.value === 'string' ? element.value : element.textContent;
}
