import { systemReason } from '@podrace/engine';
import { InputError } from '@podrace/protocol';
import { appendFileSync, writeFileSync } from 'node:fs';
import { extname } from 'node:path';

/** Checks now that the file can be written, so that no run is wasted, and returns the function that writes it. */
export function outputFile(flag: string, path: string): (content: string) => void {
  const attempt = (write: () => void): void => {
    try {
      write();
    } catch (error) {
      throw new InputError(`${flag}: cannot write ${path}: ${systemReason(error)}.`);
    }
  };
  attempt(() => appendFileSync(path, ''));
  return (content) => attempt(() => writeFileSync(path, content));
}

/** `trace.jsonl` and `7` give `trace-7.jsonl`. */
export function withSuffix(path: string, suffix: string | number): string {
  const extension = extname(path);
  return `${path.slice(0, path.length - extension.length)}-${suffix}${extension}`;
}
