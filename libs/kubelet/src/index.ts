export * from './releases/config';
export * from './releases/releases';
export * from './releases/switches';
