//go:build netlib && cgo

package backend_netlib

/*
#cgo LDFLAGS: -llapacke -lopenblas
#cgo linux LDFLAGS: -ldl

void openblas_set_num_threads(int);
char *openblas_get_corename(void);
int openblas_get_parallel(void);

// Which build of OpenBLAS is loaded is known only at run time, and so is OpenMP.
#ifdef _WIN32
static void *find(const char *name) { return 0; }
#else
#include <dlfcn.h>
static void *find(const char *name) { return dlsym(dlopen(0, RTLD_LAZY), name); }
#endif

static void (*omp_set)(int);
static int (*omp_get)(void);

static int find_openmp(void) {
	omp_set = find("omp_set_num_threads");
	omp_get = find("omp_get_max_threads");
	return openblas_get_parallel() == 2 && omp_set && omp_get;
}

static void keep_to_one_thread(void) { omp_set(1); }
static int openmp_threads(void) { return omp_get(); }

#ifdef __linux__
int blas_thread_shutdown_(void) __attribute__((weak)); // serial builds lack it
static void stop_workers(void) { if (blas_thread_shutdown_) blas_thread_shutdown_(); }
#else
static void stop_workers(void) {}
#endif
*/
import "C"

import (
	"math"
	"runtime"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/netlib/blas/netlib"
	"gonum.org/v1/netlib/lapack/lapacke"

	"github.com/kernelnet/kernelnet/internal/engine/blocked"
)

// Core names the kernels that OpenBLAS chose for this processor, such as "Haswell".
func Core() string { return C.GoString(C.openblas_get_corename()) }

// Goroutines share out the work. OpenBLAS starts workers of its own when it is
// loaded, and they would spin on our cores for the length of a short command.
func init() {
	C.openblas_set_num_threads(1)
	C.stop_workers()
}

// openMP is set if the library takes its thread count from OpenMP. That count
// belongs to the calling OS thread, so each call must set it, and stay on that thread.
var openMP = C.find_openmp() != 0

// openMPThreads returns the count of the calling thread, if openMP is set.
func openMPThreads() int { return int(C.openmp_threads()) }

// callers bounds the goroutines inside OpenBLAS, which has a fixed table of
// buffers (for 64 threads on Debian) and aborts when it runs out.
var callers = make(chan struct{}, 48)

// enter waits for a place among the callers. It panics on sizes that would wrap
// in the library's 32-bit integers.
func enter(sizes ...int) {
	for _, size := range sizes {
		if size > math.MaxInt32 {
			panic("backend_netlib: a dimension exceeds OpenBLAS's limit of 2³¹-1")
		}
	}
	callers <- struct{}{}
	if openMP {
		runtime.LockOSThread()
		C.keep_to_one_thread()
	}
}

func leave() {
	if openMP {
		runtime.UnlockOSThread()
	}
	<-callers
}

var cblas netlib.Implementation

func dgemm(tA, tB blas.Transpose, alpha float64, a, b blocked.Dense, beta float64, c blocked.Dense) {
	_, k := a.Dims(tA)
	enter(c.Rows, k, a.Stride, b.Stride, c.Stride)
	defer leave()
	// Dgemm packs its operands, which doubles the cost of a product with a vector.
	switch {
	case c.Rows == 1:
		c.Scale(beta) // some Dgemv kernels keep a NaN when beta is zero
		cblas.Dgemv(blocked.Flip(tB), b.Rows, b.Cols, alpha, b.Data, b.Stride, a.Data, step(a), 1, c.Data, 1)
	case c.Cols == 1:
		c.Scale(beta)
		cblas.Dgemv(tA, a.Rows, a.Cols, alpha, a.Data, a.Stride, b.Data, step(b), 1, c.Data, c.Stride)
	default:
		cblas.Dgemm(tA, tB, c.Rows, c.Cols, k, alpha, a.Data, a.Stride, b.Data, b.Stride, beta, c.Data, c.Stride)
	}
}

// step returns the distance between the elements of a single row or column.
func step(v blocked.Dense) int {
	if v.Rows == 1 {
		return 1
	}
	return v.Stride
}

func sgemm(tA, tB blas.Transpose, alpha float32, a, b blocked.Single, beta float32, c blocked.Single) {
	_, k := a.Dims(tA)
	enter(c.Rows, k, a.Stride, b.Stride, c.Stride)
	defer leave()
	cblas.Sgemm(tA, tB, c.Rows, c.Cols, k, alpha, a.Data, a.Stride, b.Data, b.Stride, beta, c.Data, c.Stride)
}

func dsyrk(t blas.Transpose, alpha float64, a blocked.Dense, beta float64, c blocked.Dense) {
	n, k := a.Dims(t)
	enter(k, a.Stride, c.Stride)
	defer leave()
	cblas.Dsyrk(blas.Lower, t, n, k, alpha, a.Data, a.Stride, beta, c.Data, c.Stride)
}

func dtrsm(side blas.Side, t blas.Transpose, l, b blocked.Dense) {
	enter(b.Rows, l.Stride, b.Stride)
	defer leave()
	if side == blas.Left && b.Cols == 1 {
		cblas.Dtrsv(blas.Lower, t, blas.NonUnit, l.Rows, l.Data, l.Stride, b.Data, b.Stride)
		return
	}
	if side == blas.Right && b.Rows == 1 {
		cblas.Dtrsv(blas.Lower, blocked.Flip(t), blas.NonUnit, l.Rows, l.Data, l.Stride, b.Data, 1)
		return
	}
	cblas.Dtrsm(side, blas.Lower, t, blas.NonUnit, b.Rows, b.Cols, 1, l.Data, l.Stride, b.Data, b.Stride)
}

func dpotrf(a blocked.Dense) bool {
	enter(a.Stride)
	defer leave()
	return lapacke.Dpotrf('L', a.Rows, a.Data, a.Stride)
}
