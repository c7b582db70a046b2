//go:build linux || darwin

package simd

import (
	"math"
	"os"
	"slices"
	"syscall"
	"testing"
	"unsafe"
)

// fenced returns at least 512 elements of memory, and the page after them, which
// faults if it is touched.
func fenced[T Float](t *testing.T) (open, closed []T) {
	page := os.Getpagesize()
	memory, err := syscall.Mmap(-1, 0, 2*page, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Munmap(memory) })
	if err := syscall.Mprotect(memory[page:], syscall.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	n := page / SizeOf[T]()
	all := unsafe.Slice((*T)(unsafe.Pointer(&memory[0])), 2*n)
	return all[:n:n], all[n:]
}

// lastOf fills the last n elements with small integers, and returns them.
func lastOf[T Float](x []T, n int) []T {
	x = x[len(x)-n:]
	for i := range x {
		x[i] = T(i*i%17 - 8)
	}
	return x
}

// Every shape of tile, at every alignment, with each operand ending at a fence.
func TestTilesOfIntegersAreExactAndStayInBounds(t *testing.T) {
	if len(supported()) == 1 {
		t.Skip("there is no portable product")
	}
	for _, l := range supported()[1:] {
		t.Run(l.String(), func(t *testing.T) {
			checkProducts[float64](t, l)
			checkProducts[float32](t, l)
			checkTiles(t, l, SquaredDistances, func(a, b float64) float64 { return (a - b) * (a - b) }, 0)
			if l != NEON {
				checkTiles(t, l, SquaredDistances, func(a, b float32) float32 { return (a - b) * (a - b) }, 0)
			}
		})
	}
}

func checkProducts[T Float](t *testing.T, l Level) {
	for _, beta := range []T{0, T(math.Copysign(0, -1)), 3} {
		checkTiles(t, l, func(b *Block[T]) { b.Product(-2, beta) }, func(a, b T) T { return -2 * a * b }, beta)
	}
}

func checkTiles[T Float](t *testing.T, l Level, compute func(*Block[T]), term func(a, b T) T, beta T) {
	const m, k = 7, 3 // strips of four, two and one
	as, _ := fenced[T](t)
	bs, _ := fenced[T](t)
	cs, _ := fenced[T](t)
	for n := 1; n <= 2*PanelWidth[T](l); n++ {
		b := Block[T]{
			Level: l, M: m, N: n, K: k,
			A: lastOf(as, m*k), ARow: k, AStep: 1,
			B: lastOf(bs, k*n), BStep: n, BPanel: PanelWidth[T](l),
			C: lastOf(cs, m*(n+1)-1), CRow: n + 1,
		}
		want := slices.Clone(b.C)
		for i := range m {
			for j := range n {
				at := i*b.CRow + j
				if want[at] *= beta; beta == 0 {
					b.C[at] = T(math.NaN())
				}
				for p := range k {
					want[at] += term(b.A[i*k+p], b.B[p*n+j])
				}
			}
		}
		if compute(&b); !slices.Equal(b.C, want) {
			t.Fatalf("%d columns of %T, beta %v: got %v, want %v", n, beta, beta, b.C, want)
		}
	}
}
