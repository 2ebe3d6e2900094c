import { build } from 'esbuild';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './bundle.mjs';

const source = (name) => join(root, 'apps/viewer/src', name);

async function bundle(name, define) {
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints: [source(name)],
    bundle: true,
    minify: true,
    write: false,
    target: 'es2022',
    logLevel: 'warning',
    define,
  });
  return outputFiles[0].text.trim();
}

/** Builds `dist/viewer.html`: the page, with its style, its script and the simulator's worker inside it. */
export async function bundleViewer() {
  const [style, worker] = await Promise.all([bundle('page.css'), bundle('simulator/worker.ts')]);
  const parts = { style, script: await bundle('main.tsx', { WORKER_SOURCE: JSON.stringify(worker) }) };
  const page = readFileSync(source('page.html'), 'utf8').replace(
    /<(style|script)><\/\1>/g,
    (_empty, tag) => `<${tag}>${parts[tag]}</${tag}>`,
  );
  mkdirSync(join(root, 'dist'), { recursive: true });
  writeFileSync(join(root, 'dist/viewer.html'), page);
}
