/* What needs gRPC or the log parser is loaded on first use, so that a simulated run pays for neither. */

export type * from './contract';
export type * from './import-log';

export const openRuntime: typeof import('./runtimes').openRuntime = async (...args) =>
  (await import('./runtimes')).openRuntime(...args);

export const runContract: typeof import('./contract').runContract = async (...args) =>
  (await import('./contract')).runContract(...args);

export const importLog: typeof import('./import-log').importLog = async (...args) =>
  (await import('./import-log')).importLog(...args);
