package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// panelVectors is the width of a panel of B, and so of a tile.
const panelVectors = 3

// strip emits a kernel that fills a few rows of C, tile after tile. A tile's
// sums take nearly every register, so those are assigned by hand.
type strip struct {
	isa
	squares bool // sum (a − b)² and overwrite C, instead of a·b scaled into C

	n, aRow, aRow3, aStep, bStep, b, c Register
	below                              Register // from A to the row that is fetched next
}

func product(s isa) {
	s.function(fmt.Sprint("product", 8*s.size), fmt.Sprintf(
		"func(rows, n, k int, a *%[1]s, aRow, aStep int, b *%[1]s, bStep, bPanel int, c *%[1]s, cRow int, alpha, beta %[1]s)",
		pick(s, "float64", "float32")))
	heights := []int{8, 4, 2, 1}
	if !s.wide() {
		heights = heights[1:]
	}
	strip{isa: s}.emit(heights)
}

func distances(s isa) {
	s.function(fmt.Sprint("distances", 8*s.size), fmt.Sprintf(
		"func(rows, n, k int, a *%[1]s, aRow, aStep int, b *%[1]s, bStep, bPanel int, c *%[1]s, cRow int)", pick(s, "float64", "float32")))
	heights := []int{4, 2, 1}
	if !s.wide() {
		heights = heights[1:]
	}
	strip{isa: s, squares: true}.emit(heights)
}

func (s strip) emit(heights []int) {
	s.n, s.b, s.c = integer("n"), integer("b"), integer("c")
	s.aRow, s.aStep, s.bStep, s.aRow3 = s.stride("aRow"), s.stride("aStep"), s.stride("bStep"), GP64()
	LEAQ(Mem{Base: s.aRow, Index: s.aRow, Scale: 2}, s.aRow3)
	s.below = GP64()
	IMUL3Q(U32(heights[0]), s.aRow, s.below)
	for _, rows := range heights {
		other := newLabel("shorter")
		CMPQ(argument("rows"), U8(rows))
		JNE(LabelRef(other))
		countDown(s.n, panelVectors*s.lanes(), func() {
			s.tile(rows, panelVectors, nil, rows == heights[0])
			ADDQ(s.stride("bPanel"), s.b)
			ADDQ(U32(panelVectors*s.bytes), s.c)
		})
		for vectors := panelVectors; vectors > 0; vectors-- {
			narrower := newLabel("narrower")
			CMPQ(s.n, U8((vectors-1)*s.lanes()))
			JLE(LabelRef(narrower))
			SUBQ(U8((vectors-1)*s.lanes()), s.n)
			s.tile(rows, vectors, s.maskOf(s.n), false)
			JMP(LabelRef("end"))
			Label(narrower)
		}
		JMP(LabelRef("end"))
		Label(other)
	}
	Label("end")
	leave()
}

func (s strip) register(i int) Register {
	if s.wide() {
		return Vector.Lookup(Index(i), S512)
	}
	return Vector.Lookup(Index(i), S256)
}

// The first registers hold a row of B, then comes an element of A, then the sums.
func (s strip) element() Register     { return s.register(panelVectors) }
func (s strip) sum(r, v int) Register { return s.register(panelVectors + 1 + r*panelVectors + v) }

