package main

import (
	"math"
	"math/big"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/kernelnet/kernelnet/internal/base/simd/_asm/series"
)

func (s isa) constants(values []float64) []Op {
	ops := make([]Op, len(values))
	for i, v := range values {
		ops[i] = s.constant(v)
	}
	return ops
}

// horner evaluates a polynomial at each of xs, interleaved.
func (s isa) horner(coefficients []Op, xs []VecVirtual) []VecVirtual {
	last := len(coefficients) - 1
	ps := make([]VecVirtual, len(xs))
	for i := range ps {
		ps[i] = s.clone(coefficients[last])
	}
	for c := last - 1; c >= 0; c-- {
		for i, x := range xs {
			VFMADD213PD(coefficients[c], x, ps[i])
		}
	}
	return ps
}

// reducer writes x as n·period + r, with the period split into two words.
type reducer struct {
	isa
	inverse, rounder, high, low Op
}

func (s isa) reducer(p series.Period, rounder float64) reducer {
	return reducer{s, s.constant(p.Inverse), s.constant(rounder), s.constant(p.High), s.constant(p.Low)}
}

// reduce overwrites x with r. It returns n, and n + rounder for its bits.
func (r reducer) reduce(x VecVirtual) (n, bits VecVirtual) {
	n, bits = r.vector(), r.clone(r.rounder)
	VFMADD231PD(r.inverse, x, bits)
	VSUBPD(r.rounder, bits, n)
	VFNMADD231PD(r.high, n, x)
	VFNMADD231PD(r.low, n, x)
	return n, bits
}

// exp loads its constants, and returns the emitter of exponentials. Subnormal
// results become 0, since computing them is ten times slower.
func (s isa) exp() func(xs []VecVirtual) []VecVirtual {
	if s.wide() {
		return s.expByTable()
	}
	byLn2 := s.reducer(series.Ln2, series.Rounder)
	terms := s.constants(series.Exp)
	return func(xs []VecVirtual) []VecVirtual {
		rs, exponents := make([]VecVirtual, len(xs)), make([]VecVirtual, len(xs))
		for i, x := range xs {
			rs[i] = s.clone(x)
			_, exponents[i] = byLn2.reduce(rs[i])
			VPSLLQ(U8(52), exponents[i], exponents[i])
		}
		ys := s.horner(terms, rs)
		for i, y := range ys {
			lanes, infOrNaN := s.vector(), s.vector()
			VPADDQ(exponents[i], y, y)
			VCMPPD(notLess, s.constant(series.MinExp), xs[i], lanes)
			VANDPD(lanes, y, y)
			VCMPPD(notLessEqual, s.constant(series.MaxExp), xs[i], lanes)
			VADDPD(s.constant(math.Inf(1)), xs[i], infOrNaN)
			VBLENDVPD(lanes, infOrNaN, y, y)
		}
		return ys
	}
}

// expByTable rounds n to sixteenths, and looks 2^frac(n) up in two registers.
func (s isa) expByTable() func(xs []VecVirtual) []VecVirtual {
	byLn2 := s.reducer(series.Ln2, series.Rounder/16)
	terms := s.constants(series.Taylor(1, 1, 7, 1)) // (exp(r) − 1)/r
	lowest, highest := s.constant(series.MinExp), s.constant(series.MaxExp+1)
	powers := table("sixteenthPowers", sixteenthPowers()...)
	firstHalf, secondHalf := s.clone(powers), s.clone(powers.Offset(64))
	return func(xs []VecVirtual) []VecVirtual {
		ns, ys, normal := make([]VecVirtual, len(xs)), make([]VecVirtual, len(xs)), make([]Op, len(xs))
		for i, x := range xs {
			normal[i] = K()
			VCMPPD(notLess, lowest, x, normal[i])
			VMINPD(x, highest, x) // in this order, NaN passes through
			ns[i], ys[i] = byLn2.reduce(x)
			VPERMI2PD(secondHalf, firstHalf, ys[i])
		}
		for i, p := range s.horner(terms, xs) {
			VMULPD(xs[i], p, p)
			VFMADD213PD(ys[i], ys[i], p)
			VSCALEFPD_Z(ns[i], p, normal[i], ys[i])
		}
		return ys
	}
}

// sixteenthPowers returns 2^(i/16), correctly rounded.
func sixteenthPowers() []uint64 {
	words := make([]uint64, 16)
	for i := range words {
		x := new(big.Float).SetPrec(200).SetInt64(1 << i)
		power, _ := x.Sqrt(x).Sqrt(x).Sqrt(x).Sqrt(x).Float64()
		words[i] = math.Float64bits(power)
	}
	return words
}

func exponentials(s isa) {
	s.unroll = min(s.unroll, 3) // more would run out of registers

	s.function("exp", "func(dst, src []float64, scale float64)")
	dst, src, scale, exp := base("dst"), base("src"), s.broadcast(argument("scale")), s.exp()
	s.over(length("src"), func(p span) {
		xs := p.read(src)
		for _, x := range xs {
			VMULPD(scale, x, x)
		}
		p.write(dst, exp(xs))
	})
	leave()

	s.unroll = 2
	s.function("matern32", "func(x []float64, scale float64)")
	x, scale, exp := base("x"), s.broadcast(argument("scale")), s.exp()
	sign, largest := s.constant(math.Copysign(0, -1)), s.clone(s.constant(math.MaxFloat64))
	s.over(length("x"), func(p span) {
		roots, negated := p.read(x), make([]VecVirtual, p.vectors)
		for i, root := range roots {
			VMULPD(scale, root, root)
			VMINPD(root, largest, root) // or Inf·0 would give NaN
			VSQRTPD(root, root)
			negated[i] = s.vector()
			VXORPD(sign, root, negated[i])
		}
		ys := exp(negated)
		for i, y := range ys {
			VFMADD231PD(roots[i], y, y)
		}
		p.write(x, ys)
	})
	leave()
}

// cosines emits kernels that use cos(nπ + r) = (−1)ⁿ·cos r. They stop before a
// span with an argument too large to reduce, and return how far they got.
func cosines(s isa) {
	for _, name := range []string{"cos", "cosShifted"} {
		shifted := name == "cosShifted"
		var phase, scale Register
		if shifted {
			s.function(name, "func(x, phase []float64, scale float64) int")
			phase, scale = base("phase"), s.broadcast(argument("scale"))
		} else {
			s.function(name, "func(x []float64) int")
		}
		byPi := s.reducer(series.Pi, series.Rounder)
		terms, limit := s.constants(series.Cos), s.constant(series.MaxCos*series.MaxCos)
		x, done := base("x"), GP64()
		s.over(length("x"), func(p span) {
			xs, signs := p.read(x), make([]VecVirtual, p.vectors)
			if shifted {
				for i, v := range p.read(phase) {
					VADDPD(v, xs[i], xs[i])
				}
			}
			MOVQ(p.index, done)
			for i, v := range xs {
				square := s.vector()
				var huge Op = square
				if s.wide() {
					huge = K()
				}
				VMULPD(v, v, square)
				VCMPPD(greater, limit, square, huge)
				s.test(huge)
				JNZ(LabelRef("stop"))
				_, signs[i] = byPi.reduce(v)
				VPSLLQ(U8(63), signs[i], signs[i])
				VMULPD(v, v, v)
			}
			ys := s.horner(terms, xs)
			for i, y := range ys {
				VXORPD(signs[i], y, y)
				if shifted {
					VMULPD(scale, y, y)
				}
			}
			p.write(x, ys)
		})
		Load(Param("x").Len(), done)
		Label("stop")
		Store(done, ReturnIndex(0))
		leave()
	}
}
