package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// crossDot emits the kernel of simd.CrossDot. It transposes pieces of a in
// registers. Gather instructions would be simpler, but microcode makes them
// slower than scalar loads on many processors.
func crossDot(s isa) {
	const height = 16
	s.function("crossDot", "func(a *float32, rows *int32, b *float32, columns *int32, n int) float32")
	a, rows, b, columns, n := integer("a"), integer("rows"), integer("b"), integer("columns"), integer("n")
	sums := []VecVirtual{s.zero(), s.zero(), s.zero(), s.zero()}
	at := func(slice, offsets Register, i int) Mem {
		offset := GP64()
		MOVLQSX(Mem{Base: offsets, Disp: 4 * i}, offset)
		return Mem{Base: slice, Index: offset, Scale: 4}
	}
	// eight returns rows top to top+7 as four vectors, transposed within each 128 bits.
	eight := func(top int) (out [4]VecVirtual) {
		var v, t [4]VecVirtual
		for r := range v {
			v[r], t[r], out[r] = s.vector(), s.vector(), s.vector()
			if s.wide() {
				VBROADCASTF32X8(at(a, rows, top+r), v[r])
				VINSERTF32X8(U8(1), at(a, rows, top+r+4), v[r], v[r])
			} else {
				VBROADCASTF128(at(a, rows, top+r), v[r])
				VINSERTF128(U8(1), at(a, rows, top+r+4), v[r], v[r])
			}
		}
		for pair := 0; pair < 4; pair += 2 {
			VUNPCKLPS(v[pair+1], v[pair], t[pair])
			VUNPCKHPS(v[pair+1], v[pair], t[pair+1])
		}
		for c := range out {
			VSHUFPS([]U8{0x44, 0xee}[c%2], t[2+c/2], t[c/2], out[c])
		}
		return out
	}
	width := s.lanes() / 2
	countDown(n, width, func() {
		upper, lower := eight(0), eight(height/2)
		for c := range width {
			column := at(b, columns, c)
			if s.wide() {
				whole := s.vector()
				VSHUFF32X4([]U8{0x88, 0xdd}[c/4], lower[c%4], upper[c%4], whole)
				VFMADD231PS(column, whole, sums[c%4])
			} else {
				VFMADD231PS(column, upper[c], sums[c])
				VFMADD231PS(column.Offset(s.bytes), lower[c], sums[c])
			}
		}
		ADDQ(U32(4*width), a)
		ADDQ(U32(4*width), columns)
	})
	total, rest := sums[0], sums[1]
	VADDPS(sums[1], total, total)
	VADDPS(sums[3], sums[2], sums[2])
	VADDPS(sums[2], total, total)
	if s.wide() {
		VEXTRACTF64X4(U8(1), total, rest.AsY())
		VADDPS(rest.AsY(), total.AsY(), total.AsY())
	}
	VEXTRACTF128(U8(1), total.AsY(), rest.AsX())
	VADDPS(rest.AsX(), total.AsX(), total.AsX())
	VHADDPS(total.AsX(), total.AsX(), total.AsX())
	VHADDPS(total.AsX(), total.AsX(), total.AsX())
	VZEROUPPER()
	Store(total.AsX(), ReturnIndex(0))
	RET()
}
