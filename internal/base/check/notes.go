package check

import (
	"slices"

	"github.com/kernelnet/kernelnet/fault"
)

// Notes is a list of messages without repeats.
type Notes []fault.Message

// Add appends those of the messages that the list lacks.
func (n *Notes) Add(messages ...fault.Message) {
	for _, m := range messages {
		if !slices.ContainsFunc(*n, func(old fault.Message) bool { return old.Text == m.Text }) {
			*n = append(*n, m)
		}
	}
}

// Addf adds a message that [Notef] formats.
func (n *Notes) Addf(format string, args ...any) { n.Add(Notef(format, args...)) }

// Texts returns the notes as a Go caller reads them.
func (n Notes) Texts() (texts []string) {
	for _, m := range n {
		texts = append(texts, m.Text)
	}
	return texts
}

// SavedNotes is embedded in the header of a model file.
type SavedNotes struct {
	Notes  []string              `json:"notes,omitempty"`
	Fields map[int]fault.Message `json:"note_fields,omitempty"` // by the note's index, without its text
}

// Save returns n in the form that is saved.
func (n Notes) Save() SavedNotes {
	saved := SavedNotes{n.Texts(), map[int]fault.Message{}}
	for i, m := range n {
		if m.Text = ""; m.Options != nil || m.Place != (fault.Place{}) {
			saved.Fields[i] = m
		}
	}
	return saved
}

// Load is the inverse of [Notes.Save].
func (s SavedNotes) Load() (n Notes) {
	for i, text := range s.Notes {
		n = append(n, s.Fields[i])
		n[i].Text = text
	}
	return n
}
