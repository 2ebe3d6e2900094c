export type { SessionPlan, TraceBatch } from './control';
export * from './environment';
export * from './lab/collector';
export * from './lab/fleet';
export * from './lab/remote-kubelet';
export * from './link';
export * from './processes/child';
export * from './processes/nats-server';
export * from './processes/supervisor';
