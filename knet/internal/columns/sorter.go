package columns

import "slices"

// sorter orders rows by a pair of small keys, in linear time. It keeps its buffers.
type sorter struct{ spare, byMinor, byBoth, starts []int32 }

// keys returns room for n keys.
func (s *sorter) keys(n int) []int32 {
	s.spare = slices.Grow(s.spare[:0], n)[:n]
	return s.spare
}

// order returns the rows by major key, and by minor key within that.
func (s *sorter) order(major []int32, majors int, minor []int32, minors int) []int32 {
	s.byBoth = s.byBoth[:0]
	for k := range major {
		s.byBoth = append(s.byBoth, int32(k))
	}
	s.byMinor = slices.Grow(s.byMinor[:0], len(major))[:len(major)]
	s.distribute(s.byMinor, s.byBoth, minor, minors)
	s.distribute(s.byBoth, s.byMinor, major, majors)
	return s.byBoth
}

// distribute is a stable counting sort of the rows src into dst.
func (s *sorter) distribute(dst, src, keys []int32, size int) {
	s.starts = slices.Grow(s.starts[:0], size+1)[:size+1]
	starts := s.starts
	clear(starts)
	for _, key := range keys {
		starts[key+1]++
	}
	for key := range size {
		starts[key+1] += starts[key]
	}
	for _, k := range src {
		dst[starts[keys[k]]] = k
		starts[keys[k]]++
	}
}
