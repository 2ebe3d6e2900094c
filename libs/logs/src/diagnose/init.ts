import { SECOND } from '@podrace/protocol';
import type { RecordOf, TraceRecord } from '@podrace/protocol';
import { hasTopic } from '../topics';
import { isDecision, isRestart, isStart } from './signature';
import type { Signature } from './signature';

/** No start call that is going to succeed leaves a container created for this long. */
const STUCK_US = 10 * SECOND;

function isNewSandbox(record: TraceRecord): boolean {
  return (
    isDecision(record, 'create-sandbox') || (record.kind === 'truth' && record.sandbox && record.state === 'running')
  );
}

/** An init container that the kubelet had moved past starts again in the same sandbox. */
export const initRerun: Signature = (watch) => {
  const done = new Map<string | undefined, TraceRecord[]>();
  return (record) => {
    if (hasTopic(record, 'init-done')) done.set(record.container, [record]);
    else if (done.size === 0) return;
    else if (isNewSandbox(record)) done.clear();
    else if (record.kind === 'truth' && record.state === 'removed') done.get(record.container)?.splice(1, 1, record);
    else if (record.kind === 'decision' && record.action === 'start' && record.believed !== 'created')
      done.get(record.container)?.push(record);
    else if (isStart(record) && record.sandboxId !== 'unknown') {
      const evidence = done.get(record.container);
      const regular = watch.life.runningRegular();
      if (evidence?.at(-1)?.kind !== 'decision' || regular === undefined) return;
      const why = `init container ${record.container} had finished and ${regular.container} had started, yet it ran again in the same sandbox`;
      watch.match({ name: 'init-rerun', why, evidence: [...evidence, regular, record] });
    }
  };
};

/** After a restart, a pod whose containers run is published as still initialising. */
export const initStatusLost: Signature = (watch) => {
  const name = 'init-status-lost';
  const { life } = watch;
  let initDone: TraceRecord | undefined;
  let restart: TraceRecord | undefined;
  let pending: TraceRecord | undefined;
  /** The PLEG's word, since the restart, that a regular container runs. */
  let announced: TraceRecord | undefined;
  let missing: RecordOf<'log'> | undefined;
  let acted = false;
  let published = false;

  return (record) => {
    if (hasTopic(record, 'init-done')) initDone = record;
    else if (isRestart(record)) [restart, pending, announced, missing] = [record, undefined, undefined, undefined];
    else if (hasTopic(record, 'started') && record.sandbox !== true && life.roleOf(record.container) === 'regular')
      announced = record;
    else if (hasTopic(record, 'phase')) {
      pending = record.value === 'Pending' ? record : undefined;
      if (pending === undefined && !published) watch.retract(name);
    } else if (hasTopic(record, 'init-missing')) {
      missing = record;
      if (record.value !== 'published' || life.roleOf(record.container) !== 'init') return;
      published = true;
      const why = `init container ${record.container} is published as waiting while the pod's containers run`;
      watch.match({ name, why, evidence: [initDone, restart, record] });
    } else if (record.kind === 'worker' && record.event === 'enter') [missing, acted] = [undefined, false];
    else if (record.kind === 'decision') {
      acted = true;
      // The pod was Pending for a reason of its own.
      if (record.action === 'start' || record.action === 'create-sandbox') watch.retract(name);
    } else if (hasTopic(record, 'idle') && pending !== undefined && !acted) {
      const regular = life.runningRegular();
      const wasDone = initDone !== undefined && restart !== undefined && announced !== undefined;
      const isMissing = missing !== undefined && life.roleOf(missing.container) === 'init';
      if (regular === undefined || !(wasDone || isMissing)) return;
      const why = `${regular.container} is running and the kubelet has nothing to start, but it publishes the pod as Pending: it has lost the status of init container ${(missing ?? initDone)?.container}`;
      watch.match({ name, why, evidence: [initDone, restart, announced ?? regular, pending, missing, record] });
    }
  };
};

/** An init container is left created, and syncs do nothing about it. */
export const initStuckCreated: Signature = (watch) => {
  const name = 'init-stuck-created';
  let failure: TraceRecord | undefined;
  let left: TraceRecord | undefined;
  return (record) => {
    const { container } = record;
    if (hasTopic(record, 'start-failed')) failure = record;
    else if (record.kind === 'decision' && record.reason === 'created-init-ignored') {
      left ??= record;
      const failed = failure !== undefined && failure.container === container;
      if (!failed && record.atUs - left.atUs < STUCK_US) return;
      const why = `${failed ? `the start of init container ${container} failed, and the next sync` : `sync after sync`} left ${failed ? 'it' : container} created and did nothing`;
      watch.match({ name, why, evidence: [failed ? failure : left, record] });
    } else if (left !== undefined && (isStart(record) || isDecision(record, 'start'))) {
      watch.retract(name);
      failure = left = undefined;
    }
  };
};

/** In a new sandbox, a regular container starts after only some of the init containers have. */
export const initSkipped: Signature = (watch) => {
  const plain = new Set<string | undefined>();
  const started = new Map<string | undefined, TraceRecord>();
  let sandbox: TraceRecord | undefined;
  return (record) => {
    if (hasTopic(record, 'init-done')) plain.add(record.container);
    else if (plain.size < 2) return;
    else if (isDecision(record, 'create-sandbox')) {
      sandbox = record;
      started.clear();
    } else if (isDecision(record, 'start') && sandbox !== undefined) {
      if (watch.life.roleOf(record.container) !== 'regular') return void started.set(record.container, record);
      // The first one's line shows that lines of this kind are in the log, as all of theirs were before.
      const [first] = plain;
      const skipped = [...plain].find((container) => !started.has(container));
      if (started.has(first) && skipped !== undefined) {
        const why = `in a new sandbox, the kubelet went from init container ${first} to ${record.container} without ${skipped}`;
        watch.match({ name: 'init-skipped-after-reboot', why, evidence: [sandbox, started.get(first), record] });
      }
      sandbox = undefined;
    }
  };
};
