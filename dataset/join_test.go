package dataset_test

import (
	"slices"
	"testing"

	"github.com/kernelnet/kernelnet/dataset"
)

func TestJoinMatchesNamesAndKeepsPlaces(t *testing.T) {
	first, _ := dataset.FromRecords([]string{"mass", "tree"}, [][]string{{"1", "oak"}, {"2", "elm"}})
	second, _ := dataset.New(dataset.Column{Name: "Tree", Texts: []string{"ash", "yew"}}, dataset.Column{Name: "age", Numbers: []float64{7, 8}})
	joined, err := dataset.Join(first.WithSource("a.csv", []int{2, 3}), second.WithSource("b.csv", []int{5, 9}).Rows([]int{1}))
	if err != nil {
		t.Fatal(err)
	}
	var cells []string
	for _, c := range joined.Columns() {
		cells = append(cells, c.Name, c.Text(0), c.Text(1), c.Text(2))
	}
	if want := []string{"mass", "1", "2", "", "age", "", "", "8", "tree", "oak", "elm", "yew"}; !slices.Equal(cells, want) {
		t.Errorf("got %q, want %q", cells, want)
	}
	if view := joined.Rows([]int{2, 1}); view.Place(0) != "b.csv, line 9" || view.Place(1) != "a.csv, line 3" {
		t.Errorf("the rows are from %s and %s", view.Place(0), view.Place(1))
	}
	if _, err := dataset.Join(); err == nil {
		t.Error("no tables were joined")
	}
}
