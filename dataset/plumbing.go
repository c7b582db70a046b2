package dataset

import (
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/plumbing"
)

func init() {
	plumbing.Encoding = func(options any) *plumbing.EncoderSettings { return &options.(*EncoderOptions).more }
	plumbing.Watch = func(warnings any) *plumbing.Listener { return &warnings.(*Warnings).listener }
	plumbing.AsStored = func(reading any) *bool { return &reading.(*Reading).asStored }
	plumbing.TotalsNote = func(table any) (fault.Message, bool) { return table.(*Table).totalsNote() }
}
