import type { Verdict } from '@podrace/invariants';

export const EXIT = { held: 0, violated: 1, badInput: 2, inconclusive: 3 } as const;

/** A violation outranks a run with no verdict. */
export function exitCodeOf(verdicts: readonly Verdict[]): number {
  if (verdicts.includes('violated')) return EXIT.violated;
  return verdicts.includes('inconclusive') ? EXIT.inconclusive : EXIT.held;
}
