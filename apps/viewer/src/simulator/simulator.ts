import type { Jobs, Pause, Reply } from './protocol';

/** worker.ts, bundled. A page opened from a file may start a worker only from a Blob. */
declare const WORKER_SOURCE: string;

let workerUrl: string | undefined;

/** The simulator on a thread of its own. It does one job at a time, in order. */
export class Simulator {
  private worker: Worker | undefined;
  private queue: Promise<unknown> = Promise.resolve();

  ask<J extends keyof Jobs>(job: J, request: Jobs[J]['request']): Promise<Jobs[J]['reply']> {
    workerUrl ??= URL.createObjectURL(new Blob([WORKER_SOURCE], { type: 'text/javascript' }));
    const worker = (this.worker ??= new Worker(workerUrl));
    const send = (): Promise<Jobs[J]['reply']> =>
      new Promise((resolve, reject) => {
        worker.onmessage = ({ data }: MessageEvent<Reply>) =>
          'error' in data ? reject(new Error(data.error)) : resolve(data.value as Jobs[J]['reply']);
        worker.onerror = ({ message }) => reject(new Error(message || 'the browser did not start the simulator'));
        worker.postMessage({ job, ...request });
      });
    const reply = this.queue.then(send);
    this.queue = reply.catch(() => undefined);
    return reply;
  }

  pause(paused: boolean): void {
    this.worker?.postMessage({ paused } satisfies Pause);
  }

  /** What has been asked is never answered. */
  stop(): void {
    this.worker?.terminate();
    this.worker = undefined;
    this.queue = Promise.resolve();
  }
}
