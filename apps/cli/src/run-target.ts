import { engineChoice, inJobs, run } from '@podrace/engine';
import type { RunResult, Verdict } from '@podrace/invariants';
import { junitXml, shortVerdict } from '@podrace/report';
import type { JunitCase } from '@podrace/report';
import type { Scenario } from '@podrace/scenario';
import type { RunFlags } from './commands/run';
import { exitCodeOf } from './exit';
import { engineOptionsOf, replayCommand, seedsOf } from './options';
import { outputFile, withSuffix } from './output-file';
import { loadTarget } from './targets';
import { colours, interruption, print, printJson, progress, warn } from './terminal';

const MAX_SEEDS_LISTED = 10;

interface Finished {
  result: RunResult;
  seconds: number;
  /** Kept only for the first run with each outcome. */
  story?: string;
}

async function runSeeds(target: string, scenario: Scenario, flags: RunFlags, signal: AbortSignal): Promise<Finished[]> {
  const options = engineOptionsOf(flags);
  const seeds = seedsOf(flags);
  const repeats = flags.repeat !== undefined;
  const told = new Set<string>();
  const jobs = engineChoice(options) === 'sim' ? 1 : (flags.jobs ?? 1);
  const one = async (seed: number, index: number): Promise<Finished> => {
    const startMs = performance.now();
    const own = (path?: string): string | undefined => (repeats && path !== undefined ? withSuffix(path, seed) : path);
    const finished = await run(scenario, {
      ...options,
      seed,
      signal,
      trace: own(flags.trace),
      html: own(flags.html),
      replay: replayCommand(target, flags, seed),
      hash: flags.json === true,
      onProgress: (text) => progress(repeats ? `run ${index + 1} of ${seeds.length}: ${text}` : text),
    });
    const { result } = finished;
    const isNew = !told.has(shortVerdict(result));
    told.add(shortVerdict(result));
    return {
      result,
      seconds: (performance.now() - startMs) / 1000,
      story: isNew ? finished.story(colours) : undefined,
    };
  };
  return inJobs(seeds, jobs, one, signal);
}

function repeatSummary(results: readonly RunResult[]): string[] {
  const byOutcome = new Map<string, number[]>();
  for (const result of results) {
    const outcome = result.verdict === 'inconclusive' ? `no verdict: ${result.doubts[0]}` : shortVerdict(result);
    const seeds = byOutcome.get(outcome) ?? [];
    byOutcome.set(outcome, seeds);
    seeds.push(result.seed);
  }
  return [...byOutcome].map(([outcome, seeds]) => {
    const some = `${seeds.slice(0, MAX_SEEDS_LISTED).join(', ')}${seeds.length > MAX_SEEDS_LISTED ? ', ...' : ''}`;
    const which = byOutcome.size > 1 ? ` (seed${seeds.length > 1 ? 's' : ''} ${some})` : '';
    return `${colours.bold(`${seeds.length} of ${results.length}`)} ${outcome}${which}`;
  });
}

function jsonOf(results: readonly RunResult[], { repeat }: RunFlags): unknown {
  if (repeat === undefined) return results[0];
  const count = (verdict: Verdict): number => results.filter((result) => result.verdict === verdict).length;
  return {
    runs: results.length,
    violated: count('violated'),
    held: count('held'),
    inconclusive: count('inconclusive'),
    results,
  };
}

function junitCase({ result, seconds }: Finished): JunitCase {
  const { scenario, seed, verdict, violations, doubts } = result;
  const outcome = ({ held: 'passed', violated: 'failure', inconclusive: 'error' } as const)[verdict];
  const detail = [...violations.map(({ message }) => message), ...doubts].join('\n');
  return { suite: scenario, name: `seed ${seed}`, seconds, outcome, message: shortVerdict(result), detail };
}

export async function runTarget(target: string, flags: RunFlags): Promise<void> {
  const scenario = await loadTarget(target, flags);
  const writeJunit = flags.junit === undefined ? undefined : outputFile('--junit', flags.junit);
  const finished = await runSeeds(target, scenario, flags, interruption());
  const results = finished.map(({ result }) => result);
  writeJunit?.(junitXml(finished.map(junitCase)));

  if (flags.json === true) {
    printJson(jsonOf(results, flags));
    for (const doubt of new Set(results.flatMap(({ doubts }) => doubts))) warn(doubt);
  } else {
    const stories = finished.filter(({ story }) => story !== undefined);
    print((stories.find(({ result }) => result.verdict === 'violated') ?? stories[0])?.story ?? '');
    if (flags.repeat !== undefined) print(['', ...repeatSummary(results)].join('\n'));
  }
  const cutShort: Verdict[] = results.length < (flags.repeat ?? 1) ? ['inconclusive'] : [];
  process.exitCode = exitCodeOf([...results.map(({ verdict }) => verdict), ...cutShort]);
}
