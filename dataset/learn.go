package dataset

import (
	"cmp"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/check"
)

// learner learns an encoding from blocks of rows. A sample settles the kind of each
// column; all else is sums, so blocks may come in any order.
type learner struct {
	Encoder  // without its inputs
	findings // of the sample
	title    string
	ignores  bool
	columns  []learning
}

// learning is a column that the learner uses.
type learning struct {
	position int // in the layout
	sums
}

// sums is what one kind of column gathers from the training rows.
type sums interface {
	// add takes in column c of a block.
	add(block *Table, c Column) error
	// finish returns the encoding, or nil to leave the column out.
	finish(name string, found *findings) (encoding, error)
}

// newLearner returns a learner that has seen no rows, not even those of the sample.
func newLearner(sample *Table, opts *EncoderOptions) (*learner, error) {
	opts = cmp.Or(opts, &EncoderOptions{})
	if sample == nil || sample.n == 0 {
		return nil, errNoRows
	}
	order, roles, err := assignRoles(sample, opts)
	if err = cmp.Or(err, sample.reading.check()); err != nil {
		return nil, err
	}
	l := &learner{title: sample.title(), ignores: len(opts.Ignore) > 0}
	l.layout, l.byName, l.maxMemory = sample.Names(), sample.byName, opts.MaxMemory
	l.reading, l.marks, l.ownMissing = sample.reading, marksOf(sample.reading), opts.OwnMissing
	if j := slices.Index(roles, roleLabel); j >= 0 {
		l.label = l.layout[j]
	}
	for _, j := range order {
		if roles[j] >= roleIgnored {
			continue
		}
		s, err := guessKind(sample, sample.column(j), roles[j], opts, &l.findings)
		if err != nil {
			return nil, err
		}
		if s != nil {
			l.columns = append(l.columns, learning{j, s})
		}
	}
	return l, nil
}

// add takes in a block of rows, which has the columns of the sample.
func (l *learner) add(block *Table) error {
	for _, c := range l.columns {
		if err := c.add(block, block.column(c.position)); err != nil {
			return err
		}
	}
	return nil
}

// encoder ends the learning.
func (l *learner) encoder() (*Encoder, error) {
	e := l.Encoder
	for _, c := range l.columns {
		enc, err := c.finish(e.layout[c.position], &l.findings)
		if err != nil {
			return nil, err
		}
		if enc != nil {
			e.add(e.layout[c.position], enc)
		}
	}
	if e.notes = l.messages(); e.inputs != nil {
		return &e, nil
	}
	reason := check.Notef("it has only the label; if the columns ran together, give %s",
		check.Worded("the right delimiter", "Delimiter", ""))
	if e.notes != nil {
		reason = e.notes[0]
	} else if l.ignores {
		reason = check.Notef("all are ignored; name fewer in %s", optionIgnore)
	}
	return nil, check.Inputf("%s has no input column to use: %s", l.title, reason)
}

// role is what the options say of a column. A later role overrides an earlier one.
type role int

const (
	roleGuessed role = iota
	roleChosen       // used, of a kind to be guessed
	roleTyped        // a category by its type in the source
	roleCategorical
	roleNumeric
	roleText
	roleIgnored
	roleLabel
)

// assignRoles returns the columns to consider, in order, and the role of each column.
func assignRoles(t *Table, opts *EncoderOptions) (order []int, roles []role, err error) {
	var label []string
	if opts.Label != "" {
		label = []string{opts.Label}
	}
	typed := slices.DeleteFunc(t.Names(), func(name string) bool { return !t.reading.isCategory(name) })
	roles = make([]role, len(t.columns))
	for i, names := range [][]string{opts.Use, typed, opts.Categorical, opts.Numeric, opts.Text, opts.Ignore, label} {
		r := roleChosen + role(i)
		for _, name := range names {
			j, err := t.find(name)
			switch {
			case err != nil:
				return nil, nil, err
			case r == roleNumeric && roles[j] == roleCategorical:
				return nil, nil, check.Optionf("column %s is given as both categorical and numeric; choose one",
					check.Column(name))
			case r == roleChosen && roles[j] == roleGuessed:
				order = append(order, j)
			}
			roles[j] = r
		}
	}
	if len(opts.Use) == 0 {
		for j := range roles {
			order = append(order, j)
		}
	}
	return order, roles, nil
}
