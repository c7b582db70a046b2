package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// transposer emits a kernel that turns four or eight rows of n elements, a
// multiple of four, into columns. Memory is the limit rather than the width of
// a vector, so it fetches the next call's lines meanwhile.
func transposer(s isa, block func(dst, src [4]Mem)) {
	s.function(fmt.Sprint("transpose", 8*s.size), fmt.Sprintf(
		"func(dst *%[1]s, dstRow int, src *%[1]s, srcRow, rows, n int)", pick(s, "float64", "float32")))
	fourRows := func(name string) [4]Mem {
		first, stride, triple := integer(name), s.stride(name+"Row"), GP64()
		LEAQ(Mem{Base: stride, Index: stride, Scale: 2}, triple)
		return [4]Mem{
			{Base: first},
			{Base: first, Index: stride, Scale: 1},
			{Base: first, Index: stride, Scale: 2},
			{Base: first, Index: triple, Scale: 1},
		}
	}
	dst, src := fourRows("dst"), fourRows("src")
	fourDown := func(rows [4]Mem) [4]Mem {
		first := GP64()
		LEAQ(Mem{Base: rows[0].Base, Index: rows[1].Index, Scale: 4}, first)
		for i := range rows {
			rows[i].Base = first
		}
		return rows
	}
	countDown(integer("n"), 4, func() {
		short := newLabel("short")
		block(dst, src)
		CMPQ(argument("rows"), U8(8))
		JNE(LabelRef(short))
		var right [4]Mem
		for i, row := range dst {
			right[i] = row.Offset(4 * s.size)
			PREFETCHT1(row.Offset(128))
		}
		below := fourDown(src)
		block(right, below)
		for range 2 {
			below = fourDown(below)
			for _, row := range below {
				PREFETCHT0(row)
			}
		}
		Label(short)
		ADDQ(U8(4*s.size), src[0].Base)
		LEAQ(Mem{Base: dst[0].Base, Index: dst[1].Index, Scale: 4}, dst[0].Base)
	})
	leave()
}

func transpose64() {
	transposer(avx2, func(dst, src [4]Mem) {
		for half := range 2 {
			even, odd, column := YMM(), YMM(), YMM()
			VMOVUPD(src[0].Offset(16*half), even.AsX())
			VMOVUPD(src[1].Offset(16*half), odd.AsX())
			VINSERTF128(U8(1), src[2].Offset(16*half), even, even)
			VINSERTF128(U8(1), src[3].Offset(16*half), odd, odd)
			VUNPCKLPD(odd, even, column)
			VMOVUPD(column, dst[2*half])
			VUNPCKHPD(odd, even, column)
			VMOVUPD(column, dst[2*half+1])
		}
	})
}

func transpose32() {
	transposer(avx2.inSingle(), func(dst, src [4]Mem) {
		first, third := XMM(), XMM()
		VMOVUPS(src[0], first)
		VMOVUPS(src[2], third)
		for half, interleave := range []func(...Op){VUNPCKLPS, VUNPCKHPS} {
			upper, lower, column := XMM(), XMM(), XMM()
			interleave(src[1], first, upper)
			interleave(src[3], third, lower)
			VUNPCKLPD(lower, upper, column)
			VMOVUPS(column, dst[2*half])
			VUNPCKHPD(lower, upper, column)
			VMOVUPS(column, dst[2*half+1])
		}
	})
}

// pack emits a kernel that deals k rows out to panels. It counts a row in 4-byte
// words and the stride in bytes, so that it serves both precisions.
func pack(s isa) {
	s.function("pack", "func(dst, src *byte, stride, k, words int)")
	dst, src, k, panel := integer("dst"), integer("src"), integer("k"), GP64()
	IMUL3Q(U32(panelVectors*s.bytes), k, panel)
	rest := integer("words")
	ANDQ(U8(s.lanes()-1), rest)
	mask := s.maskOf(rest)
	countDown(k, 1, func() {
		to, from, words := copyOf(dst), copyOf(src), integer("words")
		move := func(vectors int, mask Op, toStep Op) {
			for v := range vectors {
				x := s.vector()
				s.load(Mem{Base: from, Disp: v * s.bytes}, mask, x)
				s.store(x, mask, Mem{Base: to, Disp: v * s.bytes}, s.vector())
			}
			ADDQ(U32(vectors*s.bytes), from)
			ADDQ(toStep, to)
		}
		countDown(words, panelVectors*s.lanes(), func() { move(panelVectors, nil, panel) })
		countDown(words, s.lanes(), func() { move(1, nil, U8(s.bytes)) })
		whole := newLabel("whole")
		TESTQ(words, words)
		JZ(LabelRef(whole))
		move(1, mask, U8(0))
		Label(whole)
		ADDQ(argument("stride"), src)
		ADDQ(U32(panelVectors*s.bytes), dst)
	})
	leave()
}
