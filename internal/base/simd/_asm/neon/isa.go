package main

import (
	"fmt"
	"math"
)

const vectorBytes = 16

// precision is an element type, and its spellings in instructions.
type precision struct {
	name        string
	shift       int    // log₂ of an element's bytes
	letter      string // of a scalar
	arrangement string // of a vector
	bit         uint32 // in an encoding
}

var (
	double = precision{"float64", 3, "D", "D2", 1 << 22}
	single = precision{"float32", 2, "S", "S4", 0}
)

func (p precision) size() int  { return 1 << p.shift }
func (p precision) lanes() int { return vectorBytes / p.size() }

// vector is a vector register. With %v it prints as lanes of the kernel's precision.
type vector uint32

func (v vector) String() string { return fmt.Sprintf("V%d.%s", v, fn.arrangement) }

type instruction func(a, b, dst vector)

var (
	fmla, fmls    = arithmetic("VFMLA"), arithmetic("VFMLS")
	zip1, zip2    = arithmetic("VZIP1"), arithmetic("VZIP2")
	add, addPairs = arithmetic("VADD"), arithmetic("VADDP") // of integers

	and, or, xor = bitwise("VAND"), bitwise("VORR"), bitwise("VEOR")
	unless       = bitwise("VBIF") // dst = b wherever a is clear

	// Go's assembler lacks these. The comparisons are false for NaN, and fmin passes it on.
	fadd  = encoded("FADD", 0x4e20d400)
	faddp = encoded("FADDP", 0x6e20d400) // adds neighbouring lanes
	fsub  = encoded("FSUB", 0x4ea0d400)
	fmul  = encoded("FMUL", 0x6e20dc00)
	fmin  = encoded("FMIN", 0x4ea0f400)
	fcmge = encoded("FCMGE", 0x6e20e400) // b ≥ a
	facgt = encoded("FACGT", 0x6ea0ec00) // |b| > |a|
	// These take the first lane of a for every lane.
	fmlaByLane = encoded("FMLA by lane 0", 0x4f801000)
	fmulByLane = encoded("FMUL by lane 0", 0x4f809000)
)

func arithmetic(name string) instruction {
	return func(a, b, dst vector) { emit("%s %v, %v, %v", name, a, b, dst) }
}

func bitwise(name string) instruction {
	return func(a, b, dst vector) { emit("%s V%d.B16, V%d.B16, V%d.B16", name, a, b, dst) }
}

func encoded(name string, opcode uint32) instruction {
	return func(a, b, dst vector) {
		emit("WORD $%#08x // %s %v, %v, %v", opcode|fn.bit|uint32(a<<16|b<<5|dst), name, a, b, dst)
	}
}

func fsqrt(v vector) { emit("WORD $%#08x // FSQRT %v, %[2]v", 0x6ea1f800|fn.bit|uint32(v<<5|v), v) }

func shiftLeft(bits int, v vector) { emit("VSHL $%d, %v, %[2]v", bits, v) }
func move(from, to vector)         { or(from, from, to) }

func clone(from vector) vector {
	v := newVector()
	move(from, v)
	return v
}

func zeros(n int) []vector {
	vs := newVectors(n)
	for _, v := range vs {
		emit("VMOVI $0, V%d.B16", v)
	}
	return vs
}

// scalar loads an element into the first lane of a new vector.
func scalar(from string) vector {
	v := newVector()
	emit("FMOV%s %s, F%d", fn.letter, from, v)
	return v
}

// spread copies the first lane of v to the others.
func spread(v vector) vector {
	emit("VDUP V%d.%s[0], %v", v, fn.letter, v)
	return v
}

func broadcast(name string) vector { return spread(scalar(address(argument(name)))) }

func constant(x float64) vector {
	v := newVector()
	scoped(func() { emit("VDUP %s, %v // %v", copyOf(fmt.Sprintf("$%#x", math.Float64bits(x))), v, x) })
	return v
}

// anyLane returns a register that is not zero if a comparison held in any lane.
// It overwrites the comparison.
func anyLane(comparison vector) register {
	addPairs(comparison, comparison, comparison)
	r := newRegister()
	emit("VMOV V%d.D[0], %s", comparison, r)
	return r
}
