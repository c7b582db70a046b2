//go:build netlib && cgo

package backend_netlib

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/blas"

	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// division says which work OpenBLAS does faster than the vector code of the pure backend.
// It follows from the processor and not from a timing, so that every run has the same bits.
type division struct {
	all bool
	// vectors are products of a matrix with one row or column.
	vectors bool
	// small are those for which OpenBLAS has kernels that pack nothing.
	small bool
	// largeSide, if set, is the length that every side of a large product reaches.
	largeSide int
	// gramAndSingle adds large Gram matrices, and large products in single precision.
	gramAndSingle bool
}

const (
	// leastWork is the number of multiply-adds that repays a call to C.
	leastWork = 1 << 15
	// smallWork is where OpenBLAS leaves its kernels for small matrices.
	smallWork = 100 * 100 * 100
	// vectorSide is the length from which Dgemv gains by taking several rows at once.
	vectorSide = 64
)

// divide shares out the work between a vector level and the kernels that OpenBLAS chose.
func divide(level simd.Level, core string) division {
	switch {
	case level == simd.Portable:
		return division{all: true}
	case level == simd.NEON: // not timed, so the library is trusted where it is tuned
		return division{vectors: true, largeSide: 64, gramAndSingle: true}
	case lacks(core, simd.AVX2):
		return division{}
	case level == simd.AVX2:
		return division{vectors: true, largeSide: 256}
	}
	return division{vectors: true, small: !lacks(core, simd.AVX512)}
}

// takes reports whether OpenBLAS gets the product of an m×k and a k×n matrix.
func (d division) takes(tB blas.Transpose, m, n, k int) bool {
	switch work := float64(m) * float64(n) * float64(k); {
	case work < leastWork:
		return false
	case m == 1 || n == 1:
		return d.vectors && min(m*n, k) >= vectorSide
	case d.small && work <= smallWork:
		return tB == blas.NoTrans && min(m, n, k) >= simd.StripHeight
	}
	return d.isLarge(min(m, n, k))
}

func (d division) isLarge(side int) bool { return d.largeSide > 0 && side >= d.largeSide }

// describe names the work of each side.
func (d division) describe() (library, shared string) {
	const kernelValues = "distances, exp and cos"
	if d.all {
		return "products and factorisations, with LAPACKE", "exp and cos"
	}
	var parts []string
	if d.vectors {
		parts = append(parts, "products of a matrix and a vector")
	}
	if d.small {
		parts = append(parts, "products of up to a million terms")
	}
	if d.largeSide > 0 {
		parts = append(parts, fmt.Sprintf("products with sides of %d or more", d.largeSide))
	}
	if d.gramAndSingle {
		parts = append(parts, "Gram matrices of that size")
	}
	if parts == nil {
		return "nothing", "products, factorisations, " + kernelValues
	}
	return strings.Join(parts, "; "), "other products, factorisations, " + kernelValues
}

// staleKernels warns of an OpenBLAS that does not know the processor.
func staleKernels(level simd.Level, core string) string {
	if !lacks(core, level) {
		return ""
	}
	return fmt.Sprintf("OpenBLAS's %s kernels do not use this processor's %v, so they get less of the work; set OPENBLAS_CORETYPE=%s",
		core, level, map[simd.Level]string{simd.AVX2: "Haswell", simd.AVX512: "SkylakeX"}[level])
}

// lacks reports whether OpenBLAS's kernels are older than a vector level. Names that are
// not listed come from newer releases or other processors, and are trusted.
func lacks(core string, level simd.Level) bool {
	return slices.Contains(coresWithout[level], strings.ToLower(core))
}

var coresWithout = map[simd.Level][]string{
	simd.AVX2:   beforeAVX2,
	simd.AVX512: append([]string{"haswell", "zen", "excavator"}, beforeAVX2...),
}

var beforeAVX2 = strings.Fields(`unknown generic katmai coppermine northwood prescott banias atom core2 penryn
	dunnington nehalem sandybridge athlon opteron opteron_sse3 barcelona nano bobcat bulldozer piledriver steamroller`)
