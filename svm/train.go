package svm

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/engine/split"
	"github.com/kernelnet/kernelnet/svm/internal/smo"
)

// worker is the memory with which one goroutine solves part after part.
type worker struct {
	solver *smo.Solver
	matrix partMatrix
}

func (w *worker) use(k *gram, p part) {
	w.matrix.use(k, p)
	w.solver.Use(&w.matrix)
}

// share runs the jobs on as many workers as they can keep busy and the memory that is
// not reserved can hold. The threads of a worker with no job left go to the others.
func (t *task) share(ctx context.Context, jobs int, reserved float64, newSolver func(n int, bytes float64) *smo.Solver,
	run func(w *worker, job int) error) error {
	n, threads, least := t.largestPart(), t.Backend.Threads(), t.leastBytes()
	what := fmt.Sprintf("an SVM on %d rows", len(t.order))
	if err := t.budget.Check(reserved+least, what, remedyForMemory); err != nil {
		return err
	}
	free := t.budget.Free() - reserved
	workers := make([]worker, parallel.Workers(threads, int(min(float64(jobs), free/least))))
	var finished atomic.Int64
	for i := range workers {
		// The rest is left for the model and for garbage not yet collected.
		workers[i].solver = newSolver(n, 0.7*free/float64(len(workers))-tileBytes(n))
		workers[i].matrix.threads = func() int { return threads / min(len(workers), jobs-int(finished.Load())) }
	}
	return parallel.Try(ctx, len(workers), jobs, func(w, job int) error {
		defer finished.Add(1)
		return run(&workers[w], job)
	})
}

// leastBytes is the memory that one worker needs.
func (t *task) leastBytes() float64 {
	n := t.largestPart()
	return smo.MinBytes(n) + 3*memory.Floats(n, 1) + tileBytes(n)
}

const remedyForMemory = "raise the limit, or use the knet method, which is approximate and works in blocks of rows"

// counter reports the progress of concurrent jobs, one call at a time.
func (t *task) counter(stage string, total int) (step func()) {
	var mu sync.Mutex
	var done int
	t.Progress(stage, 0, total)
	return func() {
		mu.Lock()
		defer mu.Unlock()
		done++
		t.Progress(stage, done, total)
	}
}

// solution is a solved part.
type solution struct {
	smo.Result
	positions []int // of the support vectors
	beta      []float64
	sigmoid   sigmoid
}

