// Package parallel runs numbered tasks on a bounded number of goroutines. A panic
// in a task reaches the caller, once the other workers have stopped.
package parallel

import (
	"context"
	"sync"
	"sync/atomic"
)

// Workers returns how many goroutines [For] and [Striped] use for n tasks.
func Workers(threads, n int) int { return max(1, min(threads, n)) }

// Loop is the tasks of one call to [For] or [Striped].
type Loop struct {
	Workers, Tasks int
	Striped        bool
	Task           func(worker, i int)
}

// Tracer, if set, runs every loop of several workers in their place. It is for
// bench/versus, which sets it before any loop starts.
var Tracer func(Loop)

// For calls task(worker, i) for each i below n, handing the next task to
// whichever worker is free. It suits tasks that write to outputs of their own.
// It starts no task once ctx is done, and then returns the context's error.
func For(ctx context.Context, threads, n int, task func(worker, i int)) error {
	return Loop{Workers(threads, n), n, false, task}.run(ctx)
}

// Striped is like [For], but worker w always runs tasks w, w+workers, … in that
// order, so sums kept per worker have the same bits in every run.
func Striped(ctx context.Context, threads, n int, task func(worker, i int)) error {
	return Loop{Workers(threads, n), n, true, task}.run(ctx)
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

// Teams is like [Try] for a few long tasks, such as folds, that can each use several
// threads. At most limit run at once, and those left over from the last full round share
// all the threads. A task is given the same number in every run.
func Teams(ctx context.Context, threads, limit, n int, task func(i, threads int) error) error {
	rounds := func(from, to, teams int) error {
		return Try(ctx, teams, to-from, func(_, k int) error { return task(from+k, max(1, threads/teams)) })
	}
	teams := Workers(min(threads, limit), n)
	left := n % teams
	if err := rounds(0, n-left, teams); err != nil || left == 0 {
		return err
	}
	return rounds(n-left, n, left)
}

func (l Loop) run(ctx context.Context) error {
	switch {
	case l.Workers == 1:
		l.stripe(ctx, 0)
	case Tracer != nil:
		Tracer(l)
	default:
		l.share(ctx)
	}
	return ctx.Err()
}

func (l Loop) stripe(ctx context.Context, worker int) {
	for i := worker; i < l.Tasks && ctx.Err() == nil; i += l.Workers {
		l.Task(worker, i)
	}
}

func (l Loop) share(ctx context.Context) {
	var next atomic.Int64
	work := func(worker int) {
		if l.Striped {
			l.stripe(ctx, worker)
			return
		}
		for i := int(next.Add(1)) - 1; i < l.Tasks && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
			l.Task(worker, i)
		}
	}
	var wg sync.WaitGroup
	var crashed crash
	for worker := 1; worker < l.Workers; worker++ {
		wg.Go(func() {
			defer crashed.catch()
			work(worker)
		})
	}
	// The newest goroutine is kept for this thread, and an idle one sleeps before taking it.
	go func() {}()
	defer crashed.resume()
	defer wg.Wait()
	work(0)
}
