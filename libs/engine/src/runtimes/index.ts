export type * from './host';
export * from './open';
export * from './spec';
