import fc from 'fast-check';
import { container, pod, probe, sidecar } from './play';

const ms = (max: number) => fc.integer({ min: 0, max }).map((n) => `${n}ms`);
const sometimes = <T>(arbitrary: fc.Arbitrary<T>) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: 2 }, arbitrary);

const probeBehaviour = fc.oneof(fc.constant('passes'), fc.constant('fails'), fc.record({ failsAfter: ms(20_000) }));
const probeTiming = fc
  .record({
    initialDelaySeconds: fc.integer({ min: 0, max: 5 }),
    periodSeconds: fc.integer({ min: 1, max: 10 }),
    failureThreshold: fc.integer({ min: 1, max: 3 }),
  })
  .map(probe);

const initWorkload = fc.record({ runs: ms(4000), exitCode: fc.constantFrom(0, 0, 0, 1), stopsIn: sometimes(ms(3000)) });
const serverWorkload = fc.record({
  runs: sometimes(ms(30_000)),
  exitCode: fc.constantFrom(0, 1),
  stopsIn: sometimes(ms(40_000)),
  startFails: fc.constantFrom(...Array(9).fill(undefined), true),
  preStopTakes: sometimes(ms(40_000)),
  postStartTakes: sometimes(ms(3000)),
  liveness: sometimes(probeBehaviour),
  readiness: sometimes(probeBehaviour),
  startup: sometimes(probeBehaviour),
});
const probes = fc.record({
  livenessProbe: sometimes(probeTiming),
  readinessProbe: sometimes(probeTiming),
  startupProbe: sometimes(probeTiming),
});
const attempts = <T>(workload: fc.Arbitrary<T>) => fc.array(workload, { minLength: 1, maxLength: 2 });
const server = fc.record({ probes, workload: attempts(serverWorkload) });

const podPlan = fc.record({
  inits: fc.array(fc.oneof(fc.record({ workload: attempts(initWorkload) }), server), { maxLength: 3 }),
  regulars: fc.array(server, { minLength: 1, maxLength: 2 }),
  restartPolicy: fc.constantFrom('Always', 'OnFailure', 'Never'),
  grace: fc.constantFrom(0, 1, 5, 30),
  source: fc.constantFrom('file', 'api'),
  fixedUid: fc.boolean(),
  changes: fc.array(
    fc.record({ afterMs: fc.oneof(fc.nat(1500), fc.nat(30_000)), version: fc.constantFrom(undefined, 1, 2, 3) }),
    { maxLength: 4 },
  ),
});

/** One pod with any mix of init containers, sidecars, probes and hooks, which is applied, edited and deleted. */
export const faultlessScenario = podPlan.map(({ inits, regulars, restartPolicy, grace, source, fixedUid, changes }) => {
  const version = (n: number) =>
    pod(
      {
        restartPolicy,
        terminationGracePeriodSeconds: grace,
        initContainers: inits.map((init, i) => ('probes' in init ? sidecar(`i${i}`, init.probes) : container(`i${i}`))),
        containers: regulars.map(({ probes }, i) => container(`c${i}`, { ...probes, image: `web:${n}` })),
      },
      fixedUid && source === 'file' ? { uid: 'fixed' } : {},
    );
  const steps: object[] = [{ at: '0s', apply: version(1), source }];
  let atMs = 0;
  let present = true;
  for (const change of changes) {
    const at = `${(atMs += change.afterMs)}ms`;
    if (change.version !== undefined) steps.push({ at, apply: version(change.version), source });
    else if (present) steps.push({ at, delete: 'web' });
    present = change.version !== undefined;
  }
  const workloads = Object.fromEntries([
    ...inits.map(({ workload }, i) => [`i${i}`, workload]),
    ...regulars.map(({ workload }, i) => [`c${i}`, workload]),
  ]);
  return { workloads, steps };
});
