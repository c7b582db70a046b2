package main

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/gotypes"
)

var (
	text         bytes.Buffer
	declarations []string // the name and signature of every kernel
	fn           state
)

// state belongs to the kernel being written.
type state struct {
	precision
	signature                 *gotypes.Signature // arm64 lays arguments out as amd64 does
	vectors, integers, labels int                // in use
	slices                    []register         // what advance moves on
}

func function(p precision, name, signature string) {
	parsed, err := gotypes.ParseSignature(signature)
	if err != nil {
		panic(err)
	}
	fn = state{precision: p, signature: parsed}
	declaration := name + "NEON" + strings.TrimPrefix(signature, "func")
	declarations = append(declarations, declaration)
	fmt.Fprintf(&text, "\n// func %s\nTEXT ·%sNEON(SB), NOSPLIT, $0-%d\n", declaration, name, parsed.Bytes())
}

func emit(format string, operands ...any) { fmt.Fprintf(&text, "\t"+format+"\n", operands...) }

// register is an integer register.
type register string

// usable leaves out the registers of the linker (R16, R17), the platform (R18),
// the assembler (R27), the goroutine (R28), the frame (R29) and the return (R30).
var usable = strings.Fields("R0 R1 R2 R3 R4 R5 R6 R7 R8 R9 R10 R11 R12 R13 R14 R15 R19 R20 R21 R22 R23 R24 R25 R26")

func newRegister() register {
	fn.integers++
	return register(usable[fn.integers-1])
}

func newVector() vector {
	if fn.vectors++; fn.vectors > 32 {
		panic("out of vector registers")
	}
	return vector(fn.vectors - 1)
}

func newVectors(n int) []vector {
	vs := make([]vector, n)
	for i := range vs {
		vs[i] = newVector()
	}
	return vs
}

// scoped frees the registers that body takes.
func scoped(body func()) {
	vectors, integers := fn.vectors, fn.integers
	body()
	fn.vectors, fn.integers = vectors, integers
}

func address(c gotypes.Component) string {
	resolved, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return resolved.Addr.Asm()
}

func argument(name string) gotypes.Component { return fn.signature.Params().Lookup(name) }
func result() string                         { return address(fn.signature.Results().At(0)) }

func copyOf[T ~string](from T) register {
	r := newRegister()
	emit("MOVD %s, %s", from, r)
	return r
}

func integer(name string) register { return copyOf(address(argument(name))) }
func length(name string) register  { return copyOf(address(argument(name).Len())) }
func base(name string) register    { return moving(copyOf(address(argument(name).Base()))) }

// moving makes a pointer follow the loop over its slice.
func moving(slice register) register {
	fn.slices = append(fn.slices, slice)
	return slice
}

// stride loads an argument that counts elements, in bytes.
func stride(name string) register {
	r := integer(name)
	emit("LSL $%d, %s", fn.shift, r)
	return r
}

// rowsFrom returns pointers to n rows, of which first is the first.
func rowsFrom(first, stride register, n int) []register {
	rows := []register{first}
	for r := 1; r < n; r++ {
		rows = append(rows, newRegister())
		emit("ADD %s, %s, %s", stride, rows[r-1], rows[r])
	}
	return rows
}

func newLabel(name string) string {
	fn.labels++
	return fmt.Sprint(name, fn.labels)
}

func label(name string) { fmt.Fprintf(&text, "\n%s:\n", name) }

// countDown runs body and takes step from n, for as long as n is at least step.
func countDown(n register, step int, body func()) {
	loop, done := newLabel("loop"), newLabel("done")
	emit("SUBS $%d, %s", step, n)
	emit("BLT %s", done)
	label(loop)
	scoped(body)
	emit("SUBS $%d, %s", step, n)
	emit("BGE %s", loop)
	label(done)
	emit("ADD $%d, %s", step, n)
}