// tile computes rows × vectors of C, the last vector under the mask. The main
// tile has a second, unrolled loop for contiguous A and packed B. That also fetches
// one row of the next strip, which would otherwise start by waiting for memory.
func (s strip) tile(rows, vectors int, mask Op, main bool) {
	masks := make([]Op, vectors)
	masks[vectors-1] = mask
	s.eachRowOfC(rows, func(r int, c Mem) {
		for v := range vectors {
			VXORPD(s.sum(r, v), s.sum(r, v), s.sum(r, v))
			if main {
				PREFETCHT0(c.Offset((v+1)*s.bytes - 1))
			}
		}
	})

	k, b, as := integer("k"), copyOf(s.b), []Register{integer("a")}
	if rows > 4 {
		as = append(as, GP64())
		LEAQ(Mem{Base: as[0], Index: s.aRow, Scale: 4}, as[1])
	}
	advance := func(aStep, bStep Op) {
		for _, a := range as {
			ADDQ(aStep, a)
		}
		ADDQ(bStep, b)
	}
	if main {
		const unroll, ahead = 4, 8
		packed, strided := panelVectors*s.bytes, newLabel("strided")
		CMPQ(s.aStep, U8(s.size))
		JNE(LabelRef(strided))
		CMPQ(s.bStep, U32(packed))
		JNE(LabelRef(strided))
		countDown(k, unroll, func() {
			for u := range unroll {
				for line := 0; line < packed; line += 64 {
					PREFETCHT0(Mem{Base: b, Disp: (u+ahead)*packed + line})
				}
				s.step(rows, masks, as, u*s.size, Mem{Base: b, Disp: u * packed})
			}
			PREFETCHT1(Mem{Base: as[0], Index: s.below, Scale: 1})
			advance(U32(unroll*s.size), U32(unroll*packed))
		})
		ADDQ(s.aRow, s.below)
		Label(strided)
	}
	countDown(k, 1, func() {
		s.step(rows, masks, as, 0, Mem{Base: b})
		advance(s.aStep, s.bStep)
	})

	if !s.squares {
		s.scale(rows, masks)
	}
	s.eachRowOfC(rows, func(r int, c Mem) {
		for v, mask := range masks {
			s.store(s.sum(r, v), mask, c.Offset(v*s.bytes), s.element())
		}
	})
}

// step adds one column of A against one row of B to the sums.
func (s strip) step(rows int, masks []Op, as []Register, offset int, b Mem) {
	for v, mask := range masks {
		s.load(b.Offset(v*s.bytes), mask, s.register(v))
	}
	for r := range rows {
		a := Mem{Base: as[r/4], Disp: offset}
		switch r % 4 {
		case 1, 2:
			a.Index, a.Scale = s.aRow, uint8(r%4)
		case 3:
			a.Index, a.Scale = s.aRow3, 1
		}
		pick(s.isa, VBROADCASTSD, VBROADCASTSS)(a, s.element())
		for v := range masks {
			x, y := s.element(), s.register(v)
			if s.squares {
				difference := s.sum(rows, v)
				pick(s.isa, VSUBPD, VSUBPS)(x, y, difference)
				x, y = difference, difference
			}
			pick(s.isa, VFMADD231PD, VFMADD231PS)(x, y, s.sum(r, v))
		}
	}
}

// scale turns each sum into alpha·sum + beta·C, without reading C if beta is zero.
func (s strip) scale(rows int, masks []Op) {
	factor, done := s.register(0), newLabel("scaled")
	pick(s.isa, VBROADCASTSD, VBROADCASTSS)(argument("alpha"), factor)
	for r := range rows {
		for v := range masks {
			pick(s.isa, VMULPD, VMULPS)(factor, s.sum(r, v), s.sum(r, v))
		}
	}
	bits := GP64()
	if s.size == 4 {
		MOVL(argument("beta"), bits.As32())
		SHLL(U8(1), bits.As32()) // drops the sign
	} else {
		MOVQ(argument("beta"), bits)
		SHLQ(U8(1), bits)
	}
	JZ(LabelRef(done))
	pick(s.isa, VBROADCASTSD, VBROADCASTSS)(argument("beta"), factor)
	s.eachRowOfC(rows, func(r int, c Mem) {
		for v, mask := range masks {
			s.load(c.Offset(v*s.bytes), mask, s.element())
			pick(s.isa, VFMADD231PD, VFMADD231PS)(factor, s.element(), s.sum(r, v))
		}
	})
	Label(done)
}

func (s strip) eachRowOfC(rows int, body func(r int, c Mem)) {
	c, stride := copyOf(s.c), s.stride("cRow")
	for r := range rows {
		if r > 0 {
			ADDQ(stride, c)
		}
		body(r, Mem{Base: c})
	}
}
