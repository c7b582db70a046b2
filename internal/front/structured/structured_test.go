package structured

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
)

func example(t *testing.T) *dataset.Table {
	table, err := dataset.New(
		dataset.Column{Name: "code", Texts: []string{"007", "12"}},
		dataset.Column{Name: "price", Texts: []string{"1,5", ""}, Numbers: []float64{1.5, 2}},
		dataset.Column{Name: "shape", Texts: []string{"1 1|0-1", "round"}},
		dataset.Column{Name: "label", Texts: []string{"yes", "no"}},
	)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func TestSpelledNumbersAreNotWords(t *testing.T) {
	used, withWords, err := Columns(example(t), []string{"label"})
	if err != nil || !slices.Equal(used, []string{"code", "price", "shape"}) || !slices.Equal(withWords, []string{"shape"}) {
		t.Errorf("got %v, %v, %v", used, withWords, err)
	}
}

func TestBadGraphIsPlaced(t *testing.T) {
	_, err := Graphs(example(t), "shape")
	if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), `row 2, column "shape"`) {
		t.Errorf("got %v", err)
	}
}
