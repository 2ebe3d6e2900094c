// Stands in for every other package while dist/index.d.ts is made. The public types name none of them, and reading
// their declarations would take most of the time.
export {};
