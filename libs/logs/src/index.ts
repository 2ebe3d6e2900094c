export * from './parser';
export type { LineCounts, LogSource } from './source';
export * from './topics';
