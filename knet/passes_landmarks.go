package knet

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
)

// passSystem is the Newton step for the coefficients of one layer's landmarks.
type passSystem struct {
	*ridge.Nystrom
	be    backend.Backend
	model *Model
	layer *landmarkLayer
	joint *jointLayer // if the layer is one
	reach float64     // how much of the layer's scores the later layers carry on
}

// newSystems returns systems for as many of the layers as fit in memory. Each pass starts at another.
func (f *passFit) newSystems(ctx context.Context, pass int) (systems []*passSystem, err error) {
	var all []*passSystem
	for _, l := range f.model.layers {
		s := &passSystem{be: f.be, model: f.model, reach: 1}
		carry := 1.0
		switch l := l.(type) {
		case *jointLayer:
			s.layer, s.joint, carry = l.landmarkLayer, l, l.carry
		case *landmarkLayer:
			s.layer, carry = l, l.carry
		case *sumLayer:
			carry = l.carry
		}
		for _, earlier := range all {
			earlier.reach *= carry
		}
		if s.layer != nil {
			all = append(all, s)
		}
	}
	spare, free := f.spare, freeScores(f.targets.columns())
	for i := range all {
		s := all[(pass+i)%len(all)]
		count := s.layer.landmarks.Rows
		if need := ridge.NystromBytes(count, free); s.reach != 0 && (need <= spare || systems == nil) {
			k := dense.New(count, count)
			if err := f.landmarkKernel(ctx, k, s.layer, s.layer.record.Sigma); err != nil {
				return nil, err
			}
			s.Nystrom = ridge.NewNystrom(f.be, k, free)
			systems, spare = append(systems, s), spare-need
		}
	}
	return systems, nil
}

// features returns the derivatives of the raw rows' scores in the layer's coefficients, but for its reach.
func (s *passSystem) features(x *blocks.Source) *blocks.Source {
	m, l := s.model, s.layer
	return x.Map(l.landmarks.Rows, func(dst, raw blas64.General) {
		signals := signalsPool.Get().(*signals)
		defer signalsPool.Put(signals)
		if s.joint == nil {
			m.forward(m.serial, raw, 0, signals)
			l.kernel(dst, l.apply(m.serial, signals.input(l.ranked), &signals.projected), 0, l.record.Sigma)
			return
		}
		m.forward(m.serial, raw, 1, signals)
		l.kernel(dst, l.apply(m.serial, signals.join(), &signals.projected), 0, l.record.Sigma)
		for i := 0; i < dst.Rows && s.joint.link.Unit != 0; i++ {
			_, slope := s.joint.link.apply(dense.Row(signals.learned, i)[0])
			floats.Scale(slope, dense.Row(dst, i))
		}
	})
}

// gradient sums Zᵀ·slopes.
type gradient struct {
	be          backend.Backend
	slopes, sum blas64.General
}

func (g gradient) Add(lo int, z blas64.General) {
	g.be.Gemm(blas.Trans, blas.NoTrans, 1, dense.Rows(g.slopes, lo, lo+z.Rows), z, 1, g.sum)
}

func (g gradient) Merge(other gradient) { floats.Add(g.sum.Data, other.sum.Data) }

func (s *passSystem) addGradient(ctx context.Context, e expansion) error {
	_, total := s.Sums()
	g, err := blocks.Reduce(ctx, s.features(blocks.Held(e.raw)), s.be.Threads(), tileRows, func() gradient {
		return gradient{s.model.serial, e.slopes, dense.New(total.Cols, total.Rows)}
	})
	floats.Add(total.Data, dense.Transpose(g.sum).Data)
	return err
}

func (s *passSystem) addHessian(ctx context.Context, raw *blocks.Source, weights []float64) error {
	_, total := s.Sums()
	return s.Add(ctx, s.features(raw), blocks.Held(dense.New(raw.Rows, total.Cols)), weights)
}

// stepLandmarks solves for the step under each penalty, and takes the one that the held rows like best.
func (f *passFit) stepLandmarks(ctx context.Context, s *passSystem, j *judge) error {
	hessian, total := s.Sums()
	count, free := total.Rows, total.Cols
	scale := mat.Trace(dense.Mat(hessian)) / float64(count)
	if scale == 0 { // no row was in doubt
		return nil
	}
	steps := dense.New(count, len(passPenalties)*free)
	part := func(all blas64.General, k int) blas64.General {
		return dense.Slice(all, 0, all.Rows, k*free, (k+1)*free)
	}
	for k, penalty := range passPenalties {
		step, err := s.Solve(ctx, penalty*scale, count)
		if err != nil {
			return err
		}
		dense.Copy(part(steps, k), step)
	}
	changes, err := s.features(blocks.Held(f.heldX)).Map(steps.Cols, func(dst, z blas64.General) {
		s.model.serial.Gemm(blas.NoTrans, blas.NoTrans, 1, z, steps, 0, dst)
	}).Collect(ctx, f.be.Threads())
	if err != nil {
		return err
	}
	chosen, best := 0, stride{cost: math.Inf(1)}
	for k := range passPenalties {
		if m := j.best(part(changes, k)); m.cost < best.cost {
			chosen, best = k, m
		}
	}
	if best.length > 0 {
		j.accept(part(changes, chosen), best)
		floats.AddScaled(s.layer.coef.Data, best.length/s.reach, widened(part(steps, chosen), s.layer.coef.Cols).Data)
	}
	return nil
}
