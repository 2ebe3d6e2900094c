// Runs the programs in bench/ or soak/, each in a process of its own: `npm run bench -- sim proxy` picks by name.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { bootstrap, root, run } from './bootstrap.mjs';

const [suite, ...wanted] = process.argv.slice(2);
const suffix = `.${suite}.ts`;
const all = readdirSync(join(root, suite))
  .filter((file) => file.endsWith(suffix))
  .map((file) => file.slice(0, -suffix.length));
const unknown = wanted.filter((name) => !all.includes(name));
if (unknown.length > 0) {
  console.error(`No ${suite} is named ${unknown.join(', ')}. There are: ${all.join(', ')}.`);
  process.exit(2);
}

bootstrap();
const { bundleForNode } = await import('./bundle.mjs');
const failed = [];
for (const name of wanted.length > 0 ? wanted : all) {
  await bundleForNode({ [`${suite}/${name}`]: `${suite}/${name}${suffix}` });
  console.log(`\n== ${suite}: ${name}`);
  if (run(process.execPath, ['--expose-gc', `dist/${suite}/${name}.js`]) !== 0) failed.push(name);
}
if (failed.length > 0) {
  console.error(`\nFell short: ${failed.join(', ')}`);
  process.exit(1);
}
