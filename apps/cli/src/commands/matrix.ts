import { Option } from 'commander';
import type { Command } from 'commander';
import { addEngineOptions, addRepeatOptions, collect } from '../options';
import type { EngineFlags, RepeatFlags } from '../options';

export interface MatrixFlags extends EngineFlags, RepeatFlags {
  release?: string[];
  pleg?: string;
  set?: string[];
  format?: 'table' | 'markdown' | 'json';
}

export function matrixCommand(program: Command): void {
  const command = program
    .command('matrix')
    .description('run scenarios against every release')
    .argument('[targets...]', 'catalogue names, scenario files or folders (default: the catalogue)')
    .option('--release <version>', 'only this release (repeatable)', collect)
    .option('--pleg <mode>', 'generic or evented')
    .option('--set <switch=value>', 'set a switch (repeatable)', collect);
  addRepeatOptions(addEngineOptions(command))
    .addOption(
      new Option('--format <format>', 'how to print it (default: table)').choices(['table', 'markdown', 'json']),
    )
    .addOption(new Option('--markdown', 'the same as --format markdown').implies({ format: 'markdown' }))
    .addOption(new Option('--json', 'the same as --format json').implies({ format: 'json' }).conflicts('markdown'))
    .addHelpText(
      'after',
      `
It exits as run does: 1 if an invariant was violated in any cell.

Example:
  podrace matrix duplicate-container slow-deletion --repeat 20 --markdown`,
    )
    .action(async (targets: string[], flags: MatrixFlags) => {
      const { releaseMatrix } = await import('../release-matrix');
      await releaseMatrix(targets, flags);
    });
}
