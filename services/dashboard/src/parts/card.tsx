import type { ComponentChildren } from 'preact';
import type { Loaded } from '../data/use-loaded.ts';

interface Props {
  title: string;
  aside?: ComponentChildren;
  class?: string;
  children: ComponentChildren;
}

export function Card({ title, aside, class: style = '', children }: Props) {
  return (
    <section class={`card ${style}`} aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

export function Empty({ children }: { children: ComponentChildren }) {
  return <p class="empty">{children}</p>;
}

export function Failure({ text }: { text: string | undefined }) {
  return text ? (
    <p class="notice" data-tone="bad" role="alert">
      {text}
    </p>
  ) : null;
}

export function Output({ text, label = 'Output' }: { text: string; label?: string }) {
  return text.trim() ? (
    <pre role="group" aria-label={label} tabIndex={0}>
      {text.trim()}
    </pre>
  ) : null;
}

/** Shows what has been loaded, and above it why the latest try failed. */
export function Await<Value>(props: {
  loaded: Loaded<Value>;
  children: (value: Value) => ComponentChildren;
}) {
  const { value, failure } = props.loaded;
  return (
    <>
      <Failure text={failure} />
      {value === undefined ? !failure && <Empty>Loading…</Empty> : props.children(value)}
    </>
  );
}
