export * from './engine';
export * from './text-stream';
export * from './trace-file';
export * from './proxy';
export type * from './runtimes/host';
export * from './files';
export * from './load';
