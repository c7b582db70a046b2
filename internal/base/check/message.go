package check

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
)

// Notef formats a message. An argument that is a [fault.Place], a [fault.Message]
// or an error gives the result its place and options. Such an argument takes the
// verb %s or %v, without an index.
func Notef(format string, args ...any) fault.Message {
	if false {
		_ = fmt.Sprintf(format, args...) // has vet check the callers' formats
	}
	return compose(format, args)
}

// Option is an argument that reads "Options.MaxMemory", which the program words as
// --max-memory. A field of another type is named in full, as "CVOptions.Folds".
func Option(name string) fault.Message {
	if _, field, ok := strings.Cut(name, "."); ok {
		return Worded(name, field, "")
	}
	return Worded("Options."+name, name, "")
}

// Worded is an option, with a value unless that is empty, that a Go caller reads as
// the given text: Worded("the task Regress", "Task", "regress") is --task regress.
func Worded(text, name, value string) fault.Message {
	return fault.Message{Text: text, Options: []fault.Option{{Name: name, Value: value, End: len(text)}}}
}

// Column is an argument that reads as the quoted name, and sets the place's column.
func Column(name string) fault.Message {
	return fault.Message{Text: cell.Quote(name), Place: fault.Place{Column: name}}
}

// MessageOf returns all the text of err, with the fields of the [fault.Error] in it.
func MessageOf(err error) fault.Message {
	if inner, ok := errors.AsType[*fault.Error](err); ok {
		if before, after, ok := strings.Cut(err.Error(), inner.Text); ok {
			return join([]string{before, after}, []fault.Message{inner.Message})
		}
	}
	return fault.Message{Text: err.Error()}
}

// errGap is formatted in the stead of each argument that has fields. No path and no
// quoted cell holds its text.
var errGap = errors.New("\x00gap\x00")

func compose(format string, args []any) fault.Message {
	var parts []fault.Message
	args = slices.Clone(args)
	for i, arg := range args {
		switch arg := arg.(type) {
		case fault.Message:
			parts = append(parts, arg)
		case fault.Place:
			parts = append(parts, fault.Message{Text: arg.String(), Place: arg})
		case error:
			parts = append(parts, MessageOf(arg))
		default:
			continue
		}
		args[i] = errGap
	}
	return join(strings.SplitN(fmt.Errorf(format, args...).Error(), errGap.Error(), len(parts)+1), parts)
}

// join puts the parts between the texts. The first part to give a field of the place sets it.
func join(texts []string, parts []fault.Message) fault.Message {
	m := fault.Message{Text: texts[0]}
	for i, after := range texts[1:] {
		for _, o := range parts[i].Options {
			o.Start, o.End = o.Start+len(m.Text), o.End+len(m.Text)
			m.Options = append(m.Options, o)
		}
		p, q := &m.Place, parts[i].Place
		p.File, p.Column = cmp.Or(p.File, q.File), cmp.Or(p.Column, q.Column)
		p.Line, p.Row = cmp.Or(p.Line, q.Line), cmp.Or(p.Row, q.Row)
		m.Text += parts[i].Text + after
	}
	return m
}
