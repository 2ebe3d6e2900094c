export * from './runtime-model';
