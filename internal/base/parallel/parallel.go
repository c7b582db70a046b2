// Package parallel runs numbered tasks on a bounded number of goroutines.
package parallel

import (
	"context"
	"sync"
	"sync/atomic"
)

// Workers returns how many goroutines [For] and [Striped] use for n tasks.
func Workers(threads, n int) int { return max(1, min(threads, n)) }

// For calls task(worker, i) for each i below n, handing the next task to
// whichever worker is free. It suits tasks that write to outputs of their own.
// It starts no task once ctx is done, and then returns the context's error.
func For(ctx context.Context, threads, n int, task func(worker, i int)) error {
	var next atomic.Int64
	run(Workers(threads, n), func(worker int) {
		for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
			task(worker, i)
		}
	})
	return ctx.Err()
}

// Striped is like [For], but worker w always runs tasks w, w+workers, … in that
// order, so sums kept per worker have the same bits in every run.
func Striped(ctx context.Context, threads, n int, task func(worker, i int)) error {
	workers := Workers(threads, n)
	run(workers, func(worker int) {
		for i := worker; i < n && ctx.Err() == nil; i += workers {
			task(worker, i)
		}
	})
	return ctx.Err()
}

// Blocks cuts n rows into blocks of the given size and calls task(worker, lo, hi)
// for each, in the fixed order of [Striped].
func Blocks(ctx context.Context, threads, n, size int, task func(worker, lo, hi int)) error {
	return Striped(ctx, threads, (n+size-1)/size, func(worker, i int) {
		task(worker, i*size, min(n, (i+1)*size))
	})
}

// Try is like [For] for tasks that can fail. After a failure it starts no more
// tasks, and returns the error of the lowest-numbered task that failed.
func Try(ctx context.Context, threads, n int, task func(worker, i int) error) error {
	errs := make([]error, n)
	var failed atomic.Bool
	err := For(ctx, threads, n, func(worker, i int) {
		if failed.Load() {
			return
		}
		if errs[i] = task(worker, i); errs[i] != nil {
			failed.Store(true)
		}
	})
	for _, taskErr := range errs {
		if taskErr != nil {
			return taskErr
		}
	}
	return err
}

func run(workers int, work func(worker int)) {
	var wg sync.WaitGroup
	for worker := 1; worker < workers; worker++ {
		wg.Go(func() { work(worker) })
	}
	work(0)
	wg.Wait()
}
