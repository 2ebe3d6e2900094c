import { MILLISECOND, SECOND } from '@podrace/protocol';

/** Symmetric-log: even below this and logarithmic above, so that zero, a millisecond and a minute all fit. */
const KNEE_US = 0.2 * MILLISECOND;
const LEAST_RANGE_US = 10 * SECOND;

export function shareOfDelay(delayUs: number, maxUs: number): number {
  return Math.log1p(delayUs / KNEE_US) / Math.log1p(maxUs / KNEE_US);
}

/** To two figures, which is all that a hand on a slider means. */
export function delayAtShare(share: number, maxUs: number): number {
  const delayUs = KNEE_US * Math.expm1(Math.min(1, Math.max(0, share)) * Math.log1p(maxUs / KNEE_US));
  return Math.min(maxUs, Math.round(Number(delayUs.toPrecision(2))));
}

/** Past the 5 s stamp, and well past the scenario's own delay. */
export function delayRange(ownUs = 0): number {
  return Math.max(LEAST_RANGE_US, Number((2 * ownUs).toPrecision(1)));
}
