package insight

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/internal/engine/heldout"
)

// Saved is a [Kit] in the header of a model file.
type Saved struct {
	Background container.Matrix `json:"background,omitzero"`
	Shares     container.Matrix `json:"background_weights,omitzero"`
	Novelty    *savedNovelty    `json:"novelty,omitempty"`
	Detector   *savedDetector   `json:"detector,omitempty"`
	Intervals  *savedIntervals  `json:"intervals,omitempty"`
	Sparse     *savedSparse     `json:"sparse,omitempty"`
}

type savedSparse struct {
	Background sparse.Saved   `json:"background"`
	Seen       container.Blob `json:"seen"`
}

type savedNovelty struct {
	Scales    container.Matrix `json:"scales"`
	Reference container.Matrix `json:"reference"`
	Scores    container.Matrix `json:"scores"`
}

type savedIntervals struct {
	savedCalibration
	Easier   map[heldout.Kind]savedCalibration `json:"easier,omitempty"`
	Unknowns []unknown                         `json:"unknowns,omitempty"`
}

type savedCalibration struct {
	Shift  float64          `json:"shift,omitempty"`
	Noise  []savedTerm      `json:"noise,omitempty"`
	Scores container.Matrix `json:"scores"`
	Bulks  []bulk           `json:"bulks,omitempty"`
}

type savedTerm struct {
	Column int              `json:"column"`
	Knots  container.Matrix `json:"knots"`
	Values container.Matrix `json:"values"`
}

// Save adds the arrays of k to w.
func (k Kit) Save(w *container.Writer) (s Saved) {
	if k.Background.Rows > 0 {
		s.Background = w.Matrix(k.Background)
	}
	if len(k.Shares) > 0 && !slices.Equal(k.Shares, equalShares(len(k.Shares))) {
		s.Shares = w.Vector(k.Shares)
	}
	if k.sparse != nil {
		s.Sparse = &savedSparse{*k.sparse.background.Save(w), sparse.PackColumns(w, slices.Sorted(maps.Keys(k.sparse.seen)))}
	}
	switch n := k.Novelty.(type) {
	case *Detector:
		s.Detector = n.save(w)
	case *storedNovelty:
		s.Novelty = &savedNovelty{w.Vector(n.scales), w.Matrix(n.reference), w.Vector(n.scores)}
	}
	if v := k.Intervals; v != nil {
		s.Intervals = &savedIntervals{v.hardest.save(w), map[heldout.Kind]savedCalibration{}, v.each}
		for _, kind := range slices.Sorted(maps.Keys(v.easier)) {
			s.Intervals.Easier[kind] = v.easier[kind].save(w)
		}
	}
	return s
}

// Load returns the kit of a model with the encoder e. What is wrong is left in r.
// If its detector has a machine, the caller must set that.
func (s Saved) Load(r *container.Reader, e *dataset.Encoder, hasMachine bool) (k Kit) {
	inputs := viewInputs(e)
	r.Require(e.IsSparse() == (s.Sparse != nil) || s == Saved{}, "its background and its encoder differ in kind")
	if s.Sparse != nil {
		k.sparse = s.Sparse.load(r, e)
	} else if s.Background.Rows > 0 {
		k.Background = r.Matrix(s.Background)
		r.Require(k.Background.Cols == e.Width(), "its background and its encoder differ in their columns")
	}
	rows := k.Background.Rows
	if k.sparse != nil {
		rows, _ = k.sparse.background.Dims()
	}
	if k.Shares = equalShares(rows); s.Shares.Rows > 0 {
		k.Shares = r.Vector(s.Shares)
		r.Require(len(k.Shares) == rows && math.Abs(floats.Sum(k.Shares)-1) < 1e-9 && floats.Min(k.Shares) >= 0,
			"the weights of its background do not fit")
	}
	if s.Detector != nil {
		k.Novelty = s.Detector.load(r, inputs, hasMachine)
	} else if s.Novelty != nil {
		n, coordinates := newStoredNovelty(inputs)
		n.scales, n.reference, n.scores = r.Vector(s.Novelty.Scales), r.Matrix(s.Novelty.Reference), r.Vector(s.Novelty.Scores)
		r.Require(len(n.scales) == coordinates && n.reference.Cols == len(n.categories)+coordinates && n.reference.Rows > 0,
			"its novelty test and its encoder differ in their columns")
		r.Require(r.Err() != nil || floats.Min(n.scales) > 0 && slices.IsSorted(n.scores), "its novelty test is out of order")
		k.Novelty = n
	}
	if s.Intervals != nil {
		v := &Intervals{s.Intervals.load(r, inputs), map[heldout.Kind]*calibration{}, unknowns{inputs, s.Intervals.Unknowns}}
		r.Require(len(v.each) <= len(inputs), "its intervals and its encoder differ in their inputs")
		for kind, saved := range s.Intervals.Easier {
			v.easier[kind] = saved.load(r, inputs)
		}
		k.Intervals = v
	}
	return k
}

func (s *savedSparse) load(r *container.Reader, e *dataset.Encoder) *sparseKit {
	k := &sparseKit{inputs: e.Inputs(), seen: map[int32]int32{}, background: s.Background.Load(r)}
	for _, column := range sparse.UnpackColumns(r, s.Seen, e.Width()) {
		k.seen[column] = 1
	}
	rows, width := k.background.Dims()
	r.Require(rows > 0 && rows <= mostBackground && width == e.Width(), "its background has the wrong shape")
	return k
}

func (c *calibration) save(w *container.Writer) savedCalibration {
	s := savedCalibration{Shift: c.shift, Scores: w.Vector(c.scores), Bulks: c.bulks}
	for _, t := range c.noise {
		s.Noise = append(s.Noise, savedTerm{t.column, w.Vector(t.knots), w.Vector(t.values)})
	}
	return s
}

func (s *savedCalibration) load(r *container.Reader, inputs []dataset.Input) *calibration {
	c := &calibration{shift: s.Shift, scores: r.Vector(s.Scores), bulks: s.Bulks}
	r.Require(len(c.scores) > 0 && c.scores[0] >= 0 && slices.IsSorted(c.scores), "its intervals are out of order")
	for _, saved := range s.Noise {
		t := noiseTerm{saved.Column, r.Vector(saved.Knots), r.Vector(saved.Values)}
		r.Require(t.column >= ofPrediction && t.column < viewWidth(inputs) && len(t.knots) >= 2 && len(t.values) == len(t.knots),
			"its model of the noise has the wrong shape")
		c.noise = append(c.noise, t)
	}
	return c
}
