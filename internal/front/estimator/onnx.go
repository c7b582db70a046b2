package estimator

import (
	"context"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/onnx"
)

// exported is an estimator that can describe itself to ONNX. One that wraps another
// does not inherit the method, and so cannot be exported without its own part.
type exported interface {
	graph(ctx context.Context, x onnx.Value) onnx.Value
}

var errNoGraph = check.Inputf("the model's method cannot be exported to ONNX")

// ONNX returns what e makes of the encoded rows x: a number, each of its quantiles, or a score for
// each class. Those are its probabilities if it has any, and the highest is that of its prediction.
func ONNX(ctx context.Context, e Estimator, x onnx.Value) onnx.Value {
	if own, ok := e.(exported); ok {
		return own.graph(ctx, x)
	}
	return onnx.Refuse(1, errNoGraph)
}

func (a adapter[X, M]) graph(ctx context.Context, x onnx.Value) onnx.Value {
	if m, ok := a.Unwrap().(interface {
		ONNX(context.Context, onnx.Value) onnx.Value
	}); ok {
		return m.ONNX(ctx, x)
	}
	return onnx.Refuse(1, errNoGraph)
}

func (e exposed) graph(ctx context.Context, x onnx.Value) onnx.Value {
	others := slices.Repeat([]float64{1}, x.Cols)
	others[e.column] = 0
	return ONNX(ctx, e.Estimator, x.Mul(others)).Mul(x.Col(e.column))
}

func (all oneVsRest) graph(ctx context.Context, x onnx.Value) onnx.Value {
	var each []onnx.Value
	for _, e := range all.models {
		each = append(each, ONNX(ctx, e, x))
	}
	switch scores := onnx.Join(each...); {
	case len(each) == 1 && all.probabilities:
		return onnx.Join(scores.Mul(-1).Add(1), scores)
	case len(each) == 1:
		return onnx.Join(x.Fill(0), scores)
	case all.probabilities:
		scores = scores.Max(1e-300) // every model may underflow
		return scores.Div(scores.RowSums())
	default:
		return scores
	}
}
