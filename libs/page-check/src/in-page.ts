/**
 * These functions are sent to the browser as source text, so each uses nothing from outside itself.
 * The DOM's own types would apply to the whole project; the few that are needed are declared here.
 */

export interface PageNode {
  nodeType: number;
  textContent: string | null;
  childNodes: Iterable<PageNode>;
}

export interface PageElement extends PageNode {
  localName: string;
  innerText?: string;
  value?: unknown;
  shadowRoot: PageNode | null;
  labels?: Iterable<PageElement> | null;
  selectedOptions?: Iterable<PageElement>;
  assignedNodes?(): PageNode[];
  matches(selector: string): boolean;
  getAttribute(name: string): string | null;
  checkVisibility(options?: object): boolean;
}

declare function getComputedStyle(element: PageElement): {
  display: string;
  cursor: string;
  visibility: string;
};

/** Something that a step can aim at. */
export interface Target {
  /** `control` is a real button, link or box; `clickable` only looks like one. */
  kind: 'field' | 'control' | 'clickable' | 'text';
  /** Its text, labels, placeholder and title. */
  names: string[];
}

export interface Reading {
  /** Visible text outside controls. */
  content: string;
  /** The same with the controls' labels in their places. */
  everything: string;
  labels: string[];
  fieldValues: string[];
  targets: Target[];
  /** In the order of `targets`. It stays in the browser. */
  elements: PageElement[];
}

/** What a person sees under the roots. A root does not count as a control, even if it is one. */
export function readElements(roots: PageElement[]): Reading {
  const CONTROL =
    'button, a[href], summary, [role=button], [role=link], [role=tab], [role=menuitem], input:is([type=button], [type=submit], [type=reset], [type=image], [type=checkbox], [type=radio])';
  const FIELD = 'input, textarea, select, [contenteditable]:not([contenteditable=false])';
  const reading: Reading = {
    content: '',
    everything: '',
    labels: [],
    fieldValues: [],
    targets: [],
    elements: [],
  };
  const isElement = (node: PageNode): node is PageElement => node.nodeType === 1;

  function write(text: string, isLabel: boolean): void {
    reading.everything += text;
    if (isLabel) reading.labels.push(`${reading.labels.pop() ?? ''}${text}`);
    else reading.content += text;
  }

  function kindOf(element: PageElement, parentCursor: string): Target['kind'] {
    if (element.matches(CONTROL)) return 'control';
    if (element.matches(FIELD)) return 'field';
    const looksClickable =
      (getComputedStyle(element).cursor === 'pointer' && parentCursor !== 'pointer') ||
      element.matches('[onclick], [data-key], .btn, .button, .key');
    return looksClickable ? 'clickable' : 'text';
  }

  function addTarget(element: PageElement, kind: Target['kind'], value: string): void {
    const names = [
      kind === 'field' ? null : element.innerText || value,
      ...[...(element.labels ?? [])].map((label) => label.innerText),
      ...['aria-label', 'placeholder', 'title', 'alt'].map((name) => element.getAttribute(name)),
    ];
    reading.targets.push({ kind, names: names.flatMap((name) => (name && name.length < 300 ? [name] : [])) });
    reading.elements.push(element);
  }

  function valueOf(element: PageElement): string {
    if (element.selectedOptions)
      return [...element.selectedOptions].map((option) => option.textContent).join(' ');
    const isShown = element.matches('textarea, input:not([type=checkbox], [type=radio], [type=password])');
    return isShown ? String(element.value) : '';
  }

  function visit(element: PageElement, parentCursor: string, inControl: boolean, isRoot = false): void {
    const { display, cursor, visibility } = getComputedStyle(element);
    if (display !== 'contents' && !element.checkVisibility()) return;
    const kind = kindOf(element, parentCursor);
    const value = valueOf(element);
    const startsControl = !isRoot && !inControl && (kind === 'control' || kind === 'clickable');
    const isLabel = inControl || startsControl;
    if (startsControl) reading.labels.push('');
    if (visibility === 'visible') addTarget(element, kind, value);
    const isSeen =
      visibility === 'visible' && (display === 'contents' || element.checkVisibility({ checkOpacity: true }));

    const gap = (display === 'inline' || display === 'contents') && !element.matches('br, text') ? '' : '\n';
    write(gap, isLabel);
    if (element.matches('input, textarea, select')) {
      if (isSeen && kind === 'field') reading.fieldValues.push(value);
      else if (isSeen) write(value, isLabel);
    } else {
      const slotted = element.assignedNodes?.() ?? [];
      for (const child of slotted.length > 0 ? slotted : (element.shadowRoot ?? element).childNodes) {
        if (isElement(child)) visit(child, cursor, isLabel);
        else if (child.nodeType === 3 && isSeen) write(child.textContent ?? '', isLabel);
      }
    }
    write(gap, isLabel);
  }

  for (const root of roots) {
    if (root.localName === 'title') write(root.textContent ?? '', false);
    else visit(root, 'auto', false, true);
    write('\n', false);
  }
  return reading;
}
