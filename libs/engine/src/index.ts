export * from './engine';
export * from './text-stream';
export * from './trace-file';
export * from './proxy';
export * from './runtimes';
export * from './files';
export * from './load';
export * from './page-file';
