import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { COMMANDS } from '../apps/cli/src/commands';
import { podrace } from './support/cli';

const program = new Command('podrace');
for (const register of COMMANDS) register(program);

function pathsUnder(command: Command, path: string[]): string[][] {
  return [path, ...command.commands.flatMap((child) => pathsUnder(child, [...path, child.name()]))];
}

test.each(pathsUnder(program, []).map((path) => [['podrace', ...path].join(' '), path] as const))(
  '%s --help has an example of that command',
  async (words, path) => {
    const { code, stdout } = await podrace(...path, '--help');
    expect(code).toBe(0);
    expect(stdout.split(/^Examples?:$/m)[1]).toContain(words);
  },
);

test("--version is the package's", async () => {
  const { version } = JSON.parse(readFileSync(join(__dirname, '../package.json'), 'utf8'));
  expect(await podrace('--version')).toMatchObject({ code: 0, stdout: `${version}\n` });
});
