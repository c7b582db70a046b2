//go:build unix

package trial

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func folder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestTheFirstRowsTrainAndTheRestTest(t *testing.T) {
	numbers, classes := "x,y\n", "x,y\n"
	for i := range 40 {
		numbers += fmt.Sprintf("%g,%d\n", float64(i%4)+float64(i)/1000, i%4)
		classes += fmt.Sprintf("%g,%t\n", float64(i%4)+float64(i)/1000, i%4 == 0)
	}
	tables, err := List(folder(t, map[string]string{
		"sets.tsv":    "name\ttask\ttrain_rows\nnumbers\tregress\t40\nclasses\tclassify\t40\n",
		"numbers.csv": numbers + "0.02,0\n3.02,3\n3.01,3\n",
		"classes.csv": classes + "0.02,true\n3.02,false\n",
	}))
	if err != nil {
		t.Fatal(err)
	}
	// The training rows have a mean of 1.5, and a quarter of them are true.
	for i, constant := range []float64{1.5, -(math.Log(0.25) + math.Log(0.75)) / 2} {
		splits, options, err := tables[i].Load(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		options.Effort = 1
		f, err := Run(t.Context(), splits, options)
		if err != nil || math.Abs(f.Constant-constant) > 1e-12 || !(f.Loss < constant/2) || math.IsNaN(f.Coverage) != (i == 1) {
			t.Errorf("%s: %+v (%v), want a constant's loss of %v", tables[i].Name, f, err, constant)
		}
	}
}

func TestConstantWidth(t *testing.T) {
	if got := constantWidth([]float64{1, -2, 3, -9}, make([]float64, 4), 0.75); got != 6 {
		t.Errorf("got %v, want 6", got)
	}
}

func TestUnusableListsAreRefused(t *testing.T) {
	for list, want := range map[string]string{
		"":                       "header",
		"name\ttask\na\tguess\n": "classify or regress",
		"name\ttask\ttrain_rows\na\tregress\tmost\n": "a count",
	} {
		if _, err := List(folder(t, map[string]string{"sets.tsv": list})); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", list, err, want)
		}
	}
}

func TestOnlyATimeThatIsANumberIsNamed(t *testing.T) {
	tables, err := List(folder(t, map[string]string{
		"sets.tsv":  "name\ttask\ttrain_rows\ttime\nyears\tregress\t1\twhen\ndates\tregress\t1\twhen\n",
		"years.csv": "when,y\n2001,1\n2002,2\n",
		"dates.csv": "when,y\n2001-01-01,1\n2002-01-01,2\n",
	}))
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"when", ""} {
		if _, options, err := tables[i].Load(t.Context()); err != nil || options.Time != want {
			t.Errorf("%s: the time is %q (%v), want %q", tables[i].Name, options.Time, err, want)
		}
	}
}
