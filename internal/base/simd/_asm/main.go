// Command _asm generates the x86 assembly of package simd, and ./neon that of
// arm64. It is a module of its own, so that users of kernelnet do not depend on avo.
//
// Operands are in Go's order, with the destination last. The digits of an FMA
// count them from that end: VFMADD231PD(a, b, c) is c += a·b, and
// VFMADD213PD(a, b, c) is c = c·b + a.
package main

import (
	"flag"
	"log"

	. "github.com/mmcloughlin/avo/build"

	"github.com/kernelnet/kernelnet/internal/base/simd/_asm/stubs"
)

var fallback = flag.String("fallback", "", "file for the declarations of builds without assembly")

// declarations holds the name and signature of every kernel.
var declarations []string

func main() {
	ConstraintExpr("!noasm,gc")
	for _, s := range []isa{avx2, avx512} {
		elementwise(s)
		reductions(s)
		exponentials(s)
		cosines(s)
		finishDistances(s)
		sweep(s)
		poles(s)
		gaps(s)
		product(s)
		product(s.inSingle())
		distances(s)
		distances(s.inSingle())
		pack(s.inSingle())
		radial(s)
		radial(s.inSingle())
	}
	precision(avx2)
	transpose64()
	transpose32()
	crossDot(avx2.inSingle())
	crossDot(avx512.inSingle())
	scans(avx2)
	scans(avx512)
	Generate()
	if err := stubs.WriteFallback(*fallback, "amd64", declarations); err != nil {
		log.Fatal(err)
	}
}
