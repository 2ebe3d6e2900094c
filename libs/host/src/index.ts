export * from './package-root';
export * from './real-clock';
export * from './tools/catalogue';
export * from './tools/find';
export * from './tools/root';
