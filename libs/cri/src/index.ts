export * as pb from './generated/cri';
export * from './proxy';
export * from './cast';
export * from './client';
export * from './endpoint';
export * from './labels';
export * from './server';
export * from './wall-time';
