// `npm start` shows one bug with its control and its fix. `npm start -- ARGS` is `podrace ARGS`.
import { join } from 'node:path';
import { bootstrap, root, run } from './bootstrap.mjs';

const podrace = (args) =>
  run(process.execPath, [join(root, 'bin/podrace.js'), ...args], { cwd: process.env.INIT_CWD ?? root });

bootstrap();
const given = process.argv.slice(2);
if (given.length > 0) process.exit(podrace(given));

const tour = [
  { title: 'The bug: one start event is 300 ms late', args: [], exit: 1 },
  { title: 'The control: nothing is late', args: ['--no-faults'], exit: 0 },
  { title: 'A proposed fix, with the event late again', args: ['--fix', 'created-grace'], exit: 0 },
];
for (const [index, { title, args, exit }] of tour.entries()) {
  console.log(`\n=== ${index + 1}. ${title}\n`);
  const code = podrace(['run', 'duplicate-container', ...args]);
  if (code !== exit) {
    console.error(`That run exited ${code}, where ${exit} was expected.`);
    process.exit(1);
  }
}
console.log('\nNext: npx podrace list, or npx podrace run duplicate-container --html race.html');
