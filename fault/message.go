package fault

import (
	"strconv"
	"strings"
)

// An Error is the form of every error that has a kind. Find it with [errors.As].
type Error struct {
	// Kind is one of the errors of this package, such as [ErrInput].
	Kind error
	Message
	// Err is the error that caused this one, if any.
	Err error
}

// Error returns the text of the message.
func (e *Error) Error() string { return e.Text }

// Is reports whether target is the kind of e.
func (e *Error) Is(target error) bool { return target == e.Kind }

// Unwrap returns the cause of e.
func (e *Error) Unwrap() error { return e.Err }

// A Message is the text of an error or a note, with what it names as fields.
type Message struct {
	// Text is worded for a Go caller.
	Text string `json:"text,omitempty"`
	// Place is that of the data that Text cites, if any.
	Place Place `json:"place,omitzero"`
	// Options lists the settings that Text names, in order.
	Options []Option `json:"options,omitempty"`
}

// String returns m.Text.
func (m Message) String() string { return m.Text }

// Reword returns the text with each option as word gives it, which lets a program
// speak of its own flags or form fields.
func (m Message) Reword(word func(Option) string) string {
	var text strings.Builder
	done := 0
	for _, o := range m.Options {
		if done <= o.Start && o.Start <= o.End && o.End <= len(m.Text) {
			text.WriteString(m.Text[done:o.Start] + word(o))
			done = o.End
		}
	}
	return text.String() + m.Text[done:]
}

// An Option is a setting that a message names.
type Option struct {
	// Name is the field of the options, such as "MaxMemory".
	Name string `json:"name"`
	// Value is what the message suggests for it, if anything.
	Value string `json:"value,omitempty"`
	// Start and End are the byte offsets, in the message's Text, of the words that name
	// the option. [Message.Reword] replaces those words. A search for Name would not do,
	// since Text also quotes the user's own cells.
	Start int `json:"start"`
	End   int `json:"end"`
}

// A Place locates data. What is not known is zero.
type Place struct {
	// File is a path or, for a table from no file, any name that it was given.
	File string `json:"file,omitempty"`
	// Line counts the lines of a text file from 1. Row does the same for the rows
	// of other data.
	Line int `json:"line,omitempty"`
	Row  int `json:"row,omitempty"`
	// Column is a column's name or, in a matrix, its number from 1.
	Column string `json:"column,omitempty"`
}

// String gives the file and the line or row, as in "sales.csv, line 7".
func (p Place) String() string {
	var parts []string
	if p.File != "" {
		parts = append(parts, p.File)
	}
	if p.Line > 0 {
		parts = append(parts, "line "+strconv.Itoa(p.Line))
	} else if p.Row > 0 {
		parts = append(parts, "row "+strconv.Itoa(p.Row))
	}
	return strings.Join(parts, ", ")
}
