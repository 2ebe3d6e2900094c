import type { ComponentChildren, JSX } from 'preact';

/** A page with only one thing to say. */
export function Notice({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <main class="card notice">
      <h1>{title}</h1>
      <div>{children}</div>
    </main>
  );
}
