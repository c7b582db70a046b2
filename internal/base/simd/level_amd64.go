//go:build !noasm && gc

package simd

import "github.com/klauspost/cpuid/v2"

func supported() Level {
	switch {
	case !cpuid.CPU.Supports(cpuid.AVX2, cpuid.FMA3):
		return Portable
	case !cpuid.CPU.Supports(cpuid.AVX512F, cpuid.AVX512DQ, cpuid.AVX512VL, cpuid.BMI2):
		return AVX2
	}
	return AVX512
}
