package order

// Below returns how many of the sorted marks are below v. Unlike slices.BinarySearch it has no
// branch on the values, which a processor could not predict.
func Below(marks []float64, v float64) (count int) {
	for n := len(marks); n > 0; n >>= 1 {
		count += mask(marks[count+n>>1] < v) & (n - n>>1)
	}
	return count
}

// EachBelow stores [Below] of each value. It is quicker, since their searches overlap.
func EachBelow(counts []int32, marks, values []float64) {
	counts = counts[:len(values)]
	i := 0
	for ; i+4 <= len(values); i += 4 {
		v := (*[4]float64)(values[i:])
		var a, b, c, d int
		for n := len(marks); n > 0; n >>= 1 {
			middle, step := marks[n>>1:], n-n>>1
			a += mask(middle[a] < v[0]) & step
			b += mask(middle[b] < v[1]) & step
			c += mask(middle[c] < v[2]) & step
			d += mask(middle[d] < v[3]) & step
		}
		*(*[4]int32)(counts[i:]) = [4]int32{int32(a), int32(b), int32(c), int32(d)}
	}
	for ; i < len(values); i++ {
		counts[i] = int32(Below(marks, values[i]))
	}
}

// mask has all bits set, or none.
func mask(set bool) (bits int) {
	if set {
		bits = 1
	}
	return -bits
}
