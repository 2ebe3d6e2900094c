import { startNatsServer } from '@podrace/bus';
import { podrace, scratch, startPodrace } from './support/cli';
import { CONTAINERD, describeNeeding } from './support/needs';
import { until } from './support/until';

const { path } = scratch();
const search = ['explore', 'lost-stop-event', '--runs', '800', '--json', '--out', path('findings')];

describeNeeding(['nats-server'], 'explore --nats', () => {
  const ends: (() => unknown)[] = [];
  afterEach(() => Promise.all(ends.splice(0).map((end) => end())));

  async function server(jetStreamFolder?: string) {
    const { child, port } = await startNatsServer('secret', -1, jetStreamFolder);
    ends.push(() => child.kill());
    return `nats://secret@127.0.0.1:${port}`;
  }

  function start(...args: string[]) {
    const started = startPodrace(args);
    ends.push(() => (started.child.kill('SIGKILL'), started.done));
    return started;
  }

  test('a worker that is killed in mid-batch loses nothing and changes no result', async () => {
    const url = await server(path('jetstream'));
    const doomed = start('explore-worker', '--nats', url, '--jobs', '1');
    doomed.child.stderr.once('data', () => doomed.child.kill('SIGKILL'));
    const remote = start(...search, '--nats', url);
    expect((await doomed.done).stderr).toBe('working on batch 1; 0 runs done\n');

    const heir = start('explore-worker', '--nats', url);
    const outcome = ({ stdout }: { stdout: string }) => ({ ...JSON.parse(stdout), runsPerSecond: 0 });
    expect(outcome(await remote.done)).toEqual(outcome(await podrace(...search)));
    heir.child.kill('SIGTERM');
    expect(await heir.done).toMatchObject({ code: 0, stderr: expect.stringMatching(/^(.*runs done\n)+$/) });
  }, 240_000);

  test('with no workers it waits, and Ctrl-C ends it with no verdict', async () => {
    const remote = start(...search, '--nats', await server(path('idle')));
    await until(() => remote.output.stderr.includes('waiting'));
    remote.child.kill('SIGINT');
    expect((await remote.done).code).toBe(3);
  });

  test('says so when the server has no JetStream', async () => {
    const { code, stderr } = await podrace(...search, '--nats', await server());
    expect([code, stderr]).toEqual([3, expect.stringContaining('--jetstream')]);
  });
});

describeNeeding([...CONTAINERD, 'kubelet@1.31.4'], 'explore --confirm', () => {
  test('replays a finding on the real kubelet', async () => {
    const scope = ['--on', 'cri.event', '--kinds', 'delay', '--runs', '30', '--out', path('confirmed')];
    const { stdout } = await podrace(
      'explore',
      'duplicate-container',
      ...scope,
      '--confirm',
      '--repeat',
      '1',
      '--json',
    );
    const { findings } = JSON.parse(stdout);
    const finding = findings.find(({ decision }: { decision: string }) => decision === 'start:created-not-started');
    expect(finding.confirmed).toMatchObject({ runs: 1, violated: 1 });
  }, 240_000);
});
