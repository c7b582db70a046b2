package kernelnet

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/clustering"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/internal/front/folds"
)

// ClusterOptions are the settings of [Cluster]. Nil options work.
type ClusterOptions struct {
	// Clusters is the number to find. By default it is chosen, and is 1 if the table has none.
	Clusters int
	// Unlike names a column on which the clusters should not depend. It is not an input.
	Unlike string
	// Ignore, Categorical, Numeric, Seed, MaxMemory and Backend are as in [Options].
	Ignore, Categorical, Numeric []string
	Seed                         uint64
	MaxMemory                    int64
	Backend                      backend.Backend
}

// A Clustering is what [Cluster] finds.
type Clustering struct {
	// Model assigns new rows. Its classes are "1", "2", …, the largest cluster first.
	Model *Model
	// Labels holds each row's index into Clusters. Model gives those rows the same.
	Labels   []int
	Clusters []ClusterSummary
}

// Cluster groups the rows of t by all its columns, as package clustering does.
func Cluster(ctx context.Context, t *dataset.Table, opts *ClusterOptions) (*Clustering, error) {
	o, err := check.Options(opts)
	if err != nil {
		return nil, err
	}
	columns := &dataset.EncoderOptions{Ignore: o.Ignore, Categorical: o.Categorical, Numeric: o.Numeric, MaxMemory: o.MaxMemory}
	if o.Unlike != "" {
		columns.Ignore = append(slices.Clip(o.Ignore), o.Unlike)
	}
	columns.OwnMissing = true
	s, err := drawUnlabelled(t, columns, clustering.SampleRows, o.Seed)
	if err != nil {
		return nil, err
	}
	settings := &clustering.Options{Clusters: o.Clusters, Seed: o.Seed, MaxMemory: o.MaxMemory, Backend: o.Backend}
	if err := s.describeColumns(settings); err != nil {
		return nil, err
	}
	if o.Unlike != "" {
		if settings.Unlike, err = classesOf(s.table, o.Unlike); err != nil {
			return nil, err
		}
	}
	fitted, err := clustering.Fit(ctx, s.x, settings)
	if err != nil {
		return nil, err
	}
	m := s.model("spectral", estimator.ClusterTask, estimator.OfClustering(fitted), o.Backend)
	m.classes = cell.Numbered("", fitted.Summary().Clusters)
	m.noteClusters(fitted.Summary(), o.Clusters)
	p, err := m.Predict(ctx, t, &PredictOptions{MaxMemory: o.MaxMemory})
	if err != nil {
		return nil, err
	}
	return &Clustering{m, p.Labels, m.describeClusters(s.table, dense.Pick(p.Labels, s.rows), p.Labels)}, nil
}

func (m *Model) noteClusters(s clustering.Summary, asked int) {
	switch {
	case asked == 0 && s.Clusters == 1:
		m.notes.Addf("the table has no clusters: no gap or valley parts its rows; to divide them anyway, set %s",
			check.Option("ClusterOptions.Clusters"))
		return
	case s.Clusters < asked:
		m.notes.Addf("there are %d clusters, not %d, since too few rows differ in the columns that count", s.Clusters, asked)
	}
	unused := slices.DeleteFunc(m.Encoder().Inputs(), func(in dataset.Input) bool {
		return slices.ContainsFunc(s.Used, func(j int) bool { return j >= in.Offset && j < in.Offset+in.Width })
	})
	var names []string
	for _, in := range unused {
		names = append(names, in.Name)
	}
	if names != nil {
		m.notes.Addf("these columns show no groups and depend on no other column, so they do not count: %s", cell.List(names))
	}
}

// classesOf reads a column as classes, of which its blanks are one. Numbers are cut at their quantiles.
func classesOf(t *dataset.Table, name string) ([]int, error) {
	column, err := t.Column(name)
	if err != nil {
		return nil, err
	}
	known, err := t.Labelled(name)
	if err != nil {
		return nil, err
	}
	target, err := known.Target(name, dataset.Auto)
	if err != nil {
		return nil, err
	}
	labels := target.Labels
	if labels == nil {
		labels = folds.QuantileClasses(target.Values)
	}
	classes := slices.Repeat([]int{-1}, t.Len())
	for row := range classes {
		if len(labels) > 0 && column.Text(row) != "" {
			classes[row], labels = labels[0], labels[1:]
		}
	}
	return classes, nil
}

// unlabelledSample is the rows that a method without a label learns from.
type unlabelledSample struct {
	encoder *dataset.Encoder
	whole   int   // rows in the table
	rows    []int // in order
	table   *dataset.Table
	x       *mat.Dense
}

// drawUnlabelled learns the encoding from all of t, and encodes at most count rows: fewer if they are very wide.
func drawUnlabelled(t *dataset.Table, o *dataset.EncoderOptions, count int, from uint64) (s unlabelledSample, err error) {
	const cells, fewest = 1 << 23, 2048
	if t == nil || t.Len() == 0 {
		return s, folds.ErrNoRows
	}
	if s.encoder, err = dataset.NewEncoder(t, o); err != nil {
		return s, err
	}
	s.whole, s.rows = t.Len(), seed.Sample(seed.Stream(from), t.Len(), min(count, max(fewest, cells/s.encoder.Width())))
	slices.Sort(s.rows)
	s.table = t.Rows(s.rows)
	s.x, err = s.encoder.Encode(s.table, nil)
	return s, err
}

func (s *unlabelledSample) model(method Method, task string, e estimator.Estimator, be backend.Backend) *Model {
	input := estimator.Input{Kind: estimator.Rows, Encoder: s.encoder}
	return &Model{method: method, task: task, rows: s.whole, input: input, estimator: e, backend: be}
}

// describeColumns tells a clustering which columns are categories, and what the encoder makes of a blank.
func (s *unlabelledSample) describeColumns(o *clustering.Options) error {
	if s.encoder.IsSparse() {
		return check.Inputf("clustering needs a column for each feature, and this table is sparse")
	}
	inputs, empty := s.encoder.Inputs(), map[string]string{}
	for _, in := range inputs {
		empty[in.Name] = ""
	}
	o.Blank = make([]float64, s.encoder.Width())
	if err := s.encoder.EncodeRecord(o.Blank, empty, nil); err != nil {
		return err
	}
	for _, in := range inputs {
		if in.Kind == dataset.Category {
			o.Categories = append(o.Categories, [2]int{in.Offset, in.Offset + in.Width})
			continue
		}
		column, err := s.table.Column(in.Name)
		if err != nil {
			return err
		}
		for row := range s.table.Len() {
			if s.x.At(row, in.Offset) == o.Blank[in.Offset] && !math.IsNaN(column.Number(row)) {
				o.Blank[in.Offset] = math.NaN() // the mean is itself one of the column's values
			}
		}
	}
	return nil
}
