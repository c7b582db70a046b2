// Command neon generates the arm64 assembly of package simd. Each kernel has the
// signature of its x86 namesake. avo knows only x86, so this prints text.
//
// Operands are in Go's order, with the destination last: fsub(a, b, c) is
// c = b − a, and fmla(a, b, c) is c += a·b.
package main

import (
	"errors"
	"flag"
	"log"
	"os"

	"github.com/kernelnet/kernelnet/internal/base/simd/_asm/stubs"
)

const constraint = "!noasm && gc"

func main() {
	out := flag.String("out", "", "file for the assembly")
	declared := flag.String("stubs", "", "file for its declarations")
	fallback := flag.String("fallback", "", "file for the declarations of other builds")
	flag.Parse()

	text.WriteString(stubs.Header + "\n//go:build " + constraint + "\n\n#include \"textflag.h\"\n")
	tables()
	elementwise()
	reductions()
	exponentials()
	cosines()
	finishDistances()
	sweep()
	distances()
	for _, p := range []precision{double, single} {
		product(p)
		transpose(p)
	}
	if err := errors.Join(
		os.WriteFile(*out, text.Bytes(), 0o644),
		stubs.Write(*declared, constraint, "//go:noescape\nfunc %s", declarations),
		stubs.WriteFallback(*fallback, "arm64", declarations),
	); err != nil {
		log.Fatal(err)
	}
}
