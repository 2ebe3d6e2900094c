import type { Scheduler } from '@podrace/sim';

const STEPS_PER_MESSAGE = 128;

/**
 * A browser settles every promise after each listener that it calls, so one message with many listeners pays for many
 * steps. A message for each step would be most of a run's time.
 */
export function browserScheduler(): Scheduler {
  const { port1: receiver, port2: sender } = new MessageChannel();
  const waiting: (() => void)[] = [];
  let posted = false;
  const post = (): void => {
    if (posted || waiting.length === 0) return;
    posted = true;
    sender.postMessage(null);
  };
  for (let i = 0; i < STEPS_PER_MESSAGE; i++) receiver.addEventListener('message', () => waiting.shift()?.());
  receiver.addEventListener('message', () => {
    posted = false;
    post();
  });
  receiver.start();
  const settle = (next: () => void): void => {
    waiting.push(next);
    post();
  };
  return { settle, breathe: settle };
}
