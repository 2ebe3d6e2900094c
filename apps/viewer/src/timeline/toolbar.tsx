import { timeLabel } from '@podrace/report';
import { zoomed } from '@podrace/timeline';
import type { Signal } from '@preact/signals';
import type { JSX } from 'preact';
import type { ViewState } from './view-state';

const MAX_CHOICES = 300;

interface ToggleProps<T extends string> {
  label: string;
  choice: Signal<T>;
  names: Record<T, string>;
  onChange: () => void;
}

function Toggle<T extends string>({ label, choice, names, onChange }: ToggleProps<T>): JSX.Element {
  const choose = (value: T): void => {
    choice.value = value;
    onChange();
  };
  return (
    <span class="group" role="group" aria-label={label}>
      {(Object.keys(names) as T[]).map((value) => (
        <button key={value} aria-pressed={choice.value === value} onClick={() => choose(value)}>
          {names[value]}
        </button>
      ))}
    </span>
  );
}

function Pickers({ state }: { state: ViewState }): JSX.Element | null {
  const [diagram] = state.diagrams.value;
  if (diagram === undefined) return null;
  const { run, lives, explanation } = diagram;
  return (
    <>
      {run.violations.length > 1 && (
        <select
          aria-label="Violation to explain"
          onChange={({ currentTarget }) => state.explain(currentTarget.selectedIndex, undefined)}
        >
          {run.violations.slice(0, MAX_CHOICES).map((one, i) => (
            <option key={one.id} selected={one === explanation.violation}>
              {`${i + 1} of ${run.violations.length}: ${one.violation.invariant} at ${timeLabel(one.atUs)}`}
            </option>
          ))}
        </select>
      )}
      {run.lives.size > lives.length && (
        <select
          aria-label="Pod to show"
          value={explanation.uid}
          onChange={({ currentTarget: { value } }) => state.explain(0, value)}
        >
          {[...run.lives.values()].map(({ uid, label }, i) => (
            <option key={uid} value={uid}>{`Pod ${i + 1} of ${run.lives.size}: ${label}`}</option>
          ))}
        </select>
      )}
    </>
  );
}

export function Toolbar({ state }: { state: ViewState }): JSX.Element {
  // A view is in the units of its axis, so another axis begins afresh.
  const relaid = (): void => {
    state.reset();
    const selection = state.selection.value;
    if (selection !== undefined) state.reveal(selection.panel, selection.event);
  };
  const zoom = (factor: number) => () => state.move((view) => zoomed(view, factor));
  return (
    <div class="toolbar">
      <Toggle label="Axis" choice={state.mode} names={{ order: 'Event order', time: 'True time' }} onChange={relaid} />
      <Toggle
        label="Detail"
        choice={state.detail}
        names={{ key: 'Key events', all: 'Every message' }}
        onChange={relaid}
      />
      <span class="group" role="group" aria-label="Zoom">
        <button aria-label="Zoom out" title="Zoom out (S, or Ctrl and the wheel)" onClick={zoom(1 / 1.6)}>
          −
        </button>
        <button aria-label="Zoom in" title="Zoom in (W, or Ctrl and the wheel)" onClick={zoom(1.6)}>
          +
        </button>
        <button title="Back to the numbered steps (0)" onClick={() => state.reset()}>
          Steps
        </button>
        <button onClick={() => state.showAll()}>Whole run</button>
      </span>
      <Pickers state={state} />
      <ul class="legend" aria-label="Legend">
        <li>
          <i class="badge cause" /> cause
        </li>
        <li>
          <i class="badge late" /> the late news
        </li>
        <li>
          <i class="badge context" /> context
        </li>
        <li>
          <i class="swatch stale" /> not what is true
        </li>
        <li>◆ decision</li>
      </ul>
    </div>
  );
}
