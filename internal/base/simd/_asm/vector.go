package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func elementwise(s isa) {
	s.function("axpy", "func(alpha float64, x, y []float64)")
	alpha, x, y := s.broadcast(argument("alpha")), base("x"), base("y")
	s.over(length("x"), func(p span) {
		ys := p.read(y)
		for i, v := range p.read(x) {
			VFMADD231PD(alpha, v, ys[i])
		}
		p.write(y, ys)
	})
	leave()

	s.function("mul", "func(dst, x []float64)")
	dst, x := base("dst"), base("x")
	s.over(length("x"), func(p span) {
		products := p.read(dst)
		for i, v := range p.read(x) {
			VMULPD(v, products[i], products[i])
		}
		p.write(dst, products)
	})
	leave()

	s.function("sqrt", "func(x []float64)")
	x = base("x")
	s.over(length("x"), func(p span) {
		xs := p.read(x)
		for _, v := range xs {
			VSQRTPD(v, v)
		}
		p.write(x, xs)
	})
	leave()
}

func reductions(s isa) {
	s.unroll = 4 // to hide the latency of the additions
	reduce := func(add func(p span, sums []VecVirtual)) {
		sums := []VecVirtual{s.zero(), s.zero(), s.zero(), s.zero()}
		s.over(length("x"), func(p span) { add(p, sums) })
		VADDPD(sums[1], sums[0], sums[0])
		VADDPD(sums[3], sums[2], sums[2])
		VADDPD(sums[2], sums[0], sums[0])
		total := s.total(sums[0])
		VZEROUPPER()
		Store(total, ReturnIndex(0))
		RET()
	}

	s.function("dot", "func(x, y []float64) float64")
	x, y := base("x"), base("y")
	reduce(func(p span, sums []VecVirtual) {
		ys := p.read(y)
		for i, v := range p.read(x) {
			VFMADD231PD(v, ys[i], sums[i])
		}
	})

	s.function("sum", "func(x []float64) float64")
	x = base("x")
	reduce(func(p span, sums []VecVirtual) {
		for i, v := range p.read(x) {
			VADDPD(v, sums[i], sums[i])
		}
	})
}

// finishDistances emits the kernel of simd.FinishDistances.
func finishDistances(s isa) {
	s.function("finish", "func(x, norms []float64, norm, tolerance float64) bool")
	x, norms := base("x"), base("norms")
	norm, tolerance := s.broadcast(argument("norm")), s.broadcast(argument("tolerance"))
	mark := s.constant(-1)
	var marked Register = s.zero()
	if s.wide() {
		marked = K()
		KXORW(marked, marked, marked)
	}
	s.over(length("x"), func(p span) {
		xs := p.read(x)
		for i, bound := range p.read(norms) {
			VADDPD(norm, bound, bound)
			VADDPD(bound, xs[i], xs[i])
			VMULPD(tolerance, bound, bound)
			if s.wide() {
				lost := K()
				VCMPPD(notGreaterEqual, bound, xs[i], lost)
				VMOVAPD(mark, lost, xs[i])
				KORW(lost, marked, marked)
			} else {
				VCMPPD(notGreaterEqual, bound, xs[i], bound)
				VBLENDVPD(bound, mark, xs[i], xs[i])
				VORPD(bound, marked, marked)
			}
		}
		p.write(x, xs)
	})
	s.test(marked)
	result := GP8()
	SETNE(result)
	Store(result, ReturnIndex(0))
	leave()
}

// test clears the zero flag if a comparison held in any lane.
func (s isa) test(comparison Op) {
	if s.wide() {
		KORTESTW(comparison, comparison)
	} else {
		VTESTPD(comparison, comparison)
	}
}
