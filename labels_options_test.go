package kernelnet_test

import (
	"context"
	"iter"
	"math"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/gp"
)

// mixedLabels has a count, a flag, two classes and three. The class "rare" is in the last rows alone.
func mixedLabels(n int) *dataset.Table {
	x, noise := normals(1, n), normals(2, n)
	years, claims, lapsed, status, grade := make([]float64, n), make([]float64, n), make([]float64, n), make([]string, n), make([]string, n)
	for i := range n {
		years[i], claims[i], lapsed[i] = 1+float64(i%7)/4, min(4, math.Floor(math.Exp(x[i]/2+noise[i]/2))), float64(i%2)
		status[i], grade[i] = []string{"good", "bad"}[int(max(0, min(x[i]+noise[i], 1)))], []string{"a", "b", ""}[i%3]
		if i >= n-20 {
			grade[i] = "rare"
		}
	}
	return table(dataset.Column{Name: "x", Numbers: x}, dataset.Column{Name: "years", Numbers: years}, dataset.Column{Name: "claims", Numbers: claims},
		dataset.Column{Name: "lapsed", Numbers: lapsed}, dataset.Column{Name: "status", Texts: status}, dataset.Column{Name: "grade", Texts: grade})
}

func TestAnOptionGoesToTheLabelsThatItSuits(t *testing.T) {
	type options = kernelnet.Options
	rows, labels, up := mixedLabels(300), []string{"claims", "lapsed", "status", "grade"}, []string{"x"}
	o := options{
		Effort: 1, Exposure: "years", Balanced: true, Increasing: up, Positive: "good", ClassWeights: map[string]float64{"bad": 2, "rare": 3},
		Backend: auto.Default().WithThreads(1),
	}
	onDisk := o
	onDisk.Checkpoint = t.TempDir()
	inMemory := must(kernelnet.FitLabels(t.Context(), rows, labels, &o))
	streamed := must(kernelnet.FitLabelsStream(t.Context(), once(t, inBatches(rows, 0, rows.Len(), 70)), labels, &onDisk))
	for k, want := range []options{
		{Exposure: "years", Loss: gp.Poisson, Task: dataset.Regress, Increasing: up},
		{Balanced: true, Increasing: up, Positive: "1"},
		{Balanced: true, Increasing: up, Positive: "good", ClassWeights: map[string]float64{"bad": 2}},
		{Balanced: true, ClassWeights: map[string]float64{"rare": 3}},
	} {
		for _, m := range []*kernelnet.Model{inMemory, streamed} {
			part := m.Parts()[k]
			all := part.Options()
			got := options{
				Exposure: all.Exposure, Loss: all.Loss, Task: want.Task, Balanced: all.Balanced,
				Increasing: all.Increasing, Positive: all.Positive, ClassWeights: all.ClassWeights,
			}
			if s := part.Summary(); !reflect.DeepEqual(got, want) || (s.Classes == nil) != (want.Task == dataset.Regress) {
				t.Errorf("%s has the classes %v, and the options %+v", labels[k], s.Classes, got)
			}
		}
	}
	for k, want := range map[int]string{1: "Exposure does not apply", 3: "Increasing does not apply"} {
		if notes := strings.Join(streamed.Parts()[k].Summary().Notes, "\n"); !strings.Contains(notes, want) || strings.Count(notes, "not apply") > 1 {
			t.Errorf("the notes of %s are\n%s", labels[k], notes)
		}
	}
	if left := must(os.ReadDir(onDisk.Checkpoint)); len(left) > 0 {
		t.Errorf("the checkpoint keeps %v", left)
	}
}

// once fails the test if the batches are read again.
func once(t *testing.T, batches iter.Seq2[*dataset.Table, error]) iter.Seq2[*dataset.Table, error] {
	var read bool
	return func(yield func(*dataset.Table, error) bool) {
		if read {
			t.Error("the rows are read again")
		}
		read = true
		batches(yield)
	}
}

func TestWhichLabelsALossTakes(t *testing.T) {
	rows := mixedLabels(300)
	for _, c := range []struct {
		o      kernelnet.Options
		labels []string
		want   []gp.Loss
	}{
		{kernelnet.Options{Power: 1.5}, []string{"claims", "lapsed"}, []gp.Loss{gp.Tweedie, ""}},
		{kernelnet.Options{Power: 1.5, Numeric: []string{"Lapsed"}}, []string{"claims", "lapsed"}, []gp.Loss{gp.Tweedie, gp.Tweedie}},
		{kernelnet.Options{Quantile: 0.9, Categorical: []string{"claims"}}, []string{"claims", "x"}, []gp.Loss{"", gp.Quantile}},
		{kernelnet.Options{Loss: gp.Poisson}, []string{"status", "lapsed"}, []gp.Loss{"", gp.Poisson}},
		{kernelnet.Options{Loss: gp.Logistic, Method: kernelnet.GP}, []string{"x", "lapsed"}, []gp.Loss{"", gp.Logistic}},
	} {
		for k, own := range must(c.o.ForLabels(rows, c.labels)) {
			if own.Loss != c.want[k] {
				t.Errorf("of %v, %s has the loss %q, want %q", c.labels, own.Label, own.Loss, c.want[k])
			}
		}
	}
	for _, o := range []kernelnet.Options{
		{Loss: gp.Huber}, {Task: dataset.Regress}, {Positive: "rare"}, {ClassWeights: map[string]float64{"bad": 2, "worse": 3}},
	} {
		_, err := kernelnet.FitLabels(t.Context(), rows, []string{"status", "grade"}, &o)
		wantError(t, err, fault.ErrOption, "suits none of the labels")
	}
}

// The second process alone has the class that is weighted, and the counts above 1.
func TestProcessesAgreeOnTheLabels(t *testing.T) {
	const n = 600
	rows := changed(mixedLabels(n), "claims", func(row int, v float64) float64 { return min(v, float64(1+3*(2*row/n))) })
	o := kernelnet.Options{Effort: 1, Exposure: "years", ClassWeights: map[string]float64{"rare": 3}}
	labels, pipes := []string{"claims", "lapsed", "grade"}, []chan any{make(chan any, 2), make(chan any, 2)}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var wg sync.WaitGroup
	for k := range pipes {
		wg.Go(func() {
			m, err := kernelnet.FitShared(ctx, rank{k, pipes[k], pipes[1-k]}, inBatches(rows, k*n/2, (k+1)*n/2, 70), labels, &o)
			if err != nil {
				t.Errorf("rank %d: %v", k, err)
				stop()
			} else if p := m.Parts(); p[0].Summary().Loss != "poisson" || p[1].Summary().Loss != "" || p[2].Options().ClassWeights["rare"] != 3 {
				t.Errorf("rank %d has the options %+v, %+v and %+v", k, p[0].Options(), p[1].Options(), p[2].Options())
			}
		})
	}
	wg.Wait()
}
