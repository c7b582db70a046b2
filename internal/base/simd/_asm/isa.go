package main

import (
	"fmt"
	"math"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// isa is an instruction set and a precision.
type isa struct {
	name   string
	bytes  int // of a vector
	size   int // of an element
	unroll int // vectors in flight in a loop over a slice
}

var (
	avx2   = isa{name: "AVX2", bytes: 32, size: 8, unroll: 2}
	avx512 = isa{name: "AVX512", bytes: 64, size: 8, unroll: 4}
)

// Predicates of VCMPPD. The negated ones hold for NaN.
const (
	notLess         = U8(0x15)
	notLessEqual    = U8(0x16)
	notGreaterEqual = U8(0x19)
	greater         = U8(0x1e)
)

func (s isa) inSingle() isa { s.size = 4; return s }
func (s isa) wide() bool    { return s.bytes == 64 }
func (s isa) lanes() int    { return s.bytes / s.size }

// pick returns the instruction for the precision.
func pick[F any](s isa, double, single F) F {
	if s.size == 4 {
		return single
	}
	return double
}

func (s isa) function(name, signature string) {
	TEXT(name+s.name, NOSPLIT, signature)
	Pragma("noescape")
	declarations = append(declarations, name+s.name+strings.TrimPrefix(signature, "func"))
}

func leave() {
	VZEROUPPER()
	RET()
}

func (s isa) vector() VecVirtual {
	if s.wide() {
		return ZMM()
	}
	return YMM()
}

func (s isa) zero() VecVirtual {
	v := s.vector()
	VXORPD(v, v, v)
	return v
}

func (s isa) clone(from Op) VecVirtual {
	v := s.vector()
	VMOVUPD(from, v)
	return v
}

func (s isa) broadcast(from Mem) VecVirtual {
	v := s.vector()
	pick(s, VBROADCASTSD, VBROADCASTSS)(from, v)
	return v
}

func argument(name string) Mem {
	resolved, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return resolved.Addr
}

func integer(name string) Register { return Load(Param(name), GP64()) }
func base(name string) Register    { return Load(Param(name).Base(), GP64()) }
func length(name string) Register  { return Load(Param(name).Len(), GP64()) }

func copyOf(from Op) Register {
	r := GP64()
	MOVQ(from, r)
	return r
}

// stride loads an argument that counts elements, in bytes.
func (s isa) stride(name string) Register {
	r := integer(name)
	SHLQ(pick(s, U8(3), U8(2)), r)
	return r
}

var labels int

func newLabel(name string) string {
	labels++
	return fmt.Sprintf("%s%d", name, labels)
}

// countDown runs body and takes step from n, for as long as n is at least step.
func countDown(n Register, step int, body func()) {
	loop, done := newLabel("loop"), newLabel("done")
	CMPQ(n, U32(step))
	JL(LabelRef(done))
	Label(loop)
	body()
	SUBQ(U32(step), n)
	CMPQ(n, U32(step))
	JGE(LabelRef(loop))
	Label(done)
}

var tables = map[string]Mem{}

// table returns the address of read-only words.
func table(name string, words ...uint64) Mem {
	if _, ok := tables[name]; !ok {
		tables[name] = GLOBL(name, RODATA|NOPTR)
		for i, w := range words {
			DATA(8*i, U64(w))
		}
	}
	return tables[name]
}

// constant returns v in every lane: in a register where there are 32, and
// otherwise in memory.
func (s isa) constant(v float64) Op {
	w := math.Float64bits(v)
	m := table(fmt.Sprintf("const%016x", w), w, w, w, w)
	if s.wide() {
		return s.broadcast(m)
	}
	return m
}

// maskOf returns a mask of the first n lanes, as an opmask register or the
// address of a vector.
func (s isa) maskOf(n Register) Op {
	const ones = math.MaxUint64
	if s.wide() {
		bits, k := GP64(), K()
		MOVQ(I32(-1), bits)
		BZHIQ(n, bits, bits)
		KMOVW(bits.As32(), k)
		return k
	}
	window, back := GP64(), copyOf(n)
	LEAQ(table("maskWindow", ones, ones, ones, ones, 0, 0, 0, 0).Offset(32), window)
	NEGQ(back)
	LEAQ(Mem{Base: window, Index: back, Scale: uint8(s.size)}, window)
	return Mem{Base: window}
}

// load reads the lanes of mask, or all if it is nil, and zeroes the others.
func (s isa) load(from Mem, mask, to Op) {
	switch {
	case mask == nil:
		VMOVUPD(from, to)
	case s.wide():
		pick(s, VMOVUPD_Z, VMOVUPS_Z)(from, mask, to)
	default:
		VMOVUPD(mask, to)
		pick(s, VMASKMOVPD, VMASKMOVPS)(from, to, to)
	}
}

// store writes the lanes of mask, or all if it is nil. It may overwrite spare.
func (s isa) store(from, mask Op, to Mem, spare Op) {
	switch {
	case mask == nil:
		VMOVUPD(from, to)
	case s.wide():
		pick(s, VMOVUPD, VMOVUPS)(from, mask, to)
	default:
		VMOVUPD(mask, spare)
		pick(s, VMASKMOVPD, VMASKMOVPS)(from, spare, to)
	}
}

// total adds up the lanes of v, which it overwrites.
func (s isa) total(v VecVirtual) Register {
	t := s.vector()
	if s.wide() {
		VEXTRACTF64X4(U8(1), v, t.AsY())
		VADDPD(t.AsY(), v.AsY(), v.AsY())
	}
	VEXTRACTF128(U8(1), v.AsY(), t.AsX())
	VADDPD(t.AsX(), v.AsX(), v.AsX())
	VUNPCKHPD(v.AsX(), v.AsX(), t.AsX())
	VADDSD(t.AsX(), v.AsX(), v.AsX())
	return v.AsX()
}

// span is the stretch of some slices that one pass of a loop covers.
type span struct {
	isa
	index   Register
	vectors int
	mask    Op
}

func (p span) at(slice Register, i int) Mem {
	return Mem{Base: slice, Index: p.index, Scale: uint8(p.size), Disp: i * p.bytes}
}

func (p span) read(slice Register) []VecVirtual {
	vs := make([]VecVirtual, p.vectors)
	for i := range vs {
		vs[i] = p.vector()
		p.load(p.at(slice, i), p.mask, vs[i])
	}
	return vs
}

func (p span) write(slice Register, vs []VecVirtual) {
	for i, v := range vs {
		p.store(v, p.mask, p.at(slice, i), p.vector())
	}
}

// over covers n elements with spans. The ragged end runs the same instructions
// under a mask, so a result does not depend on its position.
func (s isa) over(n Register, body func(span)) {
	index := GP64()
	XORQ(index, index)
	for _, vectors := range []int{s.unroll, 1} {
		countDown(n, vectors*s.lanes(), func() {
			body(span{s, index, vectors, nil})
			ADDQ(U32(vectors*s.lanes()), index)
		})
	}
	done := newLabel("done")
	TESTQ(n, n)
	JZ(LabelRef(done))
	body(span{s, index, 1, s.maskOf(n)})
	Label(done)
}
