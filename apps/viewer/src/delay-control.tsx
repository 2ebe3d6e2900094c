import { formatDuration, parseDuration } from '@podrace/protocol';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { delayAtShare, shareOfDelay } from './delay-scale';

const NOTCHES = 200;

interface DelayControlProps {
  /** What is delayed, for a screen reader. */
  name: string;
  /** Undefined for a hold, which has no length of its own. */
  delayUs: number | undefined;
  maxUs: number;
  /** Delays at which the verdict changes. */
  edgesUs?: readonly number[];
  disabled?: boolean;
  /** Tells of a drag only once it is over. */
  onRelease?: boolean;
  onChange: (delayUs: number) => void;
}

/** A slider, and a box for an exact value. */
export function DelayControl({
  name,
  delayUs,
  maxUs,
  edgesUs = [],
  disabled,
  onRelease,
  onChange,
}: DelayControlProps): JSX.Element {
  // Several notches may round to one delay, so the slider keeps its own place while that is the delay in force.
  const [notch, setNotch] = useState({ at: 0, dragging: false });
  const [draft, setDraft] = useState<string>();
  const delayAt = (at: number): number => delayAtShare(at / NOTCHES, maxUs);
  const shownUs = notch.dragging ? delayAt(notch.at) : delayUs;
  const text = shownUs === undefined ? '' : formatDuration(shownUs);
  const read = (typed: string): number | undefined =>
    typed.trim() === '0' ? 0 : parseDuration(typed.replaceAll(' ', ''));
  const slide = (at: number, over: boolean): void => {
    setNotch({ at, dragging: onRelease === true && !over });
    setDraft(undefined);
    if (over === (onRelease === true)) onChange(delayAt(at));
  };
  const commit = (box: HTMLInputElement): void => {
    const typedUs = read(box.value);
    if (typedUs === undefined) return void box.reportValidity();
    setDraft(undefined);
    onChange(typedUs);
  };
  const invalid = draft !== undefined && read(draft) === undefined;
  return (
    <span class="delay">
      <span class="slider">
        <input
          type="range"
          aria-label={`Delay of ${name}`}
          aria-valuetext={text}
          max={NOTCHES}
          value={delayAt(notch.at) === shownUs ? notch.at : Math.round(shareOfDelay(shownUs ?? 0, maxUs) * NOTCHES)}
          disabled={disabled}
          onInput={({ currentTarget }) => slide(currentTarget.valueAsNumber, false)}
          onChange={({ currentTarget }) => slide(currentTarget.valueAsNumber, true)}
        />
        {edgesUs.map((edgeUs) => (
          <i
            key={edgeUs}
            title={`The verdict changes at ${formatDuration(edgeUs)}`}
            style={{ '--at': shareOfDelay(edgeUs, maxUs) }}
          />
        ))}
      </span>
      <input
        type="text"
        aria-label={`Exact delay of ${name}`}
        aria-invalid={invalid}
        ref={(box) => box?.setCustomValidity(invalid ? 'Write a duration with its unit, such as 300ms or 1.5s.' : '')}
        placeholder="held"
        value={draft ?? text}
        disabled={disabled}
        onInput={({ currentTarget }) => setDraft(currentTarget.value)}
        onChange={({ currentTarget }) => commit(currentTarget)}
      />
    </span>
  );
}
