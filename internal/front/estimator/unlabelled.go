package estimator

import (
	"context"

	"gonum.org/v1/gonum/mat"
)

// unlabelled holds what loads the estimator of each task that has no label. The file of a task adds its own.
var unlabelled = map[string]func(data []byte) (Estimator, error){}

// FindUnlabelled returns the method of a task that has no label, if there is one. It can only load.
func FindUnlabelled(task string, kind Kind) (Method, bool) {
	load, ok := unlabelled[task]
	return Method{Load: load}, ok && kind == Rows
}

// A Projection is an estimator that gives each row several coordinates. It predicts the first.
type Projection interface {
	// Components names the coordinates.
	Components() []string
	Transform(ctx context.Context, x mat.Matrix) (*mat.Dense, error)
}
