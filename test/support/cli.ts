import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export const BIN = join(__dirname, '../../bin/podrace.js');

/** Starts the built command line, as a user would. */
export function startPodrace(args: string[], { input = '', env = {}, cwd = process.cwd() } = {}) {
  const child = spawn(process.execPath, [BIN, ...args], { cwd, env: { ...process.env, ...env } });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  child.stdin.on('error', () => undefined).end(input);
  const done = new Promise<{ code: number | null; stdout: string; stderr: string }>((resolve) =>
    child.on('close', (code) => resolve({ code, ...output })),
  );
  return { child, output, done };
}

export function podrace(...args: string[]) {
  return startPodrace(args).done;
}

/** A folder that is removed after the suite. Call it outside any test. */
export function scratch() {
  const directory = mkdtempSync(join(tmpdir(), 'podrace-test-'));
  afterAll(() => rmSync(directory, { recursive: true, force: true }));
  const path = (name: string) => join(directory, name);
  const write = (name: string, content: string | Uint8Array) => (writeFileSync(path(name), content), path(name));
  return { directory, path, write };
}
