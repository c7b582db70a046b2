package tablestat

import (
	"cmp"
	"context"
	"fmt"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/multiscale"
	"github.com/kernelnet/kernelnet/mmd"
)

// A Monitor watches a stream of rows for a change from a reference table, in constant
// memory. It is [mmd.Monitor] with columns that are matched by name. It comes from
// [NewMonitor] or [Monitor.UnmarshalBinary], and is not safe for concurrent use.
type Monitor struct {
	encoder *dataset.Encoder
	rows    mmd.Monitor
}

// Alarm tells that a stream has changed.
type Alarm struct {
	// Row counts the rows observed so far, and Window the last of them that differ.
	Row    int `json:"row"`
	Window int `json:"window"`
	// Place cites the row that raised the alarm, as in "today.csv, line 72".
	Place string `json:"place"`
	// Columns are those that have changed, the clearest first. There are none if the
	// change shows only in how the columns go together.
	Columns []string `json:"columns"`
}

// String tells of the alarm in one line.
func (a Alarm) String() string {
	where := "in how the columns go together"
	if len(a.Columns) > 0 {
		where = "in " + inProse(a.Columns)
	}
	return fmt.Sprintf("%s: the last %d rows differ from the reference %s", a.Place, a.Window, where)
}

// NewMonitor returns a monitor for changes from the reference, in its numbers and
// categories. [Options.FalseAlarmEvery] sets how readily it raises an alarm.
func NewMonitor(ctx context.Context, reference *dataset.Table, opts *Options) (*Monitor, error) {
	f, err := newFrame(reference, opts, askMonitor)
	if err != nil {
		return nil, err
	}
	if err := f.learnAloud(f.Columns, ""); err != nil {
		return nil, err
	}
	x, categorical, err := f.cells()
	if err != nil {
		return nil, err
	}
	rows, err := mmd.NewMonitor(ctx, dense.Mat(x), &mmd.MonitorOptions{
		FalseAlarmEvery: f.FalseAlarmEvery, Categorical: categorical, Serial: f.Serial,
		Seed: f.Seed, Backend: f.Backend, MaxMemory: f.budget.MaxMemory(),
	})
	if err != nil {
		return nil, err
	}
	fillBlanks(x)
	if c, correlation := multiscale.Neighbours(dense.Rows(x, 0, min(x.Rows, glanceRows))); correlation > 0 && !f.Serial {
		f.noteSerial([]string{f.inputs[c].Name}, correlation)
	}
	return &Monitor{f.encoder, *rows}, nil
}

// Observe takes the rows of t as the next of the stream, and returns the alarms that
// they raise. Further columns are ignored. A word among numbers counts as an unusual value.
func (m *Monitor) Observe(ctx context.Context, t *dataset.Table) (alarms []Alarm, err error) {
	if m.encoder == nil {
		return nil, check.Inputf("the monitor is empty; get one from NewMonitor, or load one")
	}
	f, err := newFrame(t, nil, askMonitor)
	if err != nil {
		return nil, err
	}
	f.inputs = m.encoder.Inputs()
	x, _, err := f.cells()
	for i := 0; err == nil && i < x.Rows; i++ {
		var raised *mmd.Alarm
		if raised, err = m.rows.Observe(dense.Row(x, i)); raised != nil {
			alarms = append(alarms, Alarm{raised.Row, raised.Window, t.Place(i), dense.Pick(f.names(), raised.Columns)})
		}
		err = cmp.Or(err, ctx.Err())
	}
	return alarms, err
}

// Rows returns the number of rows observed.
func (m *Monitor) Rows() int { return m.rows.Rows() }

// Encoder describes the columns that are watched.
func (m *Monitor) Encoder() *dataset.Encoder { return m.encoder }

const monitorKind = "table-monitor"

type savedMonitor struct {
	Encoder container.Blob `json:"encoder"`
	Monitor container.Blob `json:"monitor"`
}

// MarshalBinary implements [encoding.BinaryMarshaler]. A monitor that is loaded goes on
// as the saved one would have.
func (m *Monitor) MarshalBinary() ([]byte, error) {
	rows, err := m.rows.MarshalBinary()
	if err != nil {
		return nil, err
	}
	encoder, err := m.encoder.MarshalBinary()
	if err != nil {
		return nil, err
	}
	var w container.Writer
	return w.Finish(monitorKind, savedMonitor{w.Blob(encoder), w.Blob(rows)})
}

// UnmarshalBinary implements [encoding.BinaryUnmarshaler].
func (m *Monitor) UnmarshalBinary(data []byte) error {
	var s savedMonitor
	r, err := container.Open(data, monitorKind, &s)
	if err != nil {
		return err
	}
	loaded := Monitor{encoder: new(dataset.Encoder)}
	encoder, rows := r.Blob(s.Encoder), r.Blob(s.Monitor)
	if err = cmp.Or(r.Err(), loaded.encoder.UnmarshalBinary(encoder), loaded.rows.UnmarshalBinary(rows)); err == nil {
		*m = loaded
	}
	return err
}
