package main

import "fmt"

// span is a number of elements: whole vectors, or just one. NEON has no masks,
// so a ragged end goes an element at a time, in the first lane of a vector whose
// others are zero. It meets the same instructions, so that a result does not
// depend on its position.
type span int

func (s span) vectors() int { return max(1, int(s)/fn.lanes()) }
func (s span) bytes() int   { return int(s) * fn.size() }

func (s span) load(from register, offset int, vs []vector) {
	s.transfer("FLDPQ", "%[1]s %[2]d(%[3]s), %[4]s", from, offset, vs)
}

func (s span) store(vs []vector, to register, offset int) {
	s.transfer("FSTPQ", "%[1]s %[4]s, %[2]d(%[3]s)", to, offset, vs)
}

func (s span) transfer(pair, layout string, at register, offset int, vs []vector) {
	for ; len(vs) >= 2; vs, offset = vs[2:], offset+2*vectorBytes {
		emit(layout, pair, offset, at, fmt.Sprintf("(F%d, F%d)", vs[0], vs[1]))
	}
	for _, v := range vs {
		name := "FMOVQ"
		if s == 1 {
			name = "FMOV" + fn.letter
		}
		emit(layout, name, offset, at, fmt.Sprintf("F%d", v))
	}
}

func (s span) read(slice register) []vector {
	vs := newVectors(s.vectors())
	s.load(slice, 0, vs)
	return vs
}

func (s span) write(slice register, vs []vector) { s.store(vs, slice, 0) }

func (s span) advance() {
	for _, slice := range fn.slices {
		emit("ADD $%d, %s", s.bytes(), slice)
	}
}

// unroll is the number of vectors in flight in a loop over a slice.
const unroll = 4

// over covers n elements of the kernel's slices with spans.
func over(n register, body func(span)) {
	for _, s := range []span{span(unroll * fn.lanes()), span(fn.lanes()), 1} {
		countDown(n, int(s), func() {
			body(s)
			s.advance()
		})
	}
}
