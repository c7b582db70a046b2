package sparse

import "sort"

// Sort puts the entries of r in the order of their columns, and returns a column
// that has two of them, or −1.
func (r Row) Sort() (repeated int) {
	if r.rises() {
		return -1
	}
	sort.Sort(byColumn(r))
	for k := 1; k < len(r.Index); k++ {
		if r.Index[k] == r.Index[k-1] {
			return int(r.Index[k])
		}
	}
	return -1
}

type byColumn Row

func (r byColumn) Len() int           { return len(r.Index) }
func (r byColumn) Less(a, b int) bool { return r.Index[a] < r.Index[b] }
func (r byColumn) Swap(a, b int) {
	r.Index[a], r.Index[b] = r.Index[b], r.Index[a]
	r.Value[a], r.Value[b] = r.Value[b], r.Value[a]
}

// DropFirst removes so many columns from the left, which must be empty.
func (m *Matrix) DropFirst(columns int) {
	for k := range m.index {
		m.index[k] -= int32(columns)
	}
	m.columns -= columns
}
