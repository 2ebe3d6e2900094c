import { LIMITS } from '@podrace/scenario';
import { startPodrace } from './support/cli';

const pod = (name: string) => `{kind: Pod, metadata: {name: ${name}}, spec: {containers: [{name: a, image: b}]}}`;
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
])('input past the limit on %s is refused under a 512 MB heap', async (_, input, message) => {
  const env = { NODE_OPTIONS: '--max-old-space-size=512' };
  const { code, stderr } = await startPodrace(['init', '-'], { input, env }).done;
  expect(stderr).toContain(message);
  expect(code).toBe(2);
});
