package dataset

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// totalsIn returns the rows of totals, counted from 1.
func totalsIn(t *Table, s *Totals) (found []int) {
	rows, _, err := s.Others(t)
	for i := 0; must(rows, err) != nil && i < t.Len(); i++ {
		if !slices.Contains(rows, i) {
			found = append(found, i+1)
		}
	}
	return found
}

func TestTotalsAreFoundByArithmetic(t *testing.T) {
	const rows = "a,3,10.5;b,5,20;c,4,12;d,8,7.5;e,2,30;f,2,10"
	for text, want := range map[string][]int{
		rows + ";,24,90":                                              {7},
		rows + ";Mittel,4,15;Summe,24,90":                             {7, 8},
		rows + ";Summe,24,90;Mittel,4,15":                             {7, 8},
		rows + ";all,4,90":                                            {7},
		"all,24,90;" + rows:                                           {1},
		rows + ";all,48,180;" + rows:                                  {7},
		rows + ";N,24,90;g,1,2;h,2,3;i,4,1;S,7,6;Gesamt,31,96":        {7, 11, 12},
		rows + ";Total,6,14":                                          nil,
		"a,1,2;b,2,4;c,3,6;d,4,8;e,5,10;f,6,12":                       nil,
		strings.Repeat("a,1,1;a,2,2;a,3,3;", 6) + "a,1,1;a,2,2;a,3,3": nil,
	} {
		if got := totalsIn(tableOf("shop,staff,sales;"+text), new(Totals)); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
	var batches Totals
	batches.Add(tableOf("shop,staff,sales;" + rows))
	if got := totalsIn(tableOf("shop,staff,sales;"+rows+";all,48,180"), &batches); !slices.Equal(got, []int{7}) {
		t.Errorf("in batches, got %v", got)
	}
}

func TestOrdinaryRowsAreNoTotals(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	draws := []func() float64{
		func() float64 { return float64(rng.IntN(4)) }, rng.NormFloat64,
		func() float64 { return math.Round(math.Exp(2 * rng.NormFloat64())) },
	}
	for trial := range 3000 {
		text := "name,a,b"
		for i := range 12 + trial%40 {
			text += fmt.Sprint(";n", i%7, ",", draws[trial%3](), ",", draws[trial/3%3]())
		}
		if got := totalsIn(tableOf(text), new(Totals)); got != nil {
			t.Errorf("%s: got %v", text, got)
		}
	}
}
