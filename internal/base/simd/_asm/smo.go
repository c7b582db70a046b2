package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// scans emits the two scans of a step of sequential minimal optimisation.
func scans(s isa) {
	advance(s)
	partner(s)
}

// search runs body over n elements, a multiple of a vector. In each lane it finds the
// first of the largest scores above floor, and stores it and its index.
func (s isa) search(n Register, floor float64, body func(p span) (score VecVirtual)) {
	var counts []uint64
	for i := range 8 {
		counts = append(counts, math.Float64bits(float64(i)))
	}
	indices, step := s.clone(table("counts", counts...)), s.constant(float64(s.lanes()))
	largest, where := s.clone(s.constant(floor)), s.clone(s.constant(-1))
	p := span{isa: s, index: GP64(), vectors: 1}
	XORQ(p.index, p.index)
	countDown(n, s.lanes(), func() {
		score := body(p)
		if s.wide() {
			larger := K()
			VCMPPD(greater, largest, score, larger)
			VMOVAPD(indices, larger, where)
		} else {
			larger := s.vector()
			VCMPPD(greater, largest, score, larger)
			VBLENDVPD(larger, indices, where, where)
		}
		VMAXPD(largest, score, largest) // in this order, NaN is passed over
		VADDPD(step, indices, indices)
		ADDQ(U8(s.lanes()), p.index)
	})
	VMOVUPD(largest, Mem{Base: integer("largest")})
	VMOVUPD(where, Mem{Base: integer("where")})
}

// advance emits the kernel of simd.Advance.
func advance(s isa) {
	s.function("advance", "func(n int, residual, rising, falling, above, below *float64, size float64, largest, where, least *float64)")
	residual, rising, falling := integer("residual"), integer("rising"), integer("falling")
	above, below := integer("above"), integer("below")
	size, least := s.broadcast(argument("size")), s.clone(s.constant(math.Inf(1)))
	s.search(integer("n"), math.Inf(-1), func(p span) VecVirtual {
		r, change := p.read(residual), p.read(rising)[0]
		VSUBPD(p.at(falling, 0), change, change)
		VFNMADD231PD(size, change, r[0])
		p.write(residual, r)
		VADDPD(p.at(below, 0), r[0], change)
		VMINPD(least, change, least)
		VADDPD(p.at(above, 0), r[0], r[0])
		return r[0]
	})
	VMOVUPD(least, Mem{Base: integer("least")})
	leave()
}

// partner emits the kernel of simd.Partner.
func partner(s isa) {
	s.function("partner", "func(n int, residual, below, diagonal, row *float64, top, own, flattest float64, largest, where *float64)")
	residual, below, diagonal, row := integer("residual"), integer("below"), integer("diagonal"), integer("row")
	top, own, flattest := s.broadcast(argument("top")), s.broadcast(argument("own")), s.broadcast(argument("flattest"))
	zero, two := s.zero(), s.clone(s.constant(2))
	s.search(integer("n"), 0, func(p span) VecVirtual {
		gain, curvature := s.vector(), s.vector()
		VSUBPD(p.at(residual, 0), top, gain)
		VSUBPD(p.at(below, 0), gain, gain)
		VMAXPD(zero, gain, gain)
		VMULPD(gain, gain, gain)
		VADDPD(p.at(diagonal, 0), own, curvature)
		VFNMADD231PD(p.at(row, 0), two, curvature)
		VMAXPD(flattest, curvature, curvature)
		VDIVPD(curvature, gain, gain)
		return gain
	})
	leave()
}
