package kernelnet_test

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

// visits has 12 rows of each of 30 patients, a month apart. Its label is the patient's own, and the
// inputs only tell who that is, so nothing can be known of a new patient.
func visits() records {
	data, rng := records{names: []string{"patient", "a", "b", "y"}}, seed.Stream(1)
	for row := range 360 {
		own := seed.Stream(2, row%30)
		near := func() string { return fmt.Sprintf("%.3f", own.NormFloat64()+0.02*rng.NormFloat64()) }
		data.rows = append(data.rows, []string{strconv.Itoa(row % 30), near(), near(), near()})
	}
	return data
}

func dated(data records) records {
	return data.prepend("seen", func(row int) string {
		return time.Date(2020, time.Month(1+row/30), 1, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	})
}

var memoriser = kernelnet.Options{Method: kernelnet.Ridge, Sigma: 1, Lambda: 0.01}

func TestCVJudgesNewAndKnownGroups(t *testing.T) {
	for split, data := range map[kernelnet.Split]records{kernelnet.Grouped: visits(), kernelnet.Time: dated(visits())} {
		v := validate(t, data, memoriser, kernelnet.CVOptions{Folds: 5})
		if v.Split != split || v.Groups != kernelnet.NewGroups || v.Group != "patient" || v.Known.Groups != kernelnet.KnownGroups {
			t.Errorf("judged on %s and %s of %q", v.Describe(), v.Known.Describe(), v.Group)
		}
		if v.Pooled.R2 > 0.2 || v.Known.Pooled.R2 < 0.9 {
			t.Errorf("%s: R² is %.2f on new patients and %.2f on known ones", split, v.Pooled.R2, v.Known.Pooled.R2)
		}
		if split == kernelnet.Time && slices.Max(v.FoldOf[:60]) >= 0 {
			t.Errorf("the first months were tested: %v", v.FoldOf[:60])
		}
		if v = validate(t, data, memoriser, kernelnet.CVOptions{Folds: 5, Split: kernelnet.Stratified}); v.Known != nil || v.Pooled.R2 < 0.9 {
			t.Errorf("shuffled rows give an R² of %.2f on %s", v.Pooled.R2, v.Describe())
		}
	}
}

func TestChosenSplitLowersTheFolds(t *testing.T) {
	v := validate(t, dated(visits()), kernelnet.Options{Method: kernelnet.Ridge, Sigma: 1, Lambda: 1, Group: kernelnet.None},
		kernelnet.CVOptions{Folds: 20})
	if wantNote(t, v.Notes, "using 11 folds"); len(v.Folds) != 11 || v.Known != nil {
		t.Errorf("%d folds of %s", len(v.Folds), v.Describe())
	}
}

func TestModelKeepsItsKeys(t *testing.T) {
	table := dated(visits()).table(t)
	m, err := kernelnet.Fit(t.Context(), table, &kernelnet.Options{Effort: 1})
	if err != nil {
		t.Fatal(err)
	}
	data, err := m.MarshalBinary()
	loaded := new(kernelnet.Model)
	if err != nil || loaded.UnmarshalBinary(data) != nil {
		t.Fatal("the model does not save and load", err)
	}
	s, held := loaded.Summary(), m.HeldOut()
	if s.Time != "seen" || s.Group != "patient" || !reflect.DeepEqual(s.HeldOut, m.Summary().HeldOut) {
		t.Errorf("loaded %q, %q and %v", s.Time, s.Group, s.HeldOut)
	}
	if s.HeldOut[0].Judging != held.Judging || s.HeldOut[0].Scores["rmse"] != held.Pooled.RMSE {
		t.Errorf("the summary has %v, and the held-out rows an RMSE of %v", s.HeldOut[0], held.Pooled.RMSE)
	}
	if patient := m.Encoder().Inputs()[1]; len(patient.Categories) != 30 {
		t.Errorf("the ID is read as %+v", patient)
	}
	_, err = kernelnet.Fit(t.Context(), table, &kernelnet.Options{Group: "y"})
	wantError(t, err, fault.ErrOption, "is the label")
}
