// Package bench holds the benchmarks that compare the backends. It exports
// nothing. README.md describes them, and the commands in its subfolders.
package bench
