import { setTimeout as pause } from 'node:timers/promises';

/** Looks until it finds something truthy, and returns that. */
export async function until<T>(look: () => T | Promise<T>, limitMs = 60_000) {
  let waitMs = 1;
  for (const endMs = performance.now() + limitMs; performance.now() < endMs; await pause(Math.min(100, waitMs++))) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`Waited ${limitMs} ms in vain for ${look}`);
}
