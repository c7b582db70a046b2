package dataset

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// maxClasses bounds the classes of a target.
const maxClasses = 10_000

// Task says whether a target holds classes or numbers.
type Task int

const (
	// Auto takes text, or whole numbers with few distinct values, for classes.
	Auto Task = iota
	// Classify takes each distinct value for a class.
	Classify
	// Regress takes the values for numbers.
	Regress
	// Novelty has no target. A model learns what the rows are like, and tells those that are not.
	Novelty
)

// Target is the column to be predicted.
type Target struct {
	Name string
	Task Task // Classify or Regress
	// Message says what was guessed, if the task was Auto, and what may mislead.
	Message fault.Message

	// Classes holds the spelling of each class, sorted: numbers by value, then
	// words. Labels holds each row's index into it.
	Classes []string
	Labels  []int

	// Values holds each row's number when the task is Regress.
	Values []float64
}

// Target reads the named column, or the last if name is empty. No cell may be
// missing: [Table.Labelled] drops such rows.
func (t *Table) Target(name string, task Task) (*Target, error) { return t.target(name, task, nil) }

// TargetAmong reads the named column as classes, for scoring a model that knows
// the given ones. However rare those are here, they are not mistaken for IDs.
func (t *Table) TargetAmong(name string, known []string) (*Target, error) {
	return t.target(name, Classify, known)
}

func (t *Table) target(name string, task Task, known []string) (*Target, error) {
	c, err := t.labelColumn(name)
	if err != nil {
		return nil, err
	}
	if task == Novelty {
		return nil, check.Optionf("the task novelty has no label, and only a fit takes it; leave %s out", check.Option("Task"))
	}
	if task < Auto || task > Regress {
		return nil, check.Optionf("task %d is unknown; use Auto, Classify or Regress", task)
	}
	if t.n == 0 {
		return nil, check.Inputf("%s has no rows; give it at least one", t.title())
	}
	for i := range t.n {
		if c.isMissing(i) {
			return nil, check.Inputf("%s, column %s: the label is missing; fill it in or drop the row",
				t.Locate(i), check.Column(c.Name))
		}
		if v := c.Number(i); math.Abs(v) > check.MaxMagnitude {
			return nil, unusable(t.Locate(i), c.Name, cell.Format(v))
		}
	}
	target, label := &Target{Name: c.Name, Task: task}, check.Column(c.Name)
	var why any
	if task == Auto {
		target.Task, why = guessTask(c, t.n)
	}
	if target.Task == Regress {
		for i := range c.Texts {
			if c.isWord(i) {
				return nil, strayWord(t.Locate(i), c.Name, c.Texts[i],
					check.Notef("correct the cell, name it in %s if it stands for no label, or use %s if the column holds classes", optionMissing, optionClassify))
			}
		}
		target.Values = slices.Clone(c.Numbers)
		if task == Auto {
			target.Message = check.Notef("label %s: a number to predict (%s takes it for classes)",
				label, optionClassify)
		}
	} else {
		if doubtful := target.readClasses(c, t.n, known == nil); doubtful != nil && task == Auto {
			return nil, check.Inputf("the classes %s of the label %s differ only in letter case; "+
				"spell them alike or, if they are different classes, use %s", cell.List(doubtful), label, optionClassify)
		}
		if dash := dashAmong(target.Classes); dash != "" && task == Auto {
			return nil, check.Inputf("the label %s has the class %s, which may stand for no label; name it in %s to leave those rows out, or use %s to keep them",
				label, cell.Quote(dash), optionMissing, optionClassify)
		}
		all, _ := target.Match(known)
		switch k, unknown := len(target.Classes), len(all)-len(known); {
		case unknown > 20 && 2*unknown > t.n:
			return nil, check.Inputf("the label column %s has %d distinct values in %d rows, "+
				"so it looks like an ID or a measurement, not a class; choose the label with %s, or use %s",
				label, k, t.n, optionLabel, optionRegress)
		case k > maxClasses:
			return nil, check.Inputf("the label column %s has %d classes, over the limit of %d; "+
				"merge the rare ones, or choose another with %s", label, k, maxClasses, optionLabel)
		case task == Auto:
			target.Message = check.Notef("label %s: %d classes (%s)", label, k, why)
		}
	}
	if err := t.refusePlaceholder(c, target.Task); err != nil {
		return nil, err
	}
	if caution, ok := target.caution(t, c); ok && task == Auto {
		target.Message = check.Notef("%s; %s", target.Message, caution)
	} else if ok {
		target.Message = caution
	}
	return target, nil
}

// caution tells of a wild number.
func (t *Target) caution(from *Table, c Column) (fault.Message, bool) {
	var s numberSums
	if t.Task == Regress && s.add(from, c) == nil {
		if all, tame := s.split(); tame != all {
			return s.wildNote(c.Name, tame), true
		}
	}
	return fault.Message{}, false
}

// readClasses returns what [levels.mergeSpellings] does, if it is to merge.
func (t *Target) readClasses(c Column, n int, merge bool) (doubtful []string) {
	classes := newLevels(false)
	rows := classes.count(c, n)
	if merge {
		doubtful = classes.mergeSpellings()
	}
	t.Classes, _ = classes.sorted()
	t.Labels = make([]int, n)
	for i, class := range rows {
		t.Labels[i] = cmp.Or(class.into, class).rank
	}
	return doubtful
}

// guessTask gives the reason if it takes the column for classes.
func guessTask(c Column, n int) (task Task, why any) {
	if p := profileOf(c, n); p.hasStrayWords(c) {
		return Regress, nil
	} else if p.words > 0 {
		return Classify, "it holds text"
	}
	counts := map[float64]int{}
	for _, v := range c.Numbers {
		if math.IsNaN(v) {
			continue
		}
		if counts[v]++; v != math.Trunc(v) || len(counts) > maxClasses {
			return Regress, nil
		}
	}
	k, sizes := len(counts), slices.Sorted(maps.Values(counts))
	values := slices.Sorted(maps.Keys(counts))
	few := k <= 2 || k <= 20 && n >= 2*k
	// Many classes are numbered without gaps and alike in size, unlike a count.
	numbered := values[0] >= 0 && values[0] <= 1 && values[k-1]-values[0] == float64(k-1) &&
		sizes[0] >= 5 && sizes[k-1] <= 3*sizes[0]
	if few || numbered {
		return Classify, check.Notef("it holds few whole numbers; %s predicts a number", optionRegress)
	}
	return Regress, nil
}

// Match numbers the rows' classes as a model does that knows the given classes,
// with "+1", "1.0" and "true" equal to "1", and "Oak" to "oak".
// It returns those classes, followed by any
// that only the target has, and each row's index among them.
func (t *Target) Match(given []string) (classes []string, labels []int) {
	classes = slices.Clone(given)
	index, renumbered := indexLevels(given), make([]int, len(t.Classes))
	for k, class := range t.Classes {
		var result outcome
		if renumbered[k], result = index.find(value{text: class, number: math.NaN()}); result != known {
			renumbered[k] = len(classes)
			classes = append(classes, class)
		}
	}
	return classes, dense.Pick(renumbered, t.Labels)
}
