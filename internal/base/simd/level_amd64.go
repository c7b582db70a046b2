//go:build !noasm && gc

package simd

import "github.com/klauspost/cpuid/v2"

func supported() []Level {
	switch {
	case !cpuid.CPU.Supports(cpuid.AVX2, cpuid.FMA3):
		return []Level{Portable}
	case !cpuid.CPU.Supports(cpuid.AVX512F, cpuid.AVX512DQ, cpuid.AVX512VL, cpuid.BMI2):
		return []Level{Portable, AVX2}
	}
	return []Level{Portable, AVX2, AVX512}
}
