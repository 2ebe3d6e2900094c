import { MINUTE, namesPod } from '@podrace/protocol';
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

/** Room for the fields of the common kinds. With one shape, the folds over a trace run several times as fast. */
function blankRecord(): TraceRecord {
  const _ = undefined;
  // prettier-ignore
  return {
    kind: _, event: _, work: _, waitedUs: _, detail: _, action: _, reason: _, believed: _, purpose: _, topic: _,
    type: _, value: _, message: _, state: _, instance: _, sandboxId: _, exitCode: _, why: _, pod: _, uid: _,
    container: _, attempt: _, sandbox: _, id: _, atUs: _, service: _, causes: _, line: _, file: _,
  } as unknown as TraceRecord;
}

export interface OutboxOptions {
  /**
   * False for the whole log of a running kubelet. It leaves out the records that are only inferred (`life`, `truth`),
   * and writes the others as their lines are pushed. Otherwise a record waits for the lines that may explain it.
   */
  inferred?: boolean;
  /** For the records' ids, when one trace takes several parsers' records. Default 1. */
  incarnation?: number;
  /** Only this pod's records, and the node's: `name`, `namespace/name` or a UID. */
  pod?: string;
  /** Called after the last record of a life that is long over. */
  onForget?: (key: string, uid: string) => void;
}

/** Holds records back until later lines have had their say, then writes them in time order. */
export class Outbox {
  /** On the calendar: the trace's time zero. */
  zeroUs = 0;
  readonly inferred: boolean;
  private readonly waiting = new TimeQueue<{ atUs: number; write: () => void }>();
  private writtenUs = -Infinity;
  private sequence = 0;

  constructor(
    private readonly sink: TraceSink,
    private readonly names: PodNames,
    private readonly options: OutboxOptions,
  ) {
    this.inferred = options.inferred ?? true;
  }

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

  writeAbout(life: Life, mark: Mark, service: Service, body: RecordBody, cause?: RecordId): RecordId | undefined {
    if (this.inferred && life.shownPlan === undefined) this.writeLife(life, mark);
    const pod = (life.pod.key ??= this.names.keyOf(life.pod.name, life.isStatic));
    const uid = this.inferred ? (life.shownUid ??= life.uid ?? `line-${life.first.line}`) : life.uid;
    return this.isWanted(life, pod) ? this.write(mark, service, body, cause, pod, uid) : undefined;
  }

  forget(life: Life, atUs: number): void {
    if (!this.inferred) return;
    this.later(atUs, () => {
      const { pod, shownUid, finished, lastExit, turn, wait } = life;
      // A UID that came back belongs to its new life.
      if (pod.key === undefined || shownUid === undefined || pod.lives.some(({ uid }) => uid === shownUid)) return;
      if (!finished && (lastExit ?? turn ?? wait) !== undefined) {
        this.writeAbout(life, { atUs }, 'kubelet', { kind: 'worker', event: 'finished', uid: '', detail: 'presumed' });
      }
      this.options.onForget?.(pod.key, shownUid);
    });
  }

  /** Its deletion; otherwise its beginning, or an update if more of its containers are known by now. */
  writeLife(life: Life, mark: Mark, deleted = false): void {
    if (deleted) this.writeLife(life, mark);
    const plan = life.planVersion;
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
      containers: [...life.roles]
        .map(([name, role]) => ({ name, role: role === 'plain-init' ? ('init' as const) : role }))
        .sort((a, b) => Number(a.role === 'regular') - Number(b.role === 'regular')),
      restartPolicy: 'Always',
      graceSeconds: life.graceSeconds ?? DEFAULT_GRACE_SECONDS,
    });
  }

  private isWanted(life: Life, key: string): boolean {
    const { pod } = this.options;
    return pod === undefined || namesPod(pod, key) || namesPod(pod, life.pod.name) || pod === life.uid;
  }

  private write(
    mark: Mark,
    service: Service,
    body: RecordBody,
    cause?: RecordId,
    pod?: string,
    uid?: string,
  ): RecordId {
    const record: TraceRecord = Object.assign(blankRecord(), body);
    record.pod = pod;
    record.uid = uid;
    record.id = `${service}:${this.options.incarnation ?? 1}:${++this.sequence}`;
    record.atUs = this.writtenUs = Math.max(this.writtenUs, mark.atUs - this.zeroUs);
    record.service = service;
    record.causes = cause === undefined ? NO_CAUSES : [cause];
    record.line = mark.line;
    record.file = mark.file;
    this.sink(record);
    return record.id;
  }
}
