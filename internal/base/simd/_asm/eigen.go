package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// sweep emits the kernel of simd.Sweep for half a vector's worth of rows, from
// row i. Columns left of the diagonal block also stand for their mirror images.
func sweep(s isa) {
	s.function("sweep", "func(a *float64, stride, i int, v, w, u, p *float64)")
	i := integer("i")
	v, w, u, p := integer("v"), integer("w"), integer("u"), integer("p")
	at := func(slice, index Register) Mem { return Mem{Base: slice, Index: index, Scale: 8} }

	type row struct {
		a            Register
		v, w, u, dot VecVirtual
	}
	rows := make([]row, s.lanes()/2)
	next, stride := integer("a"), s.stride("stride")
	for r := range rows {
		scalar := func(slice Register) VecVirtual { return s.broadcast(at(slice, i).Offset(8 * r)) }
		rows[r] = row{a: copyOf(next), dot: s.zero(), v: scalar(v), w: scalar(w), u: scalar(u)}
		ADDQ(stride, next)
	}

	j := GP64()
	XORQ(j, j)
	columns := func(mirrored bool) {
		vj, wj, uj, pj := s.clone(at(v, j)), s.clone(at(w, j)), s.clone(at(u, j)), s.vector()
		if mirrored {
			VMOVUPD(at(p, j), pj)
		}
		for _, r := range rows {
			a := s.clone(at(r.a, j))
			VFNMADD231PD(r.v, wj, a)
			VFNMADD231PD(r.w, vj, a)
			VMOVUPD(a, at(r.a, j))
			VFMADD231PD(a, uj, r.dot)
			if mirrored {
				VFMADD231PD(a, r.u, pj)
			}
		}
		if mirrored {
			VMOVUPD(pj, at(p, j))
		}
	}
	countDown(i, s.lanes(), func() {
		columns(true)
		ADDQ(U8(s.lanes()), j)
	})
	columns(false)
	i = integer("i")
	for r, row := range rows {
		// VEXTRACTF128 reaches only the first 16 registers, and these are free by now.
		VMOVSD(s.total(s.clone(row.dot)), at(p, i).Offset(8*r))
	}
	leave()
}

// poles emits the kernel of simd.Poles.
func poles(s isa) {
	s.unroll = 2
	s.function("poles", "func(poles, weights []float64, origin, offset float64) (sum, slope float64)")
	poles, weights := base("poles"), base("weights")
	origin, offset := s.broadcast(argument("origin")), s.broadcast(argument("offset"))
	one, sum, slope := s.clone(s.constant(1)), s.zero(), s.zero()
	s.over(length("poles"), func(p span) {
		terms := p.read(weights)
		for i, inverse := range p.read(poles) {
			VSUBPD(origin, inverse, inverse)
			VSUBPD(offset, inverse, inverse)
			switch { // lanes beyond the end may have divided by zero
			case p.mask == nil:
				VDIVPD(inverse, one, inverse)
			case s.wide():
				VDIVPD_Z(inverse, one, p.mask, inverse)
			default:
				VDIVPD(inverse, one, inverse)
				VANDPD(p.mask, inverse, inverse)
			}
			VMULPD(inverse, terms[i], terms[i])
			VADDPD(terms[i], sum, sum)
			VFMADD231PD(inverse, terms[i], slope)
		}
	})
	results := []Register{s.total(sum), s.total(slope)}
	VZEROUPPER()
	for i, r := range results {
		Store(r, ReturnIndex(i))
	}
	RET()
}

// gaps emits the kernel of simd.Gaps.
func gaps(s isa) {
	s.unroll = 2
	s.function("gaps", "func(dst, products, poles []float64, pole, origin, offset float64)")
	dst, products, poles := base("dst"), base("products"), base("poles")
	pole, origin, offset := s.broadcast(argument("pole")), s.broadcast(argument("origin")), s.broadcast(argument("offset"))
	s.over(length("poles"), func(p span) {
		gaps, ratios, running := p.read(poles), p.read(poles), p.read(products)
		for i, gap := range gaps {
			VSUBPD(origin, gap, gap)
			VSUBPD(offset, gap, gap)
			VSUBPD(pole, ratios[i], ratios[i])
			VDIVPD(ratios[i], gap, ratios[i])
			VMULPD(ratios[i], running[i], running[i])
		}
		p.write(dst, gaps)
		p.write(products, running)
	})
	leave()
}
