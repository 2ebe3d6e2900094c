import type { TraceRecord } from '@podrace/protocol';
import type { Scenario } from '@podrace/scenario';
import type { Share, Sweep, SweptHop } from '@podrace/search';
import type { TraceHeader } from '@podrace/trace';

interface Job {
  scenario: Scenario;
  seed: number;
}

/** What the page may ask of its worker. */
export interface Jobs {
  run: { request: Job; reply: { header: TraceHeader; records: TraceRecord[] } };
  hash: { request: Job; reply: string };
  sweep: { request: Job & { hop: SweptHop; toUs: number }; reply: Sweep };
  shares: { request: Job & { hop: SweptHop; delaysUs: number[]; seeds: number }; reply: Share[] };
}

export type Request = { [J in keyof Jobs]: { job: J } & Jobs[J]['request'] }[keyof Jobs];
/** Holds a sweep between two of its runs, or lets it go on. It has no reply. */
export type Pause = { paused: boolean };
export type Reply = { value: unknown } | { error: string };
