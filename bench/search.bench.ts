import { loadScenario } from '@podrace/engine';
import { explore, scopeOf, withPool } from '@podrace/explorer';
import { NODE_SCHEDULER } from '@podrace/host';
import { MILLISECOND, SECOND } from '@podrace/protocol';
import type { Scenario } from '@podrace/scenario';
import { inlineExecutor, runCampaign } from '@podrace/search';
import type { Campaign, CampaignOptions, Executor } from '@podrace/search';
import { bareEventUs } from './bare-loop';
import { figure, liveHeapMb, median, note, target } from './measure';

/** It is hurried, so that no time goes on shrinking. */
function search(
  scenario: Scenario,
  runs: number,
  executor: Executor,
  onProgress?: CampaignOptions['onProgress'],
): Promise<Campaign> {
  const hurry = AbortSignal.abort();
  return runCampaign(scenario, { scope: scopeOf({}), seed: 1, runs, varyPods: false, executor, hurry, onProgress });
}

async function oneCore(scenario: Scenario, thread: Executor): Promise<void> {
  await search(scenario, 1000, thread);
  const rounds: { speedUp: number; overBare: number; runsPerSecond: number; runSeconds: number }[] = [];
  while (rounds.length < 3) {
    const startMs = performance.now();
    const { runs, effort } = await search(scenario, 2000, thread);
    const ms = performance.now() - startMs;
    rounds.push({
      speedUp: effort.simulatedUs / MILLISECOND / ms,
      overBare: (1000 * ms) / effort.events / (await bareEventUs()),
      runsPerSecond: (1000 * runs) / ms,
      runSeconds: effort.simulatedUs / SECOND / effort.runs,
    });
  }
  const middle = (key: keyof (typeof rounds)[number]): number => median(rounds.map((round) => round[key]));
  target('one core of search, times faster than a real kubelet', middle('speedUp'), { atLeast: 30_000 });
  note(
    `${figure(middle('runsPerSecond'))} runs a second, of ${figure(middle('runSeconds'))} s each; a real kubelet takes that, and its start`,
  );
  target('an event of a search, over one of the bare event loop', middle('overBare'), { atMost: 10 });
}

async function twoJobs(scenario: Scenario): Promise<void> {
  const rate = async (jobs: number): Promise<number> => (await explore(scenario, { runs: 20_000, jobs })).runsPerSecond;
  const one = await rate(1);
  target('two jobs over one', (await rate(2)) / one, { atLeast: 1.7 });
  const [first, second] = await Promise.all([rate(1), rate(1)]);
  note(`two searches that share nothing, which is this machine's limit: ${figure((first + second) / one)}`);
}

async function memory(scenario: Scenario): Promise<void> {
  const heapMb = new Map<number, number>();
  // On this thread, so that the heap that is measured holds the runs too.
  await search(scenario, 100_000, inlineExecutor(NODE_SCHEDULER), ({ runs }) => {
    if (runs === 10_000 || runs === 100_000) heapMb.set(runs, liveHeapMb());
  });
  const [early = Number.NaN, late = Number.NaN] = heapMb.values();
  target('the live heap after 100,000 runs, over that after 10,000', late / early, { atMost: 1.1 });
}

async function main(): Promise<void> {
  const scenario = await loadScenario('duplicate-container');
  await withPool(1, (thread) => oneCore(scenario, thread));
  await twoJobs(scenario);
  await memory(scenario);
}

void main();
