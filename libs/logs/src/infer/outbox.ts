import { MINUTE } from '@podrace/protocol';
import type { LogBody, RecordBody, RecordId, Service, TraceRecord, TraceSink } from '@podrace/protocol';
import type { Mark } from '../facts/fact';
import { TimeQueue } from '../time-queue';
import type { Topic } from '../topics';
import type { Life } from './life';
import type { PodNames } from './names';

/** How long a record waits for the lines that explain it: a late event tells of a start that is long past. */
const HINDSIGHT_US = 2 * MINUTE;
const MAX_WAITING = 20_000;
const NO_CAUSES: readonly RecordId[] = [];
const DEFAULT_GRACE_SECONDS = 30;

export type Note = Omit<LogBody, 'kind' | 'topic'> & { topic: Topic };

/** Holds records back until later lines have had their say, then writes them in time order. */
export class Outbox {
  /** On the calendar: the trace's time zero. */
  zeroUs = 0;
  private readonly waiting = new TimeQueue<{ atUs: number; write: () => void }>();
  private writtenUs = -Infinity;
  private sequence = 0;

  constructor(
    private readonly sink: TraceSink,
    private readonly names: PodNames,
    /** Whether to write `life` and `truth` records. Without them nothing is held back. */
    readonly inferred: boolean,
    private readonly incarnation: number,
  ) {}

  later(atUs: number, write: () => void): void {
    this.waiting.add({ atUs, write });
  }

  /** Writes what has waited long enough, now that the log has reached `nowUs`. */
  advance(nowUs: number): void {
    const untilUs = this.inferred ? nowUs - HINDSIGHT_US : Infinity;
    for (let next; (next = this.waiting.take(untilUs, MAX_WAITING)) !== undefined;) next.write();
  }

  /** A record about the node. */
  node(mark: Mark, body: RecordBody): void {
    this.later(mark.atUs, () => this.write(mark, 'kubelet', body));
  }

  /** A record about a life. `body` is called when it is written, so it sees what has been learnt since. */
  pod(life: Life, mark: Mark, body: () => RecordBody): void {
    this.later(mark.atUs, () => {
      const record = body();
      if (record.kind === 'worker' && record.event === 'wait') life.cause = undefined;
      const inTurn = record.kind === 'worker' || record.kind === 'decision';
      const id = this.writeAbout(life, mark, 'kubelet', record, inTurn ? life.cause : undefined);
      if (record.kind === 'worker') life.cause = record.event === 'wait' || record.event === 'enter' ? id : undefined;
    });
  }

  note(life: Life, mark: Mark, note: Note): void {
    this.pod(life, mark, () => ({ kind: 'log', ...note }));
  }

  life(life: Life, mark: Mark, change: 'added' | 'deleted'): void {
    if (this.inferred) this.later(mark.atUs, () => this.writeLife(life, mark, change === 'deleted'));
  }

  writeAbout(life: Life, mark: Mark, service: Service, body: RecordBody, cause?: RecordId): RecordId {
    if (this.inferred && life.shownPlan === undefined) this.writeLife(life, mark);
    body.pod = life.pod.key ??= this.names.keyOf(life.pod.name, life.isStatic);
    body.uid = this.inferred ? (life.shownUid ??= life.uid ?? `line-${life.first.line}`) : life.uid;
    return this.write(mark, service, body, cause);
  }

  /** Its deletion; otherwise its beginning, or an update if more of its containers are known by now. */
  writeLife(life: Life, mark: Mark, deleted = false): void {
    if (deleted) this.writeLife(life, mark);
    const roles = [...life.roles];
    const plan = roles.join();
    if (!deleted && (plan === life.shownPlan || life.shownDeleted)) return;
    const change = deleted ? 'deleted' : life.shownPlan === undefined ? 'added' : 'updated';
    life.shownPlan = plan;
    life.shownDeleted = deleted;
    this.writeAbout(life, mark, 'lab', {
      kind: 'life',
      change,
      pod: '',
      uid: '',
      source: life.isStatic ? 'file' : 'api',
      containers: roles
        .map(([name, role]) => ({ name, role: role === 'plain-init' ? ('init' as const) : role }))
        .sort((a, b) => Number(a.role === 'regular') - Number(b.role === 'regular')),
      restartPolicy: 'Always',
      graceSeconds: life.graceSeconds ?? DEFAULT_GRACE_SECONDS,
    });
  }

  private write(mark: Mark, service: Service, body: RecordBody, cause?: RecordId): RecordId {
    const record = body as TraceRecord;
    record.id = `${service}:${this.incarnation}:${++this.sequence}`;
    record.atUs = this.writtenUs = Math.max(this.writtenUs, mark.atUs - this.zeroUs);
    record.service = service;
    record.causes = cause === undefined ? NO_CAUSES : [cause];
    record.line = mark.line;
    if (mark.file !== undefined) record.file = mark.file;
    this.sink(record);
    return record.id;
  }
}
