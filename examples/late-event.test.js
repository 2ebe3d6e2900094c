const { join } = require('node:path');
const { loadScenario, run } = require('podrace');

const kubelet = { release: '1.31', pleg: 'evented' };
const delay = { 'cri.event': '300ms' };
let web;

beforeAll(async () => {
  web = await loadScenario(join(__dirname, 'web.yaml'));
});

test('with events on time, the container starts once', async () => {
  expect(await run(web, kubelet)).toMatchObject({ verdict: 'held', violations: [] });
});

test('with events 300 ms late, it starts twice', async () => {
  const result = await run(web, { ...kubelet, delay });
  expect(result.verdict).toBe('violated');
  expect(result.violations[0]).toMatchObject({ invariant: 'single-instance', pod: 'web', container: 'app' });
});

test('a grace period for created containers helps only if the start event alone is late', async () => {
  const fixed = { ...kubelet, set: { 'created-grace': '60s' } };
  const lateStart = { on: 'cri.event', match: { type: 'started', container: 'app' }, delay: '300ms' };
  expect((await run(web, { ...fixed, faults: [lateStart] })).verdict).toBe('held');
  expect((await run(web, { ...fixed, delay })).verdict).toBe('violated');
});
