// Needs Docker on Linux. To test a runtime of your own, give startRuntimeContainer its image.
const { run } = require('podrace');
const { runContract, startNatsContainer, startRuntimeContainer } = require('podrace/testcontainers');

jest.setTimeout(300_000);

let cri;
let bus;
beforeAll(async () => {
  bus = await startNatsContainer();
  cri = await startRuntimeContainer();
});
afterAll(() => Promise.all([cri?.stop(), bus?.stop()]));

test('the runtime behaves as the model does', async () => {
  const { checks } = await runContract(cri.runtime);
  expect(checks.filter(({ outcome }) => outcome === 'failed')).toEqual([]);
});

test('a late start event makes 1.31 start a container twice, and the copy dies on the port', async () => {
  const result = await run('duplicate-container', {
    engine: 'bus',
    runtime: cri.runtime,
    nats: bus.nats,
    duration: '8s',
  });
  expect(result.invariants).toEqual({ 'single-instance': 'violated' });
  expect(result.pods[0].containers[0].running).toBe(1);
});
