export * from './junit';
export * from './narrator';
export * from './paint';
export * from './sentences';
export * from './story';
export * from './summary';
export * from './table';
