import { spawnSync } from 'node:child_process';

export function percentile(samples: readonly number[], share: number): number {
  const sorted = samples.toSorted((a, b) => a - b);
  return sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * share))] ?? Number.NaN;
}

export function median(samples: readonly number[]): number {
  return percentile(samples, 0.5);
}

export async function timeMs(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export async function medianMs(times: number, work: (index: number) => unknown): Promise<number> {
  const samples: number[] = [];
  for (let i = 0; i < times; i++) samples.push(await timeMs(() => work(i)));
  return median(samples);
}

/** The wall time of one whole Node process. */
export function processMs(args: readonly string[]): number {
  const start = performance.now();
  spawnSync(process.execPath, args, { stdio: 'ignore' });
  return performance.now() - start;
}

/** The heap that survives a collection. Suites run under `--expose-gc`. */
export function liveHeapMb(): number {
  globalThis.gc?.();
  return process.memoryUsage().heapUsed / 2 ** 20;
}

export function figure(value: number): string {
  return value.toLocaleString('en-US', { maximumSignificantDigits: 3 });
}

/** Prints a measured figure beside its target, and fails the process if it falls short. */
export function target(what: string, value: number, bound: { atMost: number } | { atLeast: number }): void {
  const met = 'atMost' in bound ? value <= bound.atMost : value >= bound.atLeast;
  const wanted = 'atMost' in bound ? `at most ${figure(bound.atMost)}` : `at least ${figure(bound.atLeast)}`;
  console.log(`${met ? 'met   ' : 'MISSED'} ${what}: ${figure(value)} (${wanted})`);
  if (!met) process.exitCode = 1;
}

export function note(text: string): void {
  console.log(`       ${text}`);
}
