// Stands in for the packages that the public types do not name, while those types are bundled. Reading their
// declarations would take most of the time.
export {};
