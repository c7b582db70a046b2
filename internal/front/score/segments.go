package score

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/cell"
)

// A column of over mostValues different numbers is cut into so many bands of about equal size.
const mostValues, bands = 20, 5

// Segments returns the names of the values among some cells, in order and with a blank last,
// and the rows of each.
func Segments(cells []string) (names []string, rows [][]int) {
	members := map[string][]int{}
	for row, text := range cells {
		members[text] = append(members[text], row)
	}
	blanks, numeric := members[""], true
	delete(members, "")
	numbers := make(map[string]float64, len(members))
	for text := range members {
		v, ok := cell.Number(text)
		numbers[text], numeric = v, numeric && ok
	}
	if names = slices.Sorted(maps.Keys(members)); numeric {
		slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(numbers[a], numbers[b]) })
	}
	for _, name := range names {
		rows = append(rows, members[name])
	}
	if numeric && len(names) > mostValues {
		names, rows = inBands(names, rows, len(cells)-len(blanks))
	}
	if blanks != nil {
		names, rows = append(names, "(blank)"), append(rows, blanks)
	}
	return names, rows
}

// inBands joins neighbouring values, which have so many rows in all.
func inBands(values []string, members [][]int, total int) (names []string, rows [][]int) {
	first, before, passed := 0, 0, 0
	for k, own := range members {
		if passed += len(own); passed*bands/total > before*bands/total {
			name := values[first]
			if k > first {
				name += " to " + values[k]
			}
			names, rows = append(names, name), append(rows, slices.Concat(members[first:k+1]...))
			first, before = k+1, passed
		}
	}
	return names, rows
}
