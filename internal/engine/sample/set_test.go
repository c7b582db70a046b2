package sample

import (
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

func TestJoinCopiesOnlyWhatLiesApart(t *testing.T) {
	all := Rows{Data: testkit.Normal(1, 9, 3).RawMatrix()}
	for _, c := range []struct{ a, b, c, d int }{{0, 4, 4, 9}, {1, 2, 2, 5}, {0, 4, 5, 9}, {4, 9, 0, 4}} {
		first, second := all.Slice(c.a, c.b).(Rows), all.Slice(c.c, c.d).(Rows)
		var want mat.Dense
		want.Stack(dense.Mat(first.Data), dense.Mat(second.Data))
		got := first.Join(second).(Rows).Data
		if shared := &got.Data[0] == &first.Data.Data[0]; !mat.Equal(dense.Mat(got), &want) || shared != (c.b == c.c) {
			t.Errorf("%v: got %v, shared: %v", c, got, shared)
		}
	}
}
