// Imports nothing from node_modules: it runs on a fresh clone.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));

/** Runs a program in the checkout and returns its exit code. */
export function run(program, args, options = {}) {
  const { status, error } = spawnSync(program, args, { cwd: root, stdio: 'inherit', ...options });
  if (error) console.error(`Cannot run ${program}: ${error.message}`);
  return status ?? 1;
}

/** Installs the dependencies if they are missing, then builds. All of its output goes to standard error. */
export function bootstrap() {
  const stdio = ['ignore', 2, 2];
  if (!existsSync(new URL('../node_modules/esbuild', import.meta.url))) {
    console.error('Installing dependencies (first run only)...');
    const args = ['ci', '--include=dev', '--ignore-scripts'];
    if (run('npm', args, { stdio, shell: process.platform === 'win32' }) !== 0) process.exit(3);
  }
  if (run(process.execPath, ['tools/build.mjs'], { stdio }) !== 0) process.exit(3);
}
