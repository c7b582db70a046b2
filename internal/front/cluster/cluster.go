// Package cluster lets several processes share one fit. Built with the tag mpi, they
// are the ranks that mpiexec starts. In every other build there is one.
package cluster

import "context"

// A Group is the processes of one job, as one of them sees it. All must call Sum and
// Gather in the same order, from one goroutine at a time.
type Group interface {
	// Rank numbers this process, from 0 to Size()-1.
	Rank() int
	Size() int
	// Sum replaces the values with their sums over all the processes.
	Sum(ctx context.Context, values []float64) error
	// Gather returns every process's part, by rank.
	Gather(ctx context.Context, part []byte) ([][]byte, error)
	// Leave ends this process's membership. Any status but 0 ends the others too.
	Leave(status int)
}

// Alone is the group of one process.
type Alone struct{}

func (Alone) Rank() int                                  { return 0 }
func (Alone) Size() int                                  { return 1 }
func (Alone) Sum(ctx context.Context, _ []float64) error { return ctx.Err() }
func (Alone) Gather(ctx context.Context, part []byte) ([][]byte, error) {
	return [][]byte{part}, ctx.Err()
}
func (Alone) Leave(int) {}
