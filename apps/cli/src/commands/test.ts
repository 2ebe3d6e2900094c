import type { Command } from 'commander';
import { addEngineOptions, addRepeatOptions, addScenarioOptions } from '../options';
import type { EngineFlags, RepeatFlags, ScenarioFlags } from '../options';

export interface TestFlags extends ScenarioFlags, EngineFlags, RepeatFlags {
  json?: boolean;
  junit?: string;
}

export function testCommand(program: Command): void {
  const command = program
    .command('test')
    .description("check each scenario's expectation, control, fixes and variants")
    .argument('[targets...]', 'catalogue names, scenario files or folders (default: the catalogue)');
  addRepeatOptions(addEngineOptions(addScenarioOptions(command)))
    .option('--json', 'print the outcomes as JSON')
    .option('--junit <file>', 'write the outcomes as JUnit XML')
    .addHelpText(
      'after',
      `
Exit: 0 every expectation was met, 1 one was missed, 2 bad input, 3 no verdict.

Examples:
  podrace test
  podrace test findings/ --junit report.xml`,
    )
    .action(async (targets: string[], flags: TestFlags) => {
      const { testTargets } = await import('../test-targets');
      await testTargets(targets, flags);
    });
}
