export { socketPathOf } from './listen';
export * from './proxy';
