export type { Stop } from './host';
export * from './sweep/delayed';
export type { Happening, Swap } from './sweep/order';
export * from './sweep/shares';
export * from './sweep/sweep';
export * from './timings';
