package mmd

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

// watch returns the alarms that the rows of a stream raise.
func watch(m *Monitor, stream *mat.Dense) (alarms []Alarm) {
	for i := range stream.RawMatrix().Rows {
		if alarm := must(m.Observe(stream.RawRowView(i))); alarm != nil {
			alarms = append(alarms, *alarm)
		}
	}
	return alarms
}

func TestFalseAlarms(t *testing.T) {
	const every, rows = 2000, 4000
	gappy := testkit.Each(func(r *rand.Rand) float64 { return math.Sqrt(r.NormFloat64() + 2) })
	for _, c := range []struct {
		name      string
		law       testkit.Law
		reference int
		o         MonitorOptions
	}{
		{"heavy tails", testkit.Cauchy, 1000, MonitorOptions{}},
		{"a small reference", testkit.Gaussian, 100, MonitorOptions{}},
		{"ties", testkit.Tied, 1000, MonitorOptions{}},
		{"rare", testkit.Rare, 1000, MonitorOptions{}},
		{"rare categories", testkit.Zipf, 1000, MonitorOptions{Categorical: []int{0, 1, 2, 3, 4}}},
		{"missing cells", gappy, 1000, MonitorOptions{}},
		{"AR(0.8)", testkit.Series(0.8, nil), 1000, MonitorOptions{}},
		{"AR(0.98)", testkit.Series(0.98, nil), 1000, MonitorOptions{}},
		{"300 even categories", testkit.Each(func(r *rand.Rand) float64 { return float64(r.IntN(300)) }), 1000,
			MonitorOptions{Categorical: []int{0, 1, 2, 3, 4}}},
	} {
		trials, alarms := testkit.Trials(40)/10, 0
		for trial := range trials {
			r := seed.Stream(2, trial)
			c.o.FalseAlarmEvery, c.o.Seed = every, r.Uint64()
			alarms += len(watch(must(NewMonitor(t.Context(), c.law.Draw(r, c.reference, 5), &c.o)), c.law.Draw(r, rows, 5)))
		}
		allowed := float64(trials * rows / every)
		t.Logf("%s: %d alarms in %d streams, where %v are allowed", c.name, alarms, trials, allowed)
		if float64(alarms) > allowed+2*math.Sqrt(allowed) {
			t.Errorf("%s: too many", c.name)
		}
	}
}

func TestDelay(t *testing.T) {
	for _, c := range []struct {
		name   string
		change func(r *rand.Rand, row []float64)
		named  bool
		most   float64
	}{
		{"a shift of 3 sd", func(_ *rand.Rand, row []float64) { row[3] += 3 }, true, 24},
		{"a shift of 1 sd", func(_ *rand.Rand, row []float64) { row[3]++ }, true, 100},
		{"a shift of 0.3 sd", func(_ *rand.Rand, row []float64) { row[3] += 0.3 }, true, 1000},
		{"twice the sd", func(_ *rand.Rand, row []float64) { row[3] *= 2 }, true, 150},
		{"10% missing", func(r *rand.Rand, row []float64) { row[3] *= math.Sqrt(math.Copysign(1, r.Float64()-0.1)) }, true, 100},
		{"a correlation of 0.95", func(_ *rand.Rand, row []float64) { row[3] = 0.95*row[2] + 0.3122*row[3] }, false, 2000},
	} {
		const before, after = 300, 3000
		delays, named := make([]float64, testkit.Trials(50)/10), 0
		for trial := range delays {
			r := seed.Stream(3, trial)
			m := must(NewMonitor(t.Context(), testkit.Gaussian.Draw(r, 2000, 5), nil))
			watch(m, testkit.Gaussian.Draw(r, before, 5))
			var alarm *Alarm
			for alarm == nil && m.Rows() < before+after {
				row := testkit.Gaussian(r, 5)
				c.change(r, row)
				alarm = must(m.Observe(row))
			}
			if delays[trial] = float64(m.Rows() - before); alarm != nil && slices.Equal(alarm.Columns, []int{3}) {
				named++
			}
		}
		slices.Sort(delays)
		median := delays[len(delays)/2]
		t.Logf("%s: a median of %v rows, at most %v; named in %d of %d", c.name, median, slices.Max(delays), named, len(delays))
		if median > c.most || c.named && named < len(delays)*8/10 {
			t.Errorf("%s: want a median of at most %v, and the column's name", c.name, c.most)
		}
	}
}

func TestASavedMonitorGoesOn(t *testing.T) {
	stream := testkit.Normal(2, 3000, 3)
	stream.Apply(func(i, j int, v float64) float64 { return v + float64(min(1, i/(200+900*j))*(j%2+1)) }, stream)
	m := must(NewMonitor(t.Context(), testkit.Normal(1, 500, 3), nil))
	watch(m, stream.Slice(0, 203, 0, 3).(*mat.Dense))
	data, rest := must(m.MarshalBinary()), stream.Slice(203, 3000, 0, 3).(*mat.Dense)
	var loaded Monitor
	if err := loaded.UnmarshalBinary(data); err != nil {
		t.Fatal(err)
	}
	// Each column changes once and for good, and so raises one alarm.
	if got, want := watch(&loaded, rest), watch(m, rest); !reflect.DeepEqual(got, want) || len(want) != 3 {
		t.Errorf("got %v, want %v, which are three", got, want)
	}
	if grown := len(must(m.MarshalBinary())) - len(data); grown > 32 {
		t.Errorf("the state grew by %d bytes", grown)
	}
	if err := loaded.UnmarshalBinary(data[:len(data)/2]); !errors.Is(err, fault.ErrModelFile) {
		t.Errorf("half a state gave %v", err)
	}
}

func TestMonitorRefusesBadInput(t *testing.T) {
	x := testkit.Normal(1, 50, 2)
	infinite := mat.DenseCopyOf(x)
	infinite.Set(3, 1, math.Inf(1))
	_, few := NewMonitor(t.Context(), x.Slice(0, 5, 0, 2), nil)
	_, absent := NewMonitor(t.Context(), nil, nil)
	_, unusable := NewMonitor(t.Context(), infinite, nil)
	_, empty := new(Monitor).Observe([]float64{1})
	_, narrow := must(NewMonitor(t.Context(), mat.NewDense(50, 2, nil), nil)).Observe([]float64{1})
	for i, err := range []error{few, absent, unusable, empty, narrow} {
		if !errors.Is(err, fault.ErrInput) {
			t.Errorf("case %d: got %v", i, err)
		}
	}
}
