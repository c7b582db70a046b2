//go:build !noasm && gc

package simd

// Go runs on no arm64 processor that lacks NEON.
func supported() []Level { return []Level{Portable, NEON} }
