import type { PodPhase, PodSource, RecordId, TrueState, WorkType } from '@podrace/protocol';
import type { Mark, Role } from '../facts/fact';

/** One sandbox or container, pieced together from lines that each know a part of it. */
export class Instance {
  /** `Creating container in pod` gives a name and no id, and the PLEG an id and no name. */
  id?: string;
  container?: string;
  sandbox?: boolean;
  sandboxId?: string;
  attempt?: number;
  exitCode?: number;

  /** The kubelet set about creating it, and its start call had returned. */
  asked?: Mark;
  returned?: Mark;
  /** It has no id yet, and the next unknown one may be its. */
  open = false;
  /** Its id was matched by elimination. If the match is `doubted`, the id's lines prove nothing about it. */
  guessedUs?: number;
  doubted = false;
  /** It was asked for before the news of the one before it came, so its own news is late too. */
  queued = false;
  startFailed = false;
  /** The kubelet has done something since its start failed. */
  superseded = false;
  killed?: { atUs: number; graceUs: number };

  /** The earliest time by which each state is known to have been reached. */
  readonly reached: Partial<Record<TrueState, Mark>> = {};
  /** The latest time at which it is known to have been running. */
  aliveUs = -Infinity;
  /** When the kubelet heard of it, through the PLEG. */
  heardStartUs?: number;
  heardExitUs?: number;

  /** The last state put in the trace, and the id that it was put under. */
  shown?: TrueState;
  shownId?: string;
  /** It is shown as exited only because a successor started. */
  presumedGone = false;

  constructor(readonly first: Mark) {}

  get bornUs(): number {
    return this.asked?.atUs ?? this.reached.created?.atUs ?? this.first.atUs;
  }
}

export interface Turn {
  work: WorkType;
  enterUs: number;
  exited: boolean;
}

/** One UID, from add to finish, as far as the log shows it. */
export class Life {
  /** Unknown at first before 1.22, and at low verbosity: `SyncLoop ADD` has only names. */
  uid?: string;
  source?: PodSource;
  deleted = false;
  finished = false;
  graceSeconds?: number;
  phase?: PodPhase;
  lastUs: number;

  /** In the order first seen, which for init containers is the spec's. */
  readonly roles = new Map<string, Role>();
  planVersion = 0;
  /** Oldest first. */
  instances: Instance[] = [];
  sandboxId?: string;
  /** The log shows it get its first sandbox, so a container with no instance here never had one. */
  born = false;
  /** Ids that could belong to any of several containers. */
  unmatched = 0;

  wait?: { atUs: number; work: WorkType };
  turn?: Turn;
  /** The error line follows the exit line, and fills in its record. */
  lastExit?: { detail?: string };
  /** What the current sync has announced so far. */
  readonly starting = new Map<string, { refused: boolean }>();
  /** With the reason for each. */
  readonly killing = new Map<string, string>();
  readonly initStates = new Map<string, string>();
  sandboxAnnounced = false;
  startsInitOnly = false;
  /** The init containers started in this sandbox that the kubelet has not yet moved past. */
  initsPending: Instance[] = [];
  hookUs?: number;
  readonly probeRuns = new Map<string, Mark[]>();
  readonly probeResultsUs = new Map<string, number>();

  /** Fixed by its first record. */
  shownUid?: string;
  shownPlan?: number;
  shownDeleted = false;
  /** The record that the worker's next one follows from. */
  cause?: RecordId;
  readonly attempts = new Map<string, number>();

  constructor(
    readonly pod: LoggedPod,
    readonly first: Mark,
  ) {
    this.lastUs = first.atUs;
  }

  get isStatic(): boolean {
    return this.source === undefined ? /^[0-9a-f]{32}$/.test(this.uid ?? '') : this.source === 'file';
  }

  latest(container: string, atUs = Infinity): Instance | undefined {
    let found: Instance | undefined;
    for (const instance of this.instances) {
      if (instance.container !== container || instance.bornUs > atUs) continue;
      if (found === undefined || instance.bornUs >= found.bornUs) found = instance;
    }
    return found;
  }

  /** Ids may have been shortened by `crictl` or by hand. */
  byId(id: string): Instance | undefined {
    return this.instances.findLast(({ id: known }) => {
      if (known === undefined || known.length === id.length) return known === id;
      return Math.min(known.length, id.length) >= 6 && (known.startsWith(id) || id.startsWith(known));
    });
  }

  learnRole(container: string, role: Role): void {
    const known = this.roles.get(container);
    if (known === role) return;
    // A container is taken for a regular one until a line says otherwise.
    if (known === undefined || known === 'regular' || (known === 'init' && role !== 'regular') || role === 'sidecar') {
      this.roles.set(container, role);
      if (role !== 'plain-init' || known !== 'init') this.planVersion++;
    }
  }
}

/** All the lives of one name. */
export class LoggedPod {
  /** Oldest first. */
  lives: Life[] = [];
  /** Its name in the trace, fixed by its first record. */
  key?: string;
  /** The last line of the PLEG's latest batch about it, and of the batch before. */
  reportUs = -Infinity;
  earlierReportUs = -Infinity;
  /** Whether the log shows its instances being made, and can say which container each one that ended was. */
  counted = false;
  exitsNamed = true;
  restartCounts?: Map<string, number>;

  /** `name` is `namespace/name`, as the kubelet logs it. */
  constructor(readonly name: string) {}

  setRestartCount(container: string, count: number): void {
    (this.restartCounts ??= new Map()).set(container, count);
  }
}
