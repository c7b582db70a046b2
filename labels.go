package kernelnet

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/front/stream"
)

// Labels are fitted side by side only if each has the memory that it could use alone: so many
// bytes, doubled for each effort above the default, and so many times the table.
const ampleBytes, ampleTables = 2 << 30, 16

// FitLabels fits a model of each label, and joins them. No label is an input of another's
// model, and each learns from the rows that have it. Networks are fitted side by side, as far
// as the threads and the memory allow, since parts of one fit keep only one thread busy.
func FitLabels(ctx context.Context, t *dataset.Table, labels []string, opts *Options) (*Model, error) {
	o, err := opts.withDefaults()
	if err != nil {
		return nil, err
	}
	each, err := opts.ForLabels(t, labels)
	if err != nil {
		return nil, err
	}
	parts := make([]*Model, len(labels))
	err = o.sideBySide(ctx, t, each, func(k int, own *Options) error {
		m, err := Fit(ctx, t, own)
		if err == nil {
			parts[k] = m.WithBackend(o.Backend)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return Join(parts...)
}

// sideBySide works on each label of t, with its share of the threads and the memory of o.
func (o *Options) sideBySide(ctx context.Context, t *dataset.Table, each []*Options, work func(k int, own *Options) error) error {
	switch len(each) {
	case 0:
		_, err := Join() // which says so
		return err
	case 1:
		return work(0, each[0])
	}
	atOnce, threads, limit := 1, o.Backend.Threads(), memory.Limit(o.MaxMemory)
	if o.Method == KNet && t != nil {
		ample := math.Ldexp(ampleBytes, max(0, o.Effort-3)) + ampleTables*stream.Bytes(t)
		atOnce = parallel.Workers(min(threads, int(float64(limit)/ample)), len(each))
	}
	var reporting sync.Mutex
	task := func(k, threads int) error {
		own := each[k]
		own.Backend, own.MaxMemory = o.Backend.WithThreads(threads), limit/int64(atOnce)
		own.Progress = func(stage string, done, total int) {
			reporting.Lock()
			defer reporting.Unlock()
			o.Progress(labelStage(k, len(each), stage), done, total)
		}
		return ofLabel(own.Label, len(each), work(k, own))
	}
	cores := runtime.GOMAXPROCS(0)
	if o.Backend.Name() != "pure" { // calls into C do not count towards GOMAXPROCS
		cores = max(cores, runtime.NumCPU())
	}
	if threads >= cores {
		// No more than the threads can run, so each label may take the cores that the others leave idle.
		return parallel.Try(ctx, atOnce, len(each), func(_, k int) error { return task(k, threads) })
	}
	for threads%atOnce > threads/8 { // few are to be left without a team
		atOnce--
	}
	return parallel.Teams(ctx, threads, atOnce, len(each), task)
}

// labelStage says which label a stage of the progress is about.
func labelStage(k, labels int, stage string) string {
	return fmt.Sprintf("label %d/%d: %s", k+1, labels, stage)
}

// ofLabel says which label an error is about, if there are several.
func ofLabel(label string, labels int, err error) error {
	if err == nil || labels == 1 {
		return err
	}
	return fmt.Errorf("label %s: %w", cell.Quote(label), err)
}

// ForLabel returns a copy of o that predicts one of several labels, and ignores the others.
func (o *Options) ForLabel(label string, all []string) *Options {
	own := *cmp.Or(o, new(Options))
	others := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return name == label })
	own.Label, own.Ignore = label, slices.Concat(own.Ignore, others)
	return &own
}

// Join returns one model that holds those of several labels, and saves to one file.
// It is its [Model.Parts] that predict, explain and are scored.
func Join(models ...*Model) (*Model, error) {
	joined := new(Model)
	for _, m := range models {
		for _, part := range m.Parts() {
			if part.estimator == nil {
				return nil, errNotFitted
			}
			if slices.ContainsFunc(joined.parts, func(other *Model) bool { return other.label == part.label }) {
				return nil, check.Optionf("the label %s is given twice; name it once", check.Column(part.label))
			}
			joined.parts = append(joined.parts, part)
		}
	}
	switch len(joined.parts) {
	case 0:
		return nil, check.Optionf("there is no label to predict; name at least one")
	case 1:
		return joined.parts[0], nil
	}
	return joined, nil
}

// Parts returns the model of each label, in order. That is m itself unless it has several.
func (m *Model) Parts() []*Model {
	if m.parts == nil {
		return []*Model{m}
	}
	return slices.Clone(m.parts)
}

// errNoMethod says why m has no estimator of its own.
func (m *Model) errNoMethod() error {
	if m.parts == nil {
		return errNotFitted
	}
	return check.Inputf("the model has %d labels, and this needs one; use one of its Parts, or fit that label alone", len(m.parts))
}

func (m *Model) marshalParts() ([]byte, error) {
	var w container.Writer
	var saved struct {
		Parts []container.Blob `json:"parts"`
	}
	for _, part := range m.parts {
		data, err := part.MarshalBinary()
		if err != nil {
			return nil, err
		}
		saved.Parts = append(saved.Parts, w.Blob(data))
	}
	return w.Finish(modelKind, saved)
}

func (m *Model) unmarshalParts(r *container.Reader, blobs []container.Blob) error {
	var parts []*Model
	for _, blob := range blobs {
		part, data := new(Model), r.Blob(blob)
		if err := cmp.Or(r.Err(), part.unmarshal(data, false)); err != nil {
			return err
		}
		parts = append(parts, part)
	}
	joined, err := Join(parts...)
	if r.Require(err == nil, "its labels repeat"); err == nil {
		*m = *joined
	}
	return r.Err()
}
