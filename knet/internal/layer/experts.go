package layer

import (
	"encoding/binary"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
	"github.com/kernelnet/kernelnet/knet/internal/radial"
)

// MaxExpertValues bounds the members of a layer's experts times its codes, which a file holds far more tightly than memory.
const MaxExpertValues = 1 << 28

// Metric is a kernel between codes: (a + b·r + c·r²)·exp(−r), for the Profile a, b, c and the
// distance r between their points.
type Metric struct {
	// A point has the codes times their Stretches, but for those of 0, and then the codes times Mix.
	Stretches []float64
	Mix       blas64.General
	Profile   [3]float64
}

// Points returns those of some rows' codes, held in *buf.
func (m *Metric) Points(be backend.Backend, codes blas64.General, buf *[]float64) blas64.General {
	diagonal := Projection{Diagonal: m.Stretches}
	width := diagonal.Width()
	p := dense.Resize(buf, codes.Rows, width+m.Mix.Cols)
	diagonal.ApplyTo(be, p, codes)
	be.Gemm(blas.NoTrans, blas.NoTrans, 1, codes, m.Mix, 0, dense.Slice(p, 0, p.Rows, width, p.Cols))
	return p
}

// Kernel stores in dst the kernel at some squared distances, which it replaces with their roots.
func (m *Metric) Kernel(dst, distances []float64) {
	simd.Sqrt(distances)
	simd.ExpScaled(dst, distances, -1)
	a, b, c := m.Profile[0], m.Profile[1], m.Profile[2]
	for j, r := range distances[:len(dst)] {
		dst[j] *= a + r*(b+r*c)
	}
}

func (m *Metric) radial() radial.Kernel {
	return radial.Kernel{Profile: simd.Profile[float64]{A: m.Profile[0], B: m.Profile[1], C: m.Profile[2]}, Scale: 1}
}

// Expert is a Gaussian process on some of a layer's rows. Its scores are
// k(point, members)·Coef + codes·Linear + Bias.
type Expert struct {
	Members            []int
	Coef, Linear, Bias blas64.General
	points             *pairwise.Set
	single             radial.Sum // stands in for the points, if it is set, in a finished network
}

// Experts is a layer that codes a row, and leaves it to the expert whose centre is nearest.
// Its W only says how far each column is stretched.
type Experts struct {
	Head
	Codebook Codebook
	Metric
	Places  []float32 // of the rows that the members index
	Centres blas64.General
	Each    []Expert
	// If Link has a Unit, the experts' scores pass through it and are multiplied by Gain.
	Link Link
	Gain float64

	centres  *pairwise.Set
	finished bool
}

// Prepare readies the layer to predict, on a backend of one thread.
func (l *Experts) Prepare(be backend.Backend) {
	l.centres = pairwise.NewSet(be, l.Centres)
	for k := range l.Each {
		l.Each[k].points = pairwise.NewSet(be, l.members(be, k))
	}
}

// members returns the points of an expert's.
func (l *Experts) members(be backend.Backend, k int) blas64.General {
	return l.Points(be, l.Codebook.Gather(l.Places, l.Each[k].Members), new([]float64))
}

// expertScratch is the storage that such a layer keeps between blocks.
type expertScratch struct {
	places                   []float32
	nearest, taken           []int
	own, sums                []float64      // the sums are each row's before a link
	codes, points, distances blas64.General // of the rows; the distances are squared, and from the centres
}

