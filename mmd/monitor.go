package mmd

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/crosscov"
	"github.com/kernelnet/kernelnet/internal/engine/multiscale"
	"github.com/kernelnet/kernelnet/rff"
)

// MonitorOptions are the settings of a [Monitor]. A zero field means automatic.
type MonitorOptions struct {
	// FalseAlarmEvery is the least number of rows, on average, between two alarms on
	// a stream that has not changed. The default is 100,000.
	FalseAlarmEvery int
	// Categorical lists the columns whose numbers are codes without an order.
	Categorical []int
	// PartOf maps a column to an earlier one that it is reported as, if both were made
	// from one column of a table. Such columns come last.
	PartOf map[int]int
	// A monitor takes neighbouring rows of the stream to be as alike as those of the
	// reference are seen to be. Serial and Independent are as in [Options].
	Serial, Independent bool

	// Seed fixes the random features.
	Seed uint64
	// Backend does the linear algebra.
	Backend backend.Backend
	// MaxMemory is the limit in bytes, the reference included.
	MaxMemory int64
}

// A Monitor watches a stream of rows for a change from a reference sample. Its
// memory and its time for a row do not grow with either.
//
// It tests the last 32, 128, 512 and 2,048 rows against the reference, each after every
// quarter of its length. The tests are of each column's ranks or categories, of its
// share of missing cells, and of all columns together. Their levels add up to the rate
// of false alarms. A Monitor is not safe for concurrent use.
type Monitor struct {
	state monitorState
	// A sum over rows holds their features, and then each test's squared length of them.
	reference []float64      // a sum
	quarters  blas64.General // for each window, the sums of its quarters and of the next
	joint     *rff.Map       // nil for a single column

	tests         []watchedTest
	width, inputs int // of the features, and of those that the joint ones are made from
	row           []float64
}

// monitorState is what is saved as text.
type monitorState struct {
	Columns      []watchedColumn `json:"columns"`
	JointWeights []float64       `json:"joint_weights"`
	Every        int             `json:"false_alarm_every"`

	ReferenceRows int `json:"reference_rows"`
	Seen          int `json:"rows"`
	// Fired is the row at which each column, and then all together, last failed a test.
	Fired []int `json:"fired"`
	// Raised is the window, from 0 for the shortest, in which each began to fail.
	Raised []int `json:"raised,omitempty"`
}

// An Alarm tells that the stream has changed.
type Alarm struct {
	// Row counts the rows observed so far, and Window the last of them that differ.
	Row, Window int
	// Columns are those that have changed, the clearest first. There are none if the
	// change shows only in how the columns go together.
	Columns []int
}

const (
	windows, quarters = 4, 4
	firstQuarter      = 8
	// quietRows is the time between two tests of the longest window.
	quietRows = firstQuarter << (2 * (windows - 1))
)

// Rows returns the number of rows observed.
func (m *Monitor) Rows() int { return m.state.Seen }

// FalseAlarmEvery returns the least number of rows, on average, between two false alarms.
func (m *Monitor) FalseAlarmEvery() int { return m.state.Every }

// Columns returns the number of columns that an alarm may name.
func (m *Monitor) Columns() int {
	if parts := slices.IndexFunc(m.state.Columns, func(c watchedColumn) bool { return c.PartOf != nil }); parts >= 0 {
		return parts
	}
	return len(m.state.Columns)
}

// Observe takes the next row, in which NaN is a missing cell. It returns an alarm if
// a column has begun to differ, and otherwise nil. So a lasting change raises one alarm
// for each column, and no more until that column has been quiet for 512 rows.
func (m *Monitor) Observe(row []float64) (*Alarm, error) {
	if m.tests == nil {
		return nil, check.Inputf("the monitor is empty; get one from NewMonitor, or load one")
	}
	if len(row) != len(m.state.Columns) {
		return nil, check.Inputf("the row has %d columns but the reference has %d; pass the same columns in the same order",
			len(row), len(m.state.Columns))
	}
	m.featuresOf(m.row, row)
	simd.Axpy(1, m.row, m.quarter(0, quarters))
	m.state.Seen++
	var alarm *Alarm
	for w, size := 0, firstQuarter; w < windows && m.state.Seen%size == 0; w, size = w+1, size*quarters {
		next := m.quarter(w, quarters)
		if w+1 < windows {
			simd.Axpy(1, next, m.quarter(w+1, quarters))
		}
		copy(m.quarter(w, m.state.Seen/size%quarters), next)
		clear(next)
		level := float64(size) / (windows * float64(m.state.Every))
		alarm = m.judge(w, level, alarm)
	}
	return alarm, nil
}

