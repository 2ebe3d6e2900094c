import type { TraceRecord, TraceSink } from '@podrace/protocol';
import { traceLine } from '@podrace/trace';
import type { TraceHeader } from '@podrace/trace';
import type { Writable } from 'node:stream';
import { Refusal } from '../refusal';

const RECENT_RECORDS = 10_000;
const MAX_READERS = 32;
/** How far a reader may fall behind before it is cut off. */
const BACKLOG_BYTES = 16 * 2 ** 20;

/** One trace, for readers that come and go. It never waits for a reader. */
export class Feed {
  private older: TraceRecord[] = [];
  private newer: TraceRecord[] = [];
  private unsent = '';
  private readonly readers = new Set<Writable>();
  private ended = false;

  constructor(
    private readonly header: TraceHeader,
    private readonly backlogBytes = BACKLOG_BYTES,
  ) {}

  readonly observe: TraceSink = (record) => {
    if (this.newer.push(record) === RECENT_RECORDS / 2) [this.older, this.newer] = [this.newer, []];
    if (this.readers.size === 0) return;
    if (this.unsent === '') queueMicrotask(() => this.send());
    this.unsent += traceLine(record);
  };

  /** Writes the header and the recent records, then each new one until the trace ends. */
  attach(reader: Writable): void {
    if (this.readers.size >= MAX_READERS)
      throw new Refusal(503, `${MAX_READERS} clients are reading the trace already.`);
    this.send();
    reader.write([this.header, ...this.older, ...this.newer].map(traceLine).join(''));
    if (this.ended) return void reader.end();
    this.readers.add(reader);
    reader.on('close', () => this.readers.delete(reader));
  }

  end(): void {
    this.send();
    this.ended = true;
    for (const reader of this.readers) reader.end();
    this.readers.clear();
  }

  private send(): void {
    if (this.unsent === '') return;
    const chunk = Buffer.from(this.unsent);
    this.unsent = '';
    for (const reader of this.readers) {
      if (reader.writableLength <= this.backlogBytes) reader.write(chunk);
      else {
        this.readers.delete(reader);
        reader.destroy();
      }
    }
  }
}
