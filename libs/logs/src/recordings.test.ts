import fc from 'fast-check';
import { renderImport } from './render';
import { atV2, atV3, grep, linesOf, OTHER_LINES, SAME_LINES } from './testing/forms';
import { diagnose, importText } from './testing/import-text';
import { recording } from './testing/recordings';

const DIAGNOSES: Record<string, string[]> = {
  'duplicate-container-1.31.4': ['duplicate-container', 'single-instance'],
  'duplicate-container-1.31.4-json': ['duplicate-container', 'single-instance'],
  'duplicate-init-container-1.31.4': ['duplicate-init-container', 'single-instance', 'init-once'],
  'duplicate-container-window-1.34.3': ['duplicate-container-window', 'single-instance'],
  'slow-deletion-1.34.3': ['slow-deletion', 'prompt-sync', 'prompt-deletion'],
  'static-pod-overlap-1.22.4': ['static-pod-overlap', 'static-exclusive'],
  'init-stuck-created-1.30.3': ['init-stuck-created'],
  'stuck-terminating-1.25.3': ['stuck-terminating'],
  'healthy-1.34.3': [],
  'healthy-1.34.3-json': [],
  'healthy-1.20.3': [],
};
const duplicate = recording('duplicate-container-1.31.4');

test.each(Object.entries(DIAGNOSES))('a real kubelet: %s', (name, diagnosis) => {
  expect(diagnose(recording(name))).toEqual(diagnosis);
});

test('the cited lines are the ones that say so', () => {
  const { resembles, pods, release } = importText(duplicate).result;
  const cited = resembles[0].lines.map((line) => /"(.*?)"/.exec(linesOf(duplicate)[line - 1])[1]);
  expect(cited.slice(0, 2)).toEqual([
    'SyncPod enter',
    'Container of pod is not in the desired state and shall be started',
  ]);
  expect(release).toBe('1.31.4');
  expect(pods).toMatchObject([{ name: 'web', status: 'CrashLoopBackOff', containers: [{ created: 4, running: 1 }] }]);
});

test('the counts are what the runtime saw', () => {
  const created = (name: string) => importText(recording(name)).result.pods[0].containers.map((one) => one.created);
  expect(created('healthy-1.34.3-json')).toEqual([1, 1, 4, 2]);
  expect(created('healthy-1.20.3')).toEqual([1, 1, 3, 2]);
});

describe.each(['duplicate-container-1.31.4', 'slow-deletion-1.34.3', 'static-pod-overlap-1.22.4'])('%s', (name) => {
  const log = recording(name);
  const { resembles, pods, lines, invariants } = importText(log).result;

  test.each(Object.entries(SAME_LINES))('reads the same as %s', (_, rewrite) => {
    expect(importText(rewrite(log)).result).toMatchObject({ resembles, pods, lines, invariants });
  });

  test.each(Object.entries(OTHER_LINES))('reads the same with %s', (_, rewrite) => {
    expect(importText(rewrite(log)).result).toMatchObject({ pods, invariants });
    expect(diagnose(rewrite(log))).toEqual(DIAGNOSES[name]);
  });
});

test("a grep for the pod's name keeps the diagnosis, and is called an excerpt", () => {
  const { result } = importText(grep(duplicate, (line) => line.includes('web-node')));
  expect(result.resembles.map(({ name }) => name)).toEqual(['duplicate-container']);
  expect(result.invariants['pleg-live']).toBe('not-observed');
  expect(result.notes[0]).toContain('filtered excerpt');
});

test('at -v=2 the duplicate cannot be seen, and nothing is said to hold', () => {
  const imported = importText(atV2(duplicate));
  expect(imported.result).toMatchObject({
    verdict: 'inconclusive',
    resembles: [],
    pods: [{ containers: [{ created: null }] }],
  });
  expect(renderImport(imported)).toContain('-v=2 or lower');
});

test.each(Object.keys(DIAGNOSES).filter((name) => name.startsWith('healthy')))(
  'no excerpt of %s gets a diagnosis',
  (name) => {
    const log = recording(name);
    const all = linesOf(log);
    const messageOf = (line: string) => /(?:\] "?|"msg":")([\w (]{6,30})/.exec(line)?.[1];
    const excerpt = fc.oneof(
      fc.subarray([...new Set(all.map(messageOf))]).map((gone) => grep(log, (line) => !gone.includes(messageOf(line)))),
      fc.array(fc.nat(all.length), { size: 'large' }).map((gone) => grep(log, (_, i) => !gone.includes(i))),
      fc
        .tuple(fc.nat(all.length), fc.nat(200))
        .map(([from, count]) => grep(log, (_, i) => i < from || i > from + count)),
      fc.constantFrom(atV2(log), atV3(log)),
    );
    fc.assert(
      fc.property(excerpt, (text) => void expect(diagnose(`${all[0]}\n${text}`)).toEqual([])),
      { seed: 1, numRuns: 60, endOnFailure: true },
    );
  },
);
