package dataset

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/kernelnet/kernelnet/fault"
)

func TestClassesAreSortedAndSpelled(t *testing.T) {
	target := must(tableOf("y;b;10;+1;09;a;1.0;b").Target("", Auto))
	if !slices.Equal(target.Classes, []string{"+1", "09", "10", "a", "b"}) || !slices.Equal(target.Labels, []int{4, 2, 0, 1, 3, 0, 4}) {
		t.Errorf("got %+v", target)
	}
	classes, labels := target.Match([]string{"1", "9", "b"})
	if !slices.Equal(classes, []string{"1", "9", "b", "10", "a"}) || !slices.Equal(labels, []int{2, 3, 0, 1, 4, 0, 2}) {
		t.Errorf("matched as %q, %v", classes, labels)
	}
	if got := must(tableOf("y;9007199254740993;9007199254740992").Target("", Classify)).Classes; len(got) != 2 {
		t.Errorf("long codes became %q", got)
	}
}

func TestTaskGuess(t *testing.T) {
	for text, want := range map[string]Task{"y;0;1": Classify, "y;1;2;3;1;2;3": Classify, "y;1;3;7": Regress, "y;0.5;1;0.5;1": Regress} {
		if got := must(tableOf(text).Target("y", Auto)); got.Task != want || got.Message.Text == "" {
			t.Errorf("%s: got %+v", text, got)
		}
	}
	even, skewed := make([]float64, 3000), make([]float64, 3000)
	for i := range even {
		even[i], skewed[i] = float64(i%30), math.Floor(math.Sqrt(float64(i)/3))
	}
	table := must(New(Column{Name: "even", Numbers: even}, Column{Name: "skewed", Numbers: skewed}))
	if must(table.Target("even", Auto)).Task != Classify || must(table.Target("skewed", Auto)).Task != Regress {
		t.Error("30 even classes and a count were not told apart")
	}
}

func TestTargetRefuses(t *testing.T) {
	_, err := generated("y,v", "order-%d,%d", 5000).Target("y", Auto)
	expectError(t, err, fault.ErrInput, "looks like an ID")
	rare := generated("y,v", "class-%d,%d", 30)
	if _, err = rare.TargetAmong("y", must(rare.Column("y")).Texts); err != nil {
		t.Errorf("one row of each known class: %v", err)
	}
	_, err = tableOf("y;1.5;2.5;oops;4").Target("", Auto)
	expectError(t, err, fault.ErrInput, `row 3, column "y": "oops"`)
	gaps := tableOf("y;a;NA;b")
	_, err = gaps.Target("", Auto)
	expectError(t, err, fault.ErrInput, "row 2")
	if got := must(gaps.Labelled("")); got.Len() != 2 || got.Place(1) != "row 3" {
		t.Errorf("the labelled rows end at %s", got.Place(got.Len()-1))
	}
}

func TestBuiltin(t *testing.T) {
	shapes := map[string][3]int{
		"wine": {178, 14, 3}, "iris": {150, 5, 3}, "wdbc": {569, 31, 2}, "digits": {1797, 65, 10}, "diabetes": {442, 11, 0},
		"spiral": {1200, 3, 3}, "adversarial": {80, 3, 2}, "random": {60, 4, 2}, "rings": {2000, 21, 3}, "shops": {2496, 5, 0},
		"claims": {8000, 6, 0}, "credit": {4000, 6, 2},
	}
	for _, name := range BuiltinNames() {
		table := must(Builtin(name))
		if got := [3]int{table.Len(), len(table.Names()), len(must(table.Target("", Auto)).Classes)}; got != shapes[name] {
			t.Errorf("%s: got rows, columns and classes %v", name, got)
		}
	}
	_, err := Builtin("../wine")
	expectError(t, err, fault.ErrInput, "choose one of")
}

func TestGenerators(t *testing.T) {
	if !reflect.DeepEqual(Spiral(9, 1), Spiral(9, 1)) || reflect.DeepEqual(Spiral(9, 1), Spiral(9, 2)) {
		t.Error("the seed does not fix the rows")
	}
	// x3² + x11² is exponential with mean 2.
	shares := make([]float64, 3)
	for _, class := range must(Rings(20_000, 1).Target("", Auto)).Labels {
		shares[class] += 1.0 / 20_000
	}
	if math.Abs(shares[0]-(1-math.Exp(-0.4))) > 0.015 || math.Abs(shares[2]-math.Exp(-1.1)) > 0.015 {
		t.Errorf("the rings hold %v", shares)
	}
	pairs := Adversarial(50, 1).Columns()
	for i := 0; i < 50; i += 2 {
		step := func(j int) float64 { return pairs[j].Numbers[i+1] - pairs[j].Numbers[i] }
		if math.Hypot(step(0), step(1)) > 0.06 || step(2) == 0 {
			t.Errorf("rows %d and %d are not a close pair of opposite labels", i, i+1)
		}
	}
}
