import { SECOND } from '@podrace/protocol';
import { capitalised, firstIndex, told } from '@podrace/timeline';
import type { Diagram, Event } from '@podrace/timeline';
import type { JSX } from 'preact';
import type { ViewState } from './view-state';

const MAX_LINKS = 5;

/** What each strip says just before the event, and just after. */
function statesAround({ strips }: Diagram, { index }: Event): string[][] {
  let group = '';
  return strips.flatMap((strip) => {
    group = strip.group ?? group;
    const { segments, title, observed } = strip;
    const before = (limit: number): string =>
      segments[firstIndex(segments.length, (i) => (segments[i]?.from.index ?? 0) >= limit) - 1]?.text ?? '–';
    return observed ? [[`${group}, ${title}`, before(index), before(index + 1)]] : [];
  });
}

/** The selected event: what it says, what it changed, its causes and effects, and its record. */
export function Details({ state }: { state: ViewState }): JSX.Element | null {
  const { panel = 0, event } = state.selection.value ?? {};
  const diagram = state.diagrams.value[panel];
  if (event === undefined || diagram === undefined) return null;
  const { run } = diagram;
  const links = (title: string, events: readonly Event[]): JSX.Element | false =>
    events.length > 0 && (
      <>
        <h4>{title}</h4>
        {events.slice(0, MAX_LINKS).map((other) => (
          <button key={other.index} class="link" onClick={() => state.reveal(panel, other)}>
            {told(run, other)}
          </button>
        ))}
      </>
    );
  const line = event.line === undefined ? '' : `, ${event.file ?? 'line'} ${event.line}`;
  return (
    <aside class="details" aria-label="Selected event">
      <header>
        <h3>{capitalised(told(run, event))}</h3>
        <span class="muted">{`${(event.atUs / SECOND).toFixed(6)}s, ${event.id}${line}`}</span>
        <button aria-label="Close" onClick={() => state.select(panel, undefined)}>
          ✕
        </button>
      </header>
      <div>
        {links('Caused by', run.causesOf(event))}
        {links('Led to', run.effectsOf(event))}
      </div>
      <table>
        <thead>
          <tr>
            <td />
            <th>Before</th>
            <th>After</th>
          </tr>
        </thead>
        <tbody>
          {statesAround(diagram, event).map(([name, before, after], i) => (
            <tr key={i}>
              <th>{name}</th>
              <td>{before}</td>
              <td>{before === after ? after : <b>{after}</b>}</td>
            </tr>
          ))}
        </tbody>
      </table>
      <pre tabIndex={0}>{JSON.stringify({ ...event, index: undefined }, null, 2)}</pre>
    </aside>
  );
}
