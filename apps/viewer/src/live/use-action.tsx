import { messageOf } from '@podrace/protocol';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { LiveLab } from './live-lab';

/** Does something to the lab. `said` is its answer or its refusal, to show beside the control. */
export function useAction(lab: LiveLab): { act: (work: () => Promise<unknown>) => void; said: JSX.Element } {
  const [answer, setAnswer] = useState({ text: '', refused: false });
  const act = (work: () => Promise<unknown>): void =>
    void work()
      .then((reply) => setAnswer({ text: (reply as { done?: string } | undefined)?.done ?? '', refused: false }))
      .then(() => lab.refresh())
      .catch((error: unknown) => setAnswer({ text: messageOf(error), refused: true }));
  const said = (
    <p role="status" class={answer.refused ? 'said warning' : 'said muted'}>
      {answer.text}
    </p>
  );
  return { act, said };
}
