package dataset

import (
	"cmp"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/check"
)

// sums is what one kind of column gathers from the training rows.
type sums interface {
	// add takes in column c of t.
	add(t *Table, c Column) error
	// finish returns the encoding, or nil to leave the column out.
	finish(name string, found *findings) (encoding, error)
}

// NewEncoder learns an encoding from t, which must hold training rows only.
// [Encoder.Notes] reports the columns that are left out, such as IDs.
func NewEncoder(t *Table, opts *EncoderOptions) (*Encoder, error) {
	opts = cmp.Or(opts, &EncoderOptions{})
	if t == nil || t.n == 0 {
		return nil, errNoRows
	}
	order, roles, err := assignRoles(t, opts)
	if err = cmp.Or(err, t.reading.check()); err != nil {
		return nil, err
	}
	e := &Encoder{layout: t.Names(), byName: t.byName, maxMemory: opts.MaxMemory, reading: t.reading, marks: marksOf(t.reading)}
	if j := slices.Index(roles, roleLabel); j >= 0 {
		e.label = e.layout[j]
	}
	found := findings{ownMissing: opts.OwnMissing, keepConstant: opts.KeepConstant}
	for _, j := range order {
		if roles[j] == roleExposure {
			e.add(e.layout[j], exposure{})
		}
		if roles[j] >= roleIgnored {
			continue
		}
		if enc, err := learnColumn(t, t.column(j), roles[j], opts, &found); err != nil {
			return nil, err
		} else if enc != nil {
			e.add(e.layout[j], enc)
		}
	}
	reason := check.Notef("it has only the label; if the columns ran together, give %s",
		check.Worded("the right delimiter", "Delimiter", ""))
	switch e.notes = found.messages(); {
	case e.inputs != nil:
		return e, nil
	case found.names[foundDates] != nil || found.names[foundIdleDates] != nil: // which are all there is
		dated := *opts
		dated.Numeric = slices.Concat(opts.Numeric, found.names[foundDates], found.names[foundIdleDates])
		return NewEncoder(t, &dated)
	case e.notes != nil:
		reason = e.notes[0]
	case len(opts.Ignore) > 0:
		reason = check.Notef("all are ignored; name fewer in %s", optionIgnore)
	}
	return nil, check.Inputf("%s has no input column to use: %s", t.title(), reason)
}

// learnColumn returns nil for a column that is left out.
func learnColumn(t *Table, c Column, r role, opts *EncoderOptions, found *findings) (encoding, error) {
	s, err := guessKind(t, c, r, opts, found)
	if s == nil || err != nil {
		return nil, err
	}
	if err := s.add(t, c); err != nil {
		return nil, err
	}
	return s.finish(c.Name, found)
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
	roleExposure
	roleLabel
)

// assignRoles returns the columns to consider, in order, and the role of each column.
func assignRoles(t *Table, opts *EncoderOptions) (order []int, roles []role, err error) {
	ifNamed := func(name string) []string {
		return slices.DeleteFunc([]string{name}, func(s string) bool { return s == "" })
	}
	exposed, label := ifNamed(opts.Exposure), ifNamed(opts.Label)
	typed := slices.DeleteFunc(t.Names(), func(name string) bool { return !t.reading.isCategory(name) })
	roles = make([]role, len(t.columns))
	for i, names := range [][]string{opts.Use, typed, opts.Categorical, opts.Numeric, opts.Text, opts.Ignore, exposed, label} {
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