// Standing reports whether an alarm stands, and in which columns. One does until its
// column has been quiet for 512 rows, or until the window four times as long as the one
// that raised it, in which a lasting change is plain, shows no sign of it.
func (m *Monitor) Standing() (columns []int, stands bool) {
	const level = 0.01
	for c, fired := range m.state.Fired {
		if !m.ringing(fired) {
			continue
		}
		own, _ := m.testWindow(m.state.Raised[c])
		longer, _ := m.testWindow(min(m.state.Raised[c]+1, windows-1))
		if min(own[c], longer[c]) <= level {
			if stands = true; c < len(m.state.Columns) {
				columns = append(columns, c)
			}
		}
	}
	return columns, stands
}

func (m *Monitor) ringing(fired int) bool { return fired > 0 && m.state.Seen-fired <= quietRows }

// testWindow returns the p-value of each column, and then of all together, corrected for
// all the tests of a window. It also returns how many rows that holds.
func (m *Monitor) testWindow(w int) (pValues []float64, rows int) {
	size := firstQuarter << (2 * w)
	pValues, rows = slices.Repeat([]float64{1}, len(m.state.Fired)), min(m.state.Seen/size, quarters)*size
	clear(m.row)
	for q := range quarters {
		simd.Axpy(1, m.quarter(w, q), m.row)
	}
	for t := 0; t < len(m.tests) && rows > 0; t++ {
		test := &m.tests[t]
		pValues[test.column] = min(pValues[test.column], m.pValue(t, m.row, float64(rows))/test.share)
	}
	return pValues, rows
}

func (m *Monitor) quarter(window, q int) []float64 {
	return dense.Row(m.quarters, window*(quarters+1)+q)
}

// judge tests a window, and adds to the alarm what is new.
func (m *Monitor) judge(w int, level float64, alarm *Alarm) *Alarm {
	const namingLevel = 0.01 // for the columns behind an alarm of all together
	d := len(m.state.Columns)
	pValues, rows := m.testWindow(w)
	if slices.Min(pValues) > level {
		return alarm
	}
	raise := pValues[d] <= level && !slices.ContainsFunc(m.state.Fired, m.ringing)
	for c, p := range pValues {
		if p > level {
			continue
		}
		if !m.ringing(m.state.Fired[c]) {
			raise, m.state.Raised[c] = raise || c < d, w
		}
		m.state.Fired[c], m.state.Raised[c] = m.state.Seen, min(m.state.Raised[c], w)
	}
	if !raise {
		return alarm
	}
	if slices.Min(pValues[:d]) > level {
		level = namingLevel
	}
	alarm = cmp.Or(alarm, &Alarm{Row: m.state.Seen, Window: rows})
	order := make([]int, d)
	floats.ArgsortStable(pValues[:d], order)
	for rank, c := range order {
		if pValues[rank] <= level && !slices.Contains(alarm.Columns, c) {
			alarm.Columns = append(alarm.Columns, c)
		}
	}
	return alarm
}

// pValue is that of MMD² between a window and the reference under one test's kernel,
// from the χ² mixture of its eigenvalues. It is 1 unless it is small.
func (m *Monitor) pValue(t int, sum []float64, rows float64) float64 {
	test, total := &m.tests[t], float64(m.state.ReferenceRows)
	var gap, ownMean, referenceMean float64 // squared lengths
	for j := test.lo; j < test.hi; j++ {
		a, b := sum[j]/rows, m.reference[j]/total
		gap, ownMean, referenceMean = gap+(a-b)*(a-b), ownMean+a*a, referenceMean+b*b
	}
	// The spread of each sample about the mean of both.
	share := rows / (rows + total)
	own := sum[m.width+t]/rows - ownMean + (1-share)*(1-share)*gap
	reference := m.reference[m.width+t]/total - referenceMean + share*share*gap
	pooled := share*own + (1-share)*reference
	if pooled < 1e-12 || test.newIn >= 0 && sum[test.lo]/rows < m.reference[test.lo]/total {
		return 1
	}
	statistic := gap / (1/rows + 1/total) / pooled / test.inflation
	if statistic < 1+2*test.sd {
		return 1
	}
	statistic *= multiscale.Deviance(((1-share)*own + share*reference) / pooled)
	return crosscov.Tail(test.weights, []float64{1}, (statistic-1)/test.sd, 1e-4)
}
