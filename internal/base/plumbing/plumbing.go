// Package plumbing reaches the parts of package dataset that other packages of this module
// need and its users do not. Exporting them would make each a promise.
//
// Package dataset sets these functions. Their arguments are of its types, which
// cannot be named here, since it imports this package.
package plumbing

import "github.com/kernelnet/kernelnet/fault"

var (
	// Encoding returns the further settings in a *dataset.EncoderOptions.
	Encoding func(options any) *EncoderSettings

	// Watch returns the listener in a *dataset.Warnings.
	Watch func(warnings any) *Listener

	// AsStored returns the mark, in a *dataset.Reading, of a model of release 1, which
	// took a file's durations and single-precision numbers as they are stored.
	AsStored func(reading any) *bool

	// TotalsNote returns a note if a row of a *dataset.Table holds the sums of the others.
	TotalsNote func(table any) (note fault.Message, found bool)
)

// EncoderSettings suit an encoder to the code that will read its rows.
type EncoderSettings struct {
	// DateTrends uses dates too, each as one column: its place in time, in days.
	DateTrends bool
	// OwnMissing tells that the caller deals with missing cells itself. The notes then
	// say nothing of filling them, and call no column constant that has some.
	OwnMissing bool
	// Counts is for a table that is a sample of a larger one. It returns how often each
	// spelling occurs in a column of the whole, or nil to go by the sample. A category
	// that the sample missed is then known all the same.
	Counts func(column string) map[string]int
}

// A Listener follows an encoder's work.
type Listener struct {
	// Filled, if set, is told of each cell that was missing, unseen or unreadable: its
	// row in the table being encoded, and its index among the encoder's inputs.
	Filled func(row, input int)
}
