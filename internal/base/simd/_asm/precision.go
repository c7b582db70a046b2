package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// precision emits the kernels of simd/precision.go, for a multiple of eight elements.
// They wait for memory, so one width serves both levels.
func precision(s isa) {
	each := func(body func(single, double Mem)) {
		single, double := integer("single"), integer("double")
		countDown(integer("n"), 8, func() {
			for half := range 2 {
				body(Mem{Base: single, Disp: 16 * half}, Mem{Base: double, Disp: 32 * half})
			}
			PREFETCHT0(Mem{Base: single, Disp: 1024})
			ADDQ(U8(32), single)
			ADDQ(U8(64), double)
		})
		leave()
	}
	s.function("narrow", "func(single *float32, double *float64, n int)")
	each(func(single, double Mem) {
		x := XMM()
		VCVTPD2PSY(double, x)
		VMOVUPS(x, single)
	})

	s.function("widen", "func(single *float32, double *float64, n int)")
	each(func(single, double Mem) {
		x := YMM()
		VCVTPS2PD(single, x)
		VMOVUPD(x, double)
	})

	s.function("axpySingle", "func(single *float32, double *float64, n int, alpha float64)")
	alpha := s.broadcast(argument("alpha"))
	each(func(single, double Mem) {
		x := YMM()
		VCVTPS2PD(single, x)
		VFMADD213PD(double, alpha, x)
		VMOVUPD(x, double)
	})
}
