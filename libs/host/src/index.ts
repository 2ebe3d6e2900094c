export * from './package-root';
export * from './real-clock';
