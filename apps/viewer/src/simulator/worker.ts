export { browserScheduler } from './scheduler';
