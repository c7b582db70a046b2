package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/kernelnet/kernelnet/internal/base/simd/_asm/series"
)

// number is [isa.constant] in either precision.
func (s isa) number(v float64) Op {
	if s.size == 4 {
		half := uint64(math.Float32bits(float32(v)))
		v = math.Float64frombits(half<<32 | half)
	}
	return s.constant(v)
}

// boundedExp is [isa.exp] in either precision, for arguments whose results are normal numbers.
func (s isa) boundedExp() func(xs []VecVirtual) []VecVirtual {
	if s.size == 8 {
		return s.exp()
	}
	inverse, rounder, ln2 := s.number(math.Log2E), s.number(0x1.8p23), s.number(math.Ln2)
	var terms []Op
	for _, v := range series.Exp[:7] {
		terms = append(terms, s.number(v))
	}
	return func(xs []VecVirtual) []VecVirtual {
		exponents, ys := make([]VecVirtual, len(xs)), make([]VecVirtual, len(xs))
		for i, x := range xs {
			n := s.vector()
			exponents[i], ys[i] = s.clone(rounder), s.clone(terms[len(terms)-1])
			VFMADD231PS(inverse, x, exponents[i])
			VSUBPS(rounder, exponents[i], n)
			VFNMADD231PS(ln2, n, x)
			VPSLLD(U8(23), exponents[i], exponents[i])
		}
		for c := len(terms) - 2; c >= 0; c-- {
			for i, x := range xs {
				VFMADD213PS(terms[c], x, ys[i])
			}
		}
		for i, y := range ys {
			VPADDD(exponents[i], y, y)
		}
		return ys
	}
}

// profile loads a simd.Profile, and returns the emitter of its values at squared distances.
func (s isa) profile() func(squares []VecVirtual) []VecVirtual {
	fields, gaussian := integer("terms"), Load(Param("gaussian"), GP8())
	a, b, c := s.broadcast(Mem{Base: fields}), s.broadcast(Mem{Base: fields, Disp: s.size}), s.broadcast(Mem{Base: fields, Disp: 2 * s.size})
	// Beyond this distance the kernel is below rounding, and its products could be subnormal, which is slow.
	farthest, sign, exp := s.number(pick(s, 100.0, 40.0)), s.number(math.Copysign(0, -1)), s.boundedExp()
	return func(squares []VecVirtual) []VecVirtual {
		rs, factors, rooted := make([]VecVirtual, len(squares)), make([]VecVirtual, len(squares)), newLabel("rooted")
		for i, square := range squares {
			rs[i] = s.clone(square)
		}
		TESTB(gaussian, gaussian)
		JNZ(LabelRef(rooted))
		for _, r := range rs {
			pick(s, VSQRTPD, VSQRTPS)(r, r)
		}
		Label(rooted)
		for i, r := range rs {
			pick(s, VMINPD, VMINPS)(farthest, r, r)
			factors[i] = s.clone(c)
			pick(s, VFMADD213PD, VFMADD213PS)(b, r, factors[i])
			pick(s, VFMADD213PD, VFMADD213PS)(a, r, factors[i])
			VXORPD(sign, r, r)
		}
		for i, decay := range exp(rs) {
			pick(s, VMULPD, VMULPS)(decay, factors[i], factors[i])
		}
		return factors
	}
}

// radial emits the kernels of simd/radial.go.
func radial(s isa) {
	element := pick(s, "float64", "float32")
	function := func(name, signature string) { s.function(fmt.Sprint(name, 8*s.size), fmt.Sprintf(signature, element)) }
	add, subtract, multiply := pick(s, VADDPD, VADDPS), pick(s, VSUBPD, VSUBPS), pick(s, VMULPD, VMULPS)
	fused, greatest := pick(s, VFMADD231PD, VFMADD231PS), pick(s, VMAXPD, VMAXPS)

	s.unroll = 2
	if s.wide() {
		s.unroll = pick(s, 2, 3)
	}
	function("profile", "func(x *%[1]s, n int, terms *%[1]s, gaussian bool)")
	x, profile := integer("x"), s.profile()
	s.over(integer("n"), func(p span) { p.write(x, profile(p.read(x))) })
	leave()

	s.unroll = 1
	function("secants", "func(dst, from, to *%[1]s, n int, terms *%[1]s, gaussian bool)")
	dst, from, to, terms, profile := integer("dst"), integer("from"), integer("to"), integer("terms"), s.profile()
	term := func(i int) VecVirtual { return s.broadcast(Mem{Base: terms, Disp: i * s.size}) }
	s.over(integer("n"), func(p span) {
		start, end := p.read(from)[0], p.read(to)[0]
		first, last, low, high := term(3), term(5), s.vector(), term(8)
		multiply(start, first, first)
		multiply(start, last, last)
		fused(term(4), end, first)
		fused(term(6), end, last)
		pick(s, VMINPD, VMINPS)(first, last, low)
		fused(term(7), low, high)
		greatest(first, high, high)
		greatest(last, high, high)
		run := s.vector()
		subtract(low, high, run)
		ks := profile([]VecVirtual{low, high})
		subtract(ks[0], ks[1], ks[1])
		pick(s, VDIVPD, VDIVPS)(run, ks[1], ks[1])
		p.write(dst, ks[1:])
	})
	leave()

	s.unroll = 4
	function("weigh", "func(dst, x, weights *%[1]s, n int) %[1]s")
	dst, x, weights := integer("dst"), integer("x"), integer("weights")
	sums := []VecVirtual{s.zero(), s.zero(), s.zero(), s.zero()}
	s.over(integer("n"), func(p span) {
		products := p.read(x)
		for i, w := range p.read(weights) {
			multiply(w, products[i], products[i])
			add(products[i], sums[i], sums[i])
		}
		p.write(dst, products)
	})
	total, rest := sums[0], sums[1]
	add(sums[1], total, total)
	add(sums[3], sums[2], sums[2])
	add(sums[2], total, total)
	if s.wide() {
		VEXTRACTF64X4(U8(1), total, rest.AsY())
		add(rest.AsY(), total.AsY(), total.AsY())
	}
	VEXTRACTF128(U8(1), total.AsY(), rest.AsX())
	add(rest.AsX(), total.AsX(), total.AsX())
	for range 8 / s.size {
		pick(s, VHADDPD, VHADDPS)(total.AsX(), total.AsX(), total.AsX())
	}
	VZEROUPPER()
	Store(total.AsX(), ReturnIndex(0))
	RET()
}