func (l *Experts) forward(be backend.Backend, s *Signals) {
	t, rows := &s.experts, s.raw.Rows
	t.places, t.nearest = slices.Grow(t.places[:0], len(l.Codebook))[:len(l.Codebook)], t.nearest[:0]
	codes := dense.Resize(&t.codes.Data, rows, len(l.Stretches))
	for i := range rows {
		l.Codebook.Read(t.places, dense.Row(s.raw, i))
		l.Codebook.Expand(dense.Row(codes, i), t.places)
	}
	p, distances := l.Points(be, codes, &t.points.Data), dense.Resize(&t.distances.Data, rows, len(l.Each))
	t.codes, t.points, t.distances = codes, p, distances
	l.centres.SquaredDistances(distances, p, 0)
	for i := range rows {
		t.nearest = append(t.nearest, floats.MinIdx(dense.Row(distances, i)))
	}
	floats.Scale(l.Carry, s.scores.Data)
	t.sums = dense.Resize(&t.sums, rows, 1).Data
	for k := range l.Each {
		t.taken = t.taken[:0]
		for i, nearest := range t.nearest {
			if nearest == k {
				t.taken = append(t.taken, i)
			}
		}
		for taken := range slices.Chunk(t.taken, BlockRows) {
			own := dense.Resize(&t.own, len(taken), s.scores.Cols)
			l.Each[k].score(be, &l.Metric, own, codes, p, taken, s)
			for i := 0; l.Link.Unit != 0 && i < len(taken); i++ {
				t.sums[taken[i]] = own.Data[i]
				l.Link.Answer(dense.Row(own, i))
				own.Data[i] *= l.Gain
			}
			for i, row := range taken {
				floats.Add(dense.Row(s.scores, row), dense.Row(own, i))
			}
		}
	}
	s.output = s.scores
}

// Scores returns the expert's for the rows with these codes, given the points of its members.
func (e *Expert) Scores(be backend.Backend, m *Metric, members *pairwise.Set, codes blas64.General) blas64.General {
	s, scores := Borrow(), dense.New(codes.Rows, e.Coef.Cols)
	defer s.Release()
	p := m.Points(be, codes, &s.projected)
	prepared := *e
	prepared.points = members
	for rows := range slices.Chunk(dense.Span(0, codes.Rows), BlockRows) {
		prepared.score(be, m, dense.Rows(scores, rows[0], rows[0]+len(rows)), codes, p, rows, s)
	}
	return scores
}

// score stores the scores of some of the rows whose codes and points are given.
func (e *Expert) score(be backend.Backend, m *Metric, dst, codes, points blas64.General, rows []int, s *Signals) {
	gather := func(from blas64.General) blas64.General {
		part := dense.Resize(&s.joined, len(rows), from.Cols)
		for i, row := range rows {
			copy(dense.Row(part, i), dense.Row(from, row))
		}
		return part
	}
	for i := range rows {
		copy(dense.Row(dst, i), e.Bias.Data)
	}
	be.Gemm(blas.NoTrans, blas.NoTrans, 1, gather(codes), e.Linear, 1, dst)
	p := gather(points)
	if e.single != nil {
		addSum(dst, e.single, p, s)
		return
	}
	for lo := 0; lo < e.Coef.Rows; lo += tileMembers {
		coef := dense.Rows(e.Coef, lo, min(e.Coef.Rows, lo+tileMembers))
		k := dense.Resize(&s.features, p.Rows, coef.Rows)
		e.points.SquaredDistances(k, p, lo)
		m.radial().Apply(k.Data)
		be.Gemm(blas.NoTrans, blas.NoTrans, 1, k, coef, 1, dst)
	}
}

const tileMembers = 384 // that a block of rows meets at a time

func (l *Experts) Join(carry, share float64, scores int) {
	if l.Carry = carry; l.Link.Unit != 0 {
		l.Gain = share
		return
	}
	for k := range l.Each {
		e := &l.Each[k]
		e.Coef, e.Linear, e.Bias = Widened(share, e.Coef, scores), Widened(share, e.Linear, scores), Widened(share, e.Bias, scores)
	}
}

func (l *Experts) Outputs() int { return l.Each[0].Coef.Cols }

// on prepares the experts once, since they are large and serve on any backend.
func (l *Experts) on(be backend.Backend) Layer {
	if l.finished {
		return l
	}
	c := *l
	c.Each, c.centres, c.finished = slices.Clone(l.Each), pairwise.NewSet(be, l.Centres), true
	for k := range c.Each {
		e, members := &c.Each[k], l.members(be, k)
		if e.single = l.radial().Single(members, narrowed(e.Coef)); e.single != nil {
			e.points = nil
		} else if e.points == nil {
			e.points = pairwise.NewSet(be, members)
		}
	}
	return &c
}

type savedExperts struct {
	Coders    []savedCoder     `json:"coders"`
	Stretches container.Matrix `json:"stretches"`
	Mix       container.Matrix `json:"mix"`
	Profile   [3]float64       `json:"profile"`
	Places    container.Blob   `json:"places"`
	Centres   container.Matrix `json:"centres"`
	Each      []savedExpert    `json:"each"`
}

