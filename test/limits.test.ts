import { LIMITS } from '@podrace/scenario';
import { startPodrace } from './support/cli';

const pod = (name: string) => `{kind: Pod, metadata: {name: ${name}}, spec: {containers: [{name: a, image: b}]}}`;
const containers = Array.from({ length: LIMITS.containersPerPod }, (_, index) => `{name: c${index}, image: b}`);
const widePod = (name: string) => `{kind: Pod, metadata: {name: ${name}}, spec: {containers: [${containers.join()}]}}`;
const widePods = LIMITS.containers / LIMITS.containersPerPod + 1;
const levels = Array.from({ length: 30 }, (_, level) => `- &a${level + 1} [${`*a${level}, `.repeat(9)}]`);

test.each([
  ['size', 'a'.repeat(LIMITS.bytes + 1), 'larger than the limit of 8 MiB'],
  ['lines', '\n'.repeat(LIMITS.lines + 1), 'more than 400000 lines'],
  ['tokens', `[${'a,'.repeat(LIMITS.bytes / 4)}]`, 'more than 400000 YAML tokens'],
  ['nesting', '['.repeat(1_000_000), 'nested more than 100 levels'],
  [
    'nesting by aliases',
    `- &a ${'['.repeat(60)}${']'.repeat(60)}\n- ${'['.repeat(60)}*a${']'.repeat(60)}`,
    'nested more than 100',
  ],
  ['aliases', `- &a0 x\n${levels.join('\n')}`, 'aliases expand to more than 8 MiB'],
  [
    'pods',
    Array.from({ length: LIMITS.pods + 1 }, (_, index) => pod(`p${index}`)).join('\n---\n'),
    'more than 5000 pods',
  ],
  [
    'containers',
    Array.from({ length: widePods }, (_, index) => widePod(`p${index}`)).join('\n---\n'),
    'more than 15000 containers',
  ],
  [
    'containers in copies',
    `steps: [{at: 0s, apply: ${widePod('p')}, copies: ${widePods}}]`,
    'more than 15000 containers',
  ],
])('input past the limit on %s is refused under a 512 MB heap', async (_, input, message) => {
  const env = { NODE_OPTIONS: '--max-old-space-size=512' };
  const { code, stderr } = await startPodrace(['run', '-'], { input, env }).done;
  expect(stderr).toContain(message);
  expect(code).toBe(2);
});
