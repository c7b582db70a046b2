package structured

import (
	"reflect"
	"testing"

	"github.com/kernelnet/kernelnet/kernelmat"
)

func TestParse(t *testing.T) {
	want := kernelmat.Graph{Labels: []int{7, -1, 8}, Edges: [][2]int{{0, 1}, {2, 1}}}
	if got, err := parseGraph(FormatGraph(want)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	for _, text := range []string{"", "acgt", "C O|0-1", "1 1|0-2", "1 1|0", "1 1|0--1"} {
		if g, err := parseGraph(text); err == nil {
			t.Errorf("%q gave %v", text, g)
		}
	}
}
