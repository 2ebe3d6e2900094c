export * from './package-root';
