//go:build mpi

package cluster

/*
#cgo pkg-config: mpich
#include <mpi.h>

// MPI's handles are macros, which Go cannot name. Its errors are fatal to the whole job.
static void start(int *rank, int *size) {
	int level;
	MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
	MPI_Comm_rank(MPI_COMM_WORLD, rank);
	MPI_Comm_size(MPI_COMM_WORLD, size);
}
static void arrive(MPI_Request *all) { MPI_Ibarrier(MPI_COMM_WORLD, all); }
static int arrived(MPI_Request *all) { int done; MPI_Test(all, &done, MPI_STATUS_IGNORE); return done; }
static void sum(double *v, int n) { MPI_Allreduce(MPI_IN_PLACE, v, n, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); }
static void broadcast(void *bytes, int n, int from) { MPI_Bcast(bytes, n, MPI_BYTE, from, MPI_COMM_WORLD); }
static void stop(int status) { if (status == 0) MPI_Finalize(); else MPI_Abort(MPI_COMM_WORLD, status); }
*/
import "C"

import (
	"context"
	"os"
	"runtime"
	"slices"
	"time"
	"unsafe"

	"github.com/kernelnet/kernelnet/internal/base/check"
)

// piece is the elements in one message. It keeps counts within 32 bits, and MPI's own buffers small.
const piece = 1 << 20

// world is MPI's group of all ranks. MPI must be called from one thread, which runs the calls.
type world struct {
	rank, size C.int
	calls      chan func()
}

// Join returns the group that this process belongs to. It may be called once.
func Join(func(string, ...any)) (Group, error) {
	if os.Getenv("OMPI_COMM_WORLD_SIZE") != "" { // every process would take itself for the only one
		return nil, check.Optionf("this program was built with MPICH, and started by Open MPI; start it with mpiexec.mpich")
	}
	if os.Getenv("PMI_RANK") == "" && os.Getenv("PMI_PORT") == "" && os.Getenv("PMIX_RANK") == "" { // no launcher started it
		return Alone{}, nil
	}
	w := &world{calls: make(chan func())}
	go func() {
		runtime.LockOSThread()
		for call := range w.calls {
			call()
		}
	}()
	var rank, size C.int
	w.do(func() { C.start(&rank, &size) })
	w.rank, w.size = rank, size
	return w, nil
}

func (w *world) do(call func()) {
	done := make(chan struct{})
	w.calls <- func() {
		defer close(done)
		call()
	}
	<-done
}

func (w *world) Rank() int { return int(w.rank) }
func (w *world) Size() int { return int(w.size) }

// meet waits for the other ranks. A rank that waited inside MPI would spin, and miss Ctrl-C.
func (w *world) meet(ctx context.Context) error {
	all, met := new(C.MPI_Request), false
	w.do(func() { C.arrive(all) })
	for ctx.Err() == nil {
		if w.do(func() { met = C.arrived(all) != 0 }); met {
			return nil
		}
		time.Sleep(time.Millisecond)
	}
	return ctx.Err()
}

func (w *world) Sum(ctx context.Context, values []float64) error {
	if err := w.meet(ctx); err != nil {
		return err
	}
	for part := range slices.Chunk(values, piece) {
		w.do(func() { C.sum((*C.double)(&part[0]), C.int(len(part))) })
	}
	return nil
}

func (w *world) Gather(ctx context.Context, own []byte) ([][]byte, error) {
	sizes, parts := make([]float64, w.size), make([][]byte, w.size)
	sizes[w.rank] = float64(len(own))
	if err := w.Sum(ctx, sizes); err != nil {
		return nil, err
	}
	for rank, size := range sizes {
		if parts[rank] = own; rank != w.Rank() {
			parts[rank] = make([]byte, int(size))
		}
		for part := range slices.Chunk(parts[rank], piece) {
			w.do(func() { C.broadcast(unsafe.Pointer(&part[0]), C.int(len(part)), C.int(rank)) })
		}
	}
	return parts, nil
}

func (w *world) Leave(status int) {
	if status != 0 && w.size == 1 {
		status = 0 // there is no one to stop, and the process has its own exit status
	} else if status != 0 {
		time.Sleep(200 * time.Millisecond) // for mpiexec to pass on this rank's message
	}
	w.do(func() { C.stop(C.int(status)) })
}
