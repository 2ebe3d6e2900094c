export * as pb from './generated/cri';
export * from './proxy';
