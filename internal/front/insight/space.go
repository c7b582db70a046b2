package insight

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

const (
	// A category of more than mostAxes levels gives each a random corner of a cube of cubeAxes dimensions.
	mostAxes, cubeAxes = 33, 16
	// unseen is how far from the common levels one lies that no training row has.
	unseen = 4
	// common is the number of rows from which a level is not rare at all.
	common = 15
)

// A space turns encoded rows into points, between which distances mean something whatever the columns hold.
type space struct {
	inputs []dataset.Input
	// These are by encoded column. A scale of 0 marks one that does not count, or is of a category.
	centres, scales []float64
	counts          []byte // of the training rows with each level of each category in turn, up to 255
}

// levelsOf counts the levels of a category, with that of missing cells.
func levelsOf(in dataset.Input) int { return len(in.Categories) + 1 }

func axesOf(in dataset.Input) int {
	if levelsOf(in) > mostAxes {
		return cubeAxes
	}
	return min(levelsOf(in), in.Width)
}

// levelIn numbers the level of a row, and is −1 for one that training did not have.
func levelIn(row []float64, in dataset.Input) int {
	if in.Kind == dataset.Code {
		return int(row[in.Offset])
	}
	return slices.Index(row[in.Offset:][:in.Width], 1)
}

// shape returns the length of a point, and of the counts.
func (s *space) shape() (width, levels int) {
	for _, in := range s.inputs {
		if in.Categories == nil {
			width += in.Width
		} else {
			width, levels = width+axesOf(in)+1, levels+levelsOf(in)
		}
	}
	return width, levels
}

// learnSpace counts the levels of all the rows, and scales the numbers by a sample of them.
func learnSpace(inputs []dataset.Input, all, sample blas64.General, muted []string) *space {
	s := &space{inputs: inputs, centres: make([]float64, all.Cols), scales: make([]float64, all.Cols)}
	var values []float64
	for _, in := range inputs {
		if in.Categories != nil {
			counts := make([]byte, levelsOf(in))
			for i := range all.Rows {
				if k := levelIn(dense.Row(all, i), in); k >= 0 && counts[k] < math.MaxUint8 {
					counts[k]++
				}
			}
			s.counts = append(s.counts, counts...)
		} else if !slices.Contains(muted, in.Name) {
			for j := in.Offset; j < in.Offset+in.Width; j++ {
				values = column(values, sample, j)
				s.centres[j], s.scales[j] = tameSpread(values)
			}
		}
	}
	return s
}

// tameSpread returns the mean and the standard deviation of values, which it overwrites. The
// wildest are first drawn in, or one slip of the pen would hide all else in its column.
func tameSpread(values []float64) (centre, scale float64) {
	const tail, margin = 0.025, 5
	least, most := slices.Min(values), slices.Max(values)
	if least == most {
		return least, 1
	}
	sorted := slices.Sorted(slices.Values(values[:min(len(values), 400)])) // they are in random order
	cut := min(1+int(tail*float64(len(sorted))), (len(sorted)-1)/2)
	if low, high := sorted[cut], sorted[len(sorted)-1-cut]; low < high {
		for i, v := range values {
			values[i] = max(low-margin*(high-low), min(v, high+margin*(high-low)))
		}
	}
	centre, scale = stat.PopMeanStdDev(values, nil)
	return centre, max(scale, 1e-150)
}

// points returns those of the rows. Own is 1 if they are training rows: they must not count
// themselves, so that their levels are rare or unseen as often as those of new rows.
func (s *space) points(rows blas64.General, own int) blas64.General {
	width, _ := s.shape()
	points := dense.New(rows.Rows, width)
	for i := range rows.Rows {
		s.place(dense.Row(points, i), dense.Row(rows, i), own)
	}
	return points
}

// place fills in a point of zeros. Two levels lie √2 apart, as two standardised numbers
// do on average. Numbers are squeezed beyond two deviations, lest a long tail drown the other columns.
func (s *space) place(point, row []float64, own int) {
	counts := s.counts
	for _, in := range s.inputs {
		if in.Categories == nil {
			for j := range in.Width {
				if at := in.Offset + j; s.scales[at] > 0 {
					point[j] = squeezed((row[at] - s.centres[at]) / s.scales[at])
				}
			}
			point = point[in.Width:]
			continue
		}
		k, others, axes := levelIn(row, in), 0, axesOf(in)
		if k >= 0 && k < levelsOf(in) {
			others = max(0, int(counts[k])-own)
		}
		switch {
		case others == 0:
		case levelsOf(in) > mostAxes:
			for j, corner := 0, seed.Derive(0, k); j < axes; j++ {
				point[j] = (float64(corner>>j&1) - 0.5) / 2
			}
		case k < axes:
			point[k] = 1
		}
		point[axes] = unseen * max(0, 1/float64(1+others)-1.0/(1+common))
		point, counts = point[axes+1:], counts[levelsOf(in):]
	}
}

// squeezed is 2·asinh(z/2), by a quicker way than math.Asinh, which keeps digits near 0 that no distance needs.
func squeezed(z float64) float64 {
	half := math.Abs(limited(z)) / 2
	return math.Copysign(2*math.Log(half+math.Sqrt(1+half*half)), z)
}

// clocks names the time, and the dates that move with it. New rows come later than the
// training rows, and are no stranger for that.
func clocks(inputs []dataset.Input, x blas64.General, time string) (names []string) {
	at := slices.IndexFunc(inputs, func(in dataset.Input) bool { return in.Name == time })
	if at < 0 {
		return nil
	}
	const together = 0.9
	times := column(nil, x, inputs[at].Offset)
	for k, in := range inputs {
		if k == at || in.Kind == dataset.Date && stat.Correlation(times, column(nil, x, in.Offset), nil) > together {
			names = append(names, in.Name)
		}
	}
	return names
}
