import { SECOND } from '@podrace/protocol';
import {
  parseFault,
  parseHandStep,
  parseScenario,
  scenarioDocument,
  scenarioOfPods,
  scenarioToYaml,
} from '@podrace/scenario';
import { Recording } from './recording';

const base = scenarioOfPods([], 'live');

function apply(recording: Recording, second: number, name: string, workloads = {}) {
  const pod = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name },
    spec: { containers: [{ name: 'app', image: 'x' }] },
  };
  const step = parseHandStep({ apply: pod, workloads });
  recording.step(second * SECOND, step.action, step.workloads);
}

/** As it reads once it has been saved and loaded. */
function saved(recording: Recording, fired = (id: string) => id !== 'idle') {
  return scenarioDocument(parseScenario(scenarioToYaml(recording.scenario(base, fired)), { name: 'saved' }));
}

test('time counts from the first thing done, and each fault lasts as long as it did', () => {
  const recording = new Recording();
  const fault = parseFault('{on: cri.event, delay: 1s}');
  recording.faultAdded('idle', fault, 5 * SECOND);
  recording.faultRemoved('idle', 6 * SECOND);
  recording.outage(7 * SECOND, { verb: 'restart', part: 'runtime', downForUs: SECOND });
  recording.faultAdded('f2', fault, 100 * SECOND);
  apply(recording, 101, 'web');
  recording.faultAdded('f3', fault, 102 * SECOND);
  recording.faultRemoved('f3', 104 * SECOND);
  recording.step(110 * SECOND, { verb: 'delete', pod: 'web' });
  recording.outage(105 * SECOND, { verb: 'restart', part: 'kubelet', downForUs: SECOND });
  const { steps, faults } = saved(recording);
  expect(steps).toMatchObject([{ at: '1s' }, { at: '5s', restart: 'kubelet' }, { at: '10s', delete: 'web' }]);
  expect(faults).toEqual([
    { on: 'cri.event', delay: '1s' },
    { on: 'cri.event', delay: '1s', from: '2s', until: '4s' },
  ]);
});

test("one apply's workloads do not reach another's container of the same name", () => {
  const recording = new Recording();
  apply(recording, 0, 'a', { app: { binds: 80 } });
  apply(recording, 1, 'b');
  expect(saved(recording)['workloads']).toEqual({ 'default/a/app': { binds: 80 } });
});

test('a fault for a pod that never came is left out, since it would not load', () => {
  const recording = new Recording();
  apply(recording, 0, 'web');
  recording.faultAdded('idle', parseFault('{on: cri.event, match: {pod: wbe}, drop: true}'), 0);
  expect(saved(recording)['faults']).toBeUndefined();
});

test('with no step there is nothing to record', () => {
  expect(() => saved(new Recording())).toThrow('nothing to record');
});
