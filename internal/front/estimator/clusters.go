package estimator

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/clustering"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// ClusterTask names the task of a clustering.
const ClusterTask = "cluster"

func init() {
	unlabelled[ClusterTask] = func(data []byte) (Estimator, error) {
		m := new(clustering.Model)
		return OfClustering(m), m.UnmarshalBinary(data)
	}
}

// OfClustering returns the estimator whose classes are the clusters of m.
func OfClustering(m *clustering.Model) Estimator { return clusters{m} }

type clusters struct{ *clustering.Model }

func (c clusters) Unwrap() any                              { return c.Model }
func (c clusters) WithBackend(be backend.Backend) Estimator { return clusters{c.Model.WithBackend(be)} }
func (c clusters) Shape() (int, []int)                      { return c.Columns(), dense.Span(0, c.Summary().Clusters) }

func (c clusters) Describe() Description {
	s := c.Summary()
	return Description{Values: map[string]float64{"landmarks": float64(s.Landmarks), "neighbours": float64(s.Neighbours)}}
}

func (c clusters) Predict(ctx context.Context, samples any) (*Output, error) {
	labels, err := c.Classify(ctx, samples.(mat.Matrix))
	return &Output{Labels: labels}, err
}

func (c clusters) PredictRow(row []float64) (float64, []float64, error) {
	labels, err := c.Classify(context.Background(), mat.NewDense(1, len(row), row))
	if err != nil {
		return 0, nil, err
	}
	return float64(labels[0]), nil, nil
}
