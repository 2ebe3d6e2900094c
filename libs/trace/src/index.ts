export * from './hash';
export * from './header';
export * from './orderer';
export * from './redact';
