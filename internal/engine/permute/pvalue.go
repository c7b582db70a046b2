package permute

// PValue returns the share of arrangements whose statistic is at least that of
// arrangement 0. For B random arrangements this is (1+hits)/(1+B), never 0.
// Statistics within the tolerance are ties, as equal sums taken in another order
// differ in their last bits.
func PValue(statistics []float64, tolerance float64) float64 {
	hits := 0
	for _, s := range statistics {
		if s >= statistics[0]-tolerance {
			hits++
		}
	}
	return float64(hits) / float64(len(statistics))
}
