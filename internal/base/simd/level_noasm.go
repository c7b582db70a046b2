//go:build !(amd64 || arm64) || noasm || !gc

package simd

func supported() []Level { return []Level{Portable} }
