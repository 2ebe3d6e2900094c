import { readFileSync } from 'node:fs';
import { APPLY, pod } from './support/play';
import { podrace, scratch, startPodrace } from './support/cli';

const { path, write } = scratch();
const json = async (...args: string[]) => {
  const { code, stdout } = await podrace(...args, '--json');
  return { code, value: JSON.parse(stdout) };
};

describe('run', () => {
  test('tells the story without colour, and its replay command gives the same story', async () => {
    const args = ['--no-faults', '--delay', 'cri.event=300ms', '--seed', '7'];
    const { code, stdout } = await podrace('run', 'duplicate-container', ...args);
    expect(code).toBe(1);
    expect(stdout).toContain('believes app is absent (truly running)');
    expect(stdout).not.toContain('\x1b');
    const replay = /^Replay: podrace (.*)$/m.exec(stdout)[1].split(' ');
    expect((await podrace(...replay)).stdout).toBe(stdout);
  });

  test('one seed gives one hash, in separate processes', async () => {
    const runs = await Promise.all(['1', '1', '2'].map((seed) => json('run', 'duplicate-container', '--seed', seed)));
    const [first, again, other] = runs.map(({ value }) => value.traceHash);
    expect(first).toMatch(/^[0-9a-f]{32}$/);
    expect([again === first, other === first]).toEqual([true, false]);
  });

  test('a manifest on standard input shows the bug, and its environment stays out of the trace', async () => {
    const input = JSON.stringify(
      pod({ containers: [{ name: 'db', image: 'db', env: [{ name: 'KEY', value: 'hunter2' }] }] }),
    );
    const args = [
      '--release',
      '1.31',
      '--pleg',
      'evented',
      '--delay',
      'cri.event=300ms',
      '--trace',
      path('t.jsonl'),
      '--json',
    ];
    const { code, stdout } = await startPodrace(['run', '-', ...args], { input }).done;
    expect(code).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({
      release: '1.31.4',
      violations: [{ invariant: 'single-instance', pod: 'web', container: 'db' }],
    });
    expect(readFileSync(path('t.jsonl'), 'utf8')).not.toContain('hunter2');
  });

  test('a simulated run loads neither Nest, NATS nor gRPC', async () => {
    const spy = write('spy.cjs', "process.on('exit', () => console.error(Object.keys(require.cache).join('\\n')));");
    const { stderr } = await startPodrace(['run', 'duplicate-container'], { env: { NODE_OPTIONS: `--require ${spy}` } })
      .done;
    expect(stderr).toContain('podrace.js');
    expect(stderr).not.toMatch(/node_modules.(@nestjs|@grpc|@bufbuild|nats|rxjs)/);
  });

  test('--repeat counts up from the seed', async () => {
    const { code, value } = await json(
      'run',
      'duplicate-container',
      '--fix',
      'created-grace',
      '--seed',
      '5',
      '--repeat',
      '3',
    );
    expect([code, value.runs, value.held, value.results.map(({ seed }) => seed)]).toEqual([0, 3, 3, [5, 6, 7]]);
  });

  test('a fault that never fires is exit 3, and a lab-only fault is labelled', async () => {
    const unfired = await podrace('run', 'duplicate-container', '--pleg', 'generic');
    expect([unfired.code, unfired.stdout]).toEqual([3, expect.stringContaining('never fired')]);
    const file = write('lab.json', JSON.stringify({ steps: [APPLY], faults: [{ on: 'pleg.event', duplicate: true }] }));
    expect((await podrace('run', file)).stdout).toContain('lab-only');
  });

  test.each([
    [['duplicate-contaner'], 'duplicate-container'],
    [['missing.yaml'], 'missing.yaml'],
    [['duplicate-container', '--seed', 'x'], 'whole number'],
    [['duplicate-container', '--delay', 'cri.evnt=1s'], 'cri.event'],
    [['duplicate-container', '--runtime', 'containerd'], '--engine bus'],
    [['duplicate-container', '--trace', '/nowhere/t.jsonl'], '/nowhere/t.jsonl'],
    [['duplicate-container', '--sed', '1'], '--seed'],
  ])('%j is exit 2, and mentions %s', async (args, hint) => {
    const { code, stdout, stderr } = await podrace('run', ...args);
    expect([code, stdout, stderr]).toEqual([2, '', expect.stringContaining(hint)]);
    expect(stderr).not.toMatch(/^\s+at /m);
  });
});

describe('test', () => {
  test('passes on the catalogue', async () => {
    const { code, stdout } = await podrace('test');
    expect([code, stdout]).toEqual([0, expect.stringMatching(/^\d+ passed, 0 failed$/m)]);
  });

  test('a missed expectation is exit 1, and JUnit keeps text as text', async () => {
    const scenario = { name: '<a> & "b"', steps: [APPLY], duration: '5s', expect: { violated: ['converges'] } };
    const { code, stdout } = await podrace(
      'test',
      write('miss.json', JSON.stringify(scenario)),
      '--junit',
      path('j.xml'),
    );
    expect([code, stdout]).toEqual([1, expect.stringContaining('expected converges, got no violation')]);
    const xml = readFileSync(path('j.xml'), 'utf8');
    expect(xml).toContain('<testsuite name="&#60;a&#62; &#38; &#34;b&#34;" tests="1" failures="1"');
    expect(xml).not.toContain('<a>');
  });
});

test('matrix shows where a bug begins and ends, in three forms', async () => {
  const { code, value } = await json('matrix', 'duplicate-init-container');
  const verdicts = Object.fromEntries(value.rows[0].cells.map(({ release, verdict }) => [release, verdict]));
  expect(code).toBe(1);
  expect(verdicts).toMatchObject({ '1.25.3': 'not-applicable', '1.30.3': 'held', '1.31.4': 'violated', next: 'held' });
  const args = ['matrix', 'init-rerun', '--release', '1.20', '--release', '1.34'];
  expect((await podrace(...args)).stdout).toMatch(
    /^scenario +1\.20\.3~ +1\.34\.3\ninit-rerun +BUG +ok\n[^]*approximate/,
  );
  expect((await podrace(...args, '--markdown')).stdout).toContain('| init-rerun | BUG | ok |');
});

test.each([
  [[], 'duplicate-container'],
  [['releases'], '1.23.4'],
  [['switches'], 'created-grace'],
  [['subjects'], 'cri.call.StartContainer'],
  [['invariants'], 'cache-honest'],
])('list %j has %s', async (topic, name) => {
  expect((await podrace('list', ...topic)).stdout).toContain(name);
  expect((await json('list', ...topic)).value).toContainEqual(expect.objectContaining({ name }));
});

describe.each(['run', 'test', 'matrix'])('%s with --real-images', (command) => {
  const spec = { hostNetwork: true, hostPID: true, containers: [{ name: 'app', image: 'app', command: ['true'] }] };
  const apply = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'web' }, spec };
  // The notes come before the simulator refuses the option.
  const notes = async (document: object) =>
    (await podrace(command, write('real.json', JSON.stringify(document)), '--real-images')).stderr;

  test('does not call commands or the host network unmodelled', async () => {
    expect(await notes(apply)).toContain('Not modelled: hostPID.\n');
  });

  test('says that workloads are not used', async () => {
    const scenario = { workloads: { app: { binds: 80 } }, steps: [{ at: '0s', apply }] };
    expect(await notes(scenario)).toMatch(/^Not modelled: hostPID\.\n.*`workloads` is not used/);
  });
});