// train solves every part at the cost t.C. It returns the decider and the
// caller's rows that are its support vectors.
func (t *task) train(ctx context.Context, tabulate func() (*gram, error)) (*decider, []int, error) {
	k, err := tabulate()
	if err != nil {
		return nil, nil, err
	}
	parts := t.parts()
	if k.exact != nil && len(parts) > 1 {
		bytes := max(0, t.budget.Free()-k.bytes-t.leastBytes()) / 4
		k.own, k.bytes = newOwnClass(len(t.order), bytes), k.bytes+bytes
	}
	var folds []split.Folds
	if t.Probability {
		keys := t.keys()
		folds = append(folds, t.folds(keys))
		keys.Times, keys.Groups = nil, nil
		folds = append(folds, t.folds(keys))
	}
	solutions := make([]solution, len(parts))
	step := t.counter("fit", len(parts))
	err = t.share(ctx, len(parts), k.bytes, k.newSolver, func(w *worker, i int) (err error) {
		defer step()
		w.use(k, parts[i])
		solutions[i], err = t.solve(ctx, w.solver, k, parts[i], folds)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	return t.assemble(parts, solutions)
}

func (t *task) solve(ctx context.Context, solver *smo.Solver, k *gram, p part, folds []split.Folds) (s solution, err error) {
	dual := t.problem(p)
	t.setCost(dual, p, t.C)
	if k.exact != nil {
		dual.Tolerance *= 1 - roughShare
	}
	if s.Result, err = solver.Solve(ctx, dual); err == nil && k.exact != nil {
		err = k.audit(p, solver.Beta(), solver.Fitted(), t.Tolerance)
	}
	if err != nil {
		return s, err
	}
	for i, beta := range solver.Beta() {
		if beta != 0 {
			s.positions, s.beta = append(s.positions, p.position(i)), append(s.beta, beta*t.scale)
		}
	}
	if t.Probability {
		s.sigmoid, err = t.calibrate(ctx, solver, p, s.Intercept, folds[0], folds[1])
	}
	return s, err
}

// calibrate fits a sigmoid to the held-out decisions of a part that was just solved. It takes the
// shuffled folds if the honest ones judge no row of a class, such as one that has died out.
func (t *task) calibrate(ctx context.Context, solver *smo.Solver, p part, intercept float64,
	honest, shuffled split.Folds) (sigmoid, error) {
	dual, decisions, weights := t.problem(p), slices.Clone(solver.Fitted()[:p.len()]), make([]float64, p.len())
	floats.AddConst(intercept, decisions) // they stand for the rows in no shuffled fold
	judged := func(folds split.Folds) (all []int) {
		for fold := range folds.Count {
			all = append(all, holdOut(nil, dual, p, folds, fold)...)
		}
		slices.Sort(all)
		return all
	}
	folds, rows := honest, judged(honest)
	positives, _ := slices.BinarySearch(rows, p.runs[0].len())
	if honest.Kind == split.Shuffled || positives == 0 || positives == len(rows) {
		folds, rows, positives = shuffled, dense.Span(0, p.len()), p.runs[0].len()
	}
	for fold := range folds.Count {
		solver.Reset()
		t.setCost(dual, p, t.C)
		held := holdOut(nil, dual, p, folds, fold)
		if len(held) == 0 {
			continue
		}
		result, err := solver.Solve(ctx, dual)
		if err != nil {
			return sigmoid{}, err
		}
		for _, i := range held {
			decisions[i] = solver.Fitted()[i] + result.Intercept
		}
	}
	for i := range weights {
		weights[i] = t.weight(p.position(i))
	}
	return fitSigmoid(dense.Pick(decisions, rows), dense.Pick(weights, rows), positives), nil
}

// assemble joins the parts into one decider, which holds each support vector once.
func (t *task) assemble(parts []part, solutions []solution) (*decider, []int, error) {
	isSupport := make([]bool, len(t.order))
	for _, s := range solutions {
		for _, position := range s.positions {
			isSupport[position] = true
		}
	}
	m := &decider{classes: t.classes, starts: []int{0}}
	var support []int
	column := make([]int, len(t.order))
	for c := range len(t.starts) - 1 {
		for position := t.starts[c]; position < t.starts[c+1]; position++ {
			if isSupport[position] {
				column[position], support = len(support), append(support, t.order[position])
			}
		}
		m.starts = append(m.starts, len(support))
	}
	need := memory.Floats(m.rivals(), len(support))
	if err := t.budget.Check(need, "the SVM's coefficients", remedyForMemory); err != nil {
		return nil, nil, err
	}

	m.coef = dense.New(m.rivals(), len(support))
	m.summary = Summary{C: t.C, Epsilon: t.Epsilon, SupportVectors: len(support), Converged: true}
	for i, s := range solutions {
		p := parts[i]
		for j, position := range s.positions {
			row := rivalRow(p.first, p.second)
			if position >= p.runs[0].hi {
				row = rivalRow(p.second, p.first)
			}
			dense.Row(m.coef, row)[column[position]] = s.beta[j]
		}
		m.intercepts = append(m.intercepts, s.Intercept*t.scale+t.mean)
		if t.Probability {
			m.sigmoids = append(m.sigmoids, s.sigmoid)
		}
		m.summary.Objective += s.Objective * t.scale * t.scale
		m.summary.Gap = max(m.summary.Gap, s.Gap*t.scale)
		m.summary.Iterations += s.Iterations
		m.summary.Converged = m.summary.Converged && s.Converged
		m.summary.Indefinite = m.summary.Indefinite || s.Indefinite
	}
	return m, support, nil
}