type savedExpert struct {
	Members container.Blob   `json:"members"`
	Coef    container.Matrix `json:"coef"`
	Linear  container.Matrix `json:"linear"`
	Bias    container.Matrix `json:"bias"`
}

func (l *Experts) save(w *container.Writer) savedLayer {
	saved := &savedExperts{
		Stretches: w.Vector(l.Stretches), Mix: w.Matrix(l.Mix), Profile: l.Profile, Centres: w.Matrix(l.Centres),
		Places: writeWords(w, l.Places, math.Float32bits),
	}
	for i := range l.Codebook {
		saved.Coders = append(saved.Coders, l.Codebook[i].save(w))
	}
	for _, e := range l.Each {
		members := writeWords(w, e.Members, func(row int) uint32 { return uint32(row) })
		saved.Each = append(saved.Each, savedExpert{members, w.Matrix(e.Coef), w.Matrix(e.Linear), w.Matrix(e.Bias)})
	}
	return savedLayer{Record: l.Record, Diagonal: w.Vector(l.Diagonal), Carry: l.Carry, Link: l.Link, Gain: l.Gain, Experts: saved}
}

func writeWords[T any](w *container.Writer, values []T, word func(T) uint32) container.Blob {
	packed := make([]byte, 0, 4*len(values))
	for _, v := range values {
		packed = binary.LittleEndian.AppendUint32(packed, word(v))
	}
	return w.Blob(packed)
}

func readWords[T any](r *container.Reader, ref container.Blob, value func(uint32) T) []T {
	packed := r.Blob(ref)
	values := make([]T, len(packed)/4)
	for i := range values {
		values[i] = value(binary.LittleEndian.Uint32(packed[4*i:]))
	}
	return values
}

func loadExperts(layer savedLayer, r *container.Reader, _ int) Layer {
	l, saved := &Experts{Head: layer.head(r, Raw), Link: layer.Link, Gain: layer.Gain}, layer.Experts
	if saved == nil || len(saved.Each) == 0 {
		r.Require(false, "a layer has no experts")
		l.Each = make([]Expert, 1)
		return l
	}
	l.Metric = Metric{r.Vector(saved.Stretches), r.Matrix(saved.Mix), saved.Profile}
	l.Places, l.Centres = readWords(r, saved.Places, math.Float32frombits), r.Matrix(saved.Centres)
	for _, c := range saved.Coders {
		l.Codebook = append(l.Codebook, c.load(r))
	}
	for _, e := range saved.Each {
		members := readWords(r, e.Members, func(row uint32) int { return int(row) })
		l.Each = append(l.Each, Expert{Members: members, Coef: r.Matrix(e.Coef), Linear: r.Matrix(e.Linear), Bias: r.Matrix(e.Bias)})
	}
	return l
}

func (l *Experts) fits(at place) bool {
	codes, coders, members := l.Codebook.Width(), len(l.Codebook), 0
	width := Projection{Diagonal: l.Stretches}.Width() + l.Mix.Cols
	ok := coders > 0 && l.reads(at.columns) && len(l.Stretches) == codes && hasShape(l.Mix, codes, l.Mix.Cols) &&
		hasShape(l.Centres, len(l.Each), width) && (l.Link.Unit == 0 || at.scores == 1 && l.Link.Limit != 0)
	for _, c := range l.Codebook {
		ok = ok && Span{c.Input.Column, c.Input.Width}.LiesWithin(0, at.columns)
	}
	for i := 0; ok && i < len(l.Places); i++ {
		ok = l.Places[i] >= 0 && l.Places[i] <= float32(len(l.Codebook[i%coders].Knots)-1)
	}
	for _, e := range l.Each {
		members += len(e.Members)
		ok = ok && hasShape(e.Coef, len(e.Members), at.scores) && hasShape(e.Linear, codes, at.scores) &&
			hasShape(e.Bias, 1, at.scores) && slices.Min(e.Members) >= 0 && slices.Max(e.Members) < len(l.Places)/coders
	}
	return ok && float64(members)*float64(max(codes, width)) <= MaxExpertValues
}
