export * from './hash';
export * from './header';
export * from './redact';
