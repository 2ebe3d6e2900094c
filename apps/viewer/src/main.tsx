import { Judge } from '@podrace/invariants';
import { Story } from '@podrace/report';
import { parseTrace, TRACE_ELEMENT } from '@podrace/trace';
import { render } from 'preact';

addEventListener('DOMContentLoaded', () => {
  const text = document.getElementById(TRACE_ELEMENT)?.textContent;
  if (text === undefined) return;
  const { header, records } = parseTrace(text);
  const story = new Story(header);
  const judge = new Judge(header, story.onViolation);
  for (const record of records) for (const fold of [story, judge]) fold.observe(record);
  render(<pre>{story.render(judge.result(''))}</pre>, document.body);
});
