import { Judge } from '@podrace/invariants';
import { Story } from '@podrace/report';
import { chromeTrace, figureSvg } from '@podrace/timeline';
import type { Run } from '@podrace/timeline';
import { traceLine } from '@podrace/trace';
import type { JSX } from 'preact';
import { download, fileStem } from '../browser';
import type { ViewState } from '../timeline/view-state';
import { scenarioText } from './scenario-text';

function storyOf({ header, records, result }: Run): string {
  const story = new Story(header);
  const judge = new Judge(header, story.onViolation);
  for (const record of records) {
    judge.observe(record);
    story.observe(record);
  }
  return `${story.render(result)}\n`;
}

/** `changed` is whether the run is no longer the recorded one. */
export function Exports({ run, state, changed }: { run: Run; state: ViewState; changed: boolean }): JSX.Element {
  const { header, records } = run;
  const offer = (
    label: string,
    title: string,
    suffix: string,
    type: string,
    parts: () => Iterable<string>,
  ): JSX.Element => (
    <button title={title} onClick={() => download(fileStem(header.scenario.name) + suffix, type, parts())}>
      {label}
    </button>
  );
  const figure = (): string[] => [figureSvg(state.panels.value, state.view.value, state.width.value)];
  return (
    <span class="exports" role="group" aria-label="Download">
      <span class="muted">Download</span>
      <span class="group">
        {header.scenario.steps.length > 0 &&
          offer('Scenario', 'The scenario with these settings', '.yaml', 'application/yaml', () => [
            scenarioText(run, changed),
          ])}
        {offer('SVG', 'This view as a picture', '.svg', 'image/svg+xml', figure)}
        {offer('Text', 'The story, for an issue', '.txt', 'text/plain', () => [storyOf(run)])}
        {offer('Perfetto', 'Chrome trace JSON', '.perfetto.json', 'application/json', () => chromeTrace(run))}
        {offer('Trace', 'The records, as JSON Lines', '.jsonl', 'application/x-ndjson', () =>
          [header, ...records].map(traceLine),
        )}
      </span>
    </span>
  );
}
