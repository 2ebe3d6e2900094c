export * from './overlay';
export * from './scenario';
