export * as pb from './generated/cri';
