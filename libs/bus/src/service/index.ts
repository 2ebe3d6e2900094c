// An entry point of its own, so that only the services load Nest.
export * from './bootstrap';
export type { Incarnator, ServiceDefinition } from './host';
export type { Delivery } from './strategy';
