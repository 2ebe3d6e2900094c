import { timeLabel } from '@podrace/report';
import type { Diagram } from '@podrace/timeline';
import type { JSX } from 'preact';
import type { ViewState } from './view-state';

const ROLE_NAMES = { cause: 'a cause', late: 'the late news', context: 'context', violation: 'the violation' };

/** The numbered marks of a diagram, as sentences. */
export function Steps({ state, index, diagram }: { state: ViewState; index: number; diagram: Diagram }): JSX.Element {
  const selected = state.selection.value?.event;
  return (
    <ol class="steps" aria-label="How it happened">
      {diagram.explanation.steps.map(({ number, event, role, text }) => (
        <li key={number}>
          <button class={role} aria-current={event === selected} onClick={() => state.reveal(index, event)}>
            <i class={`badge ${role}`} title={ROLE_NAMES[role]}>
              {number}
            </i>
            <time>{timeLabel(event.atUs)}</time>
            <span>{text}</span>
          </button>
        </li>
      ))}
    </ol>
  );
}
