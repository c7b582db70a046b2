package tablestat

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/record"
	"github.com/kernelnet/kernelnet/internal/engine/multiscale"
	"github.com/kernelnet/kernelnet/mmd"
)

// A Monitor watches a stream of rows for a change from a reference table, in constant
// memory. It is [mmd.Monitor] with columns that are matched by name. It comes from
// [NewMonitor] or [Monitor.UnmarshalBinary], and is safe for concurrent use.
type Monitor struct {
	mu       sync.Mutex
	encoder  *dataset.Encoder
	sketches []sketch
	given    monitorSettings
	rows     mmd.Monitor
}

// monitorSettings are the options that made a monitor, of those that can change it.
type monitorSettings struct {
	Columns     []string `json:"columns,omitempty"`
	Ignore      []string `json:"ignore,omitempty"`
	Categorical []string `json:"categorical,omitempty"`
	Numeric     []string `json:"numeric,omitempty"`
	Serial      bool     `json:"serial,omitempty"`
	Independent bool     `json:"independent,omitempty"`
	Seed        uint64   `json:"seed,omitempty"`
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

// NewMonitor returns a monitor for changes from the reference, in all its columns. Later
// dates and fresh IDs are no change. [Options.FalseAlarmEvery] sets how readily it raises an alarm.
func NewMonitor(ctx context.Context, reference *dataset.Table, opts *Options) (*Monitor, error) {
	f, err := newFrame(reference, opts, askMonitor)
	if err != nil {
		return nil, err
	}
	given := monitorSettings{
		slices.Clone(f.Columns), slices.Clone(f.Ignore), slices.Clone(f.Categorical), slices.Clone(f.Numeric), f.Serial, f.Independent, f.Seed,
	}
	used, errUsed := f.spelled(f.Columns)
	ignored, errIgnored := f.spelled(f.Ignore)
	if err := cmp.Or(errUsed, errIgnored); err != nil {
		return nil, err
	}
	var names []string
	for _, name := range reference.Names() {
		if (len(used) == 0 || slices.Contains(used, name)) && !slices.Contains(ignored, name) {
			names = append(names, name)
		} else {
			f.Ignore = append(slices.Clip(f.Ignore), name)
		}
	}
	if _, err := f.sketchColumns(reference, names, multiscale.MaxCategories); err != nil {
		return nil, err
	}
	if err := f.learnAloud(nil, ""); err != nil {
		return nil, err
	}
	x, o, err := f.watchedCells(reference)
	if err != nil {
		return nil, err
	}
	if keys := f.keys(reference); keys != nil {
		filled := dense.Clone(x)
		fillBlanks(filled)
		f.settleOrder(filled, keys, multiscale.Order.Independent)
	}
	o.FalseAlarmEvery, o.Serial, o.Independent = f.FalseAlarmEvery, f.Serial, f.Independent
	o.Seed, o.Backend, o.MaxMemory = f.Seed, f.Backend, f.budget.MaxMemory()
	rows, err := mmd.NewMonitor(ctx, dense.Mat(x), o)
	if err != nil {
		return nil, err
	}
	return &Monitor{encoder: f.encoder, sketches: f.sketches, given: given, rows: *rows}, nil
}

// watchedCells returns the frame's cells and then the tokens of its sketches, which come
// from the whole table, with the options that describe those columns.
func (f *frame) watchedCells(whole *dataset.Table) (x blas64.General, o *mmd.MonitorOptions, err error) {
	o = &mmd.MonitorOptions{PartOf: map[int]int{}}
	if x, o.Categorical, err = f.cells(); err != nil || f.sketches == nil {
		return x, o, err
	}
	columns := dense.Split(dense.Transpose(x))
	for _, s := range f.sketches {
		c, err := whole.Column(s.Column)
		if err != nil {
			return x, nil, err
		}
		for _, tokens := range s.tokens(c, x.Rows) {
			o.PartOf[len(columns)] = slices.Index(f.names(), s.Column)
			o.Categorical, columns = append(o.Categorical, len(columns)), append(columns, tokens)
		}
	}
	return dense.Transpose(dense.Stack(columns)), o, nil
}

// Observe takes the rows of t as the next of the stream, and returns the alarms that
// they raise. Further columns are ignored. A word among numbers counts as an unusual value.
func (m *Monitor) Observe(ctx context.Context, t *dataset.Table) ([]Alarm, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.encoder == nil {
		return nil, errEmptyMonitor
	}
	return m.observe(ctx, t)
}

var errEmptyMonitor = check.Inputf("the monitor is empty; get one from NewMonitor, or load one")

// ObserveOne is [Monitor.Observe] for one row: a struct as [dataset.FromStructs] takes them, a
// map[string]string or a map[string]any. Its text is read as that of the reference was. The alarm
// is nil unless this row raises one.
func (m *Monitor) ObserveOne(ctx context.Context, row any) (*Alarm, error) {
	given, err := record.Map(row)
	if err != nil {
		return nil, err
	}
	keys := slices.Collect(maps.Keys(given))
	byName := cell.IndexNames(keys)

	m.mu.Lock()
	defer m.mu.Unlock()
	if m.encoder == nil {
		return nil, errEmptyMonitor
	}
	var names []string
	var values []any
	for _, in := range m.encoder.Inputs() {
		at, ok := byName.Find(in.Name)
		if !ok {
			return nil, check.Inputf("the record lacks column %s; give it, empty if the value is unknown", check.Column(in.Name))
		}
		names, values = append(names, in.Name), append(values, given[keys[at]])
	}
	t, err := m.encoder.Reading().FromValues(names, [][]any{values})
	if err != nil {
		return nil, err
	}
	alarms, err := m.observe(ctx, t)
	if alarms == nil {
		return nil, err
	}
	alarms[0].Place = fault.Place{Row: alarms[0].Row}.String()
	return &alarms[0], err
}

func (m *Monitor) observe(ctx context.Context, t *dataset.Table) (alarms []Alarm, err error) {
	f, err := newFrame(t, nil, askMonitor)
	if err != nil {
		return nil, err
	}
	f.inputs, f.sketches = m.encoder.Inputs(), m.sketches
	if m.encoder.Reading().Decimal == "either" {
		if err := f.refuseAmbiguous(); err != nil {
			return nil, err
		}
	}
	if f.table, err = withForms(t, m.sketches, ""); err != nil || t.Len() == 0 {
		return nil, err
	}
	x, _, err := f.watchedCells(t)
	for i := 0; err == nil && i < x.Rows; i++ {
		var raised *mmd.Alarm
		if raised, err = m.rows.Observe(dense.Row(x, i)); raised != nil {
			alarms = append(alarms, Alarm{raised.Row, raised.Window, t.Place(i), dense.Pick(f.names(), raised.Columns)})
		}
		err = cmp.Or(err, ctx.Err())
	}
	return alarms, err
}

// refuseAmbiguous stops at a number such as 1.500 that neither the reference nor the table has settled.
func (f *frame) refuseAmbiguous() error {
	for _, in := range f.inputs {
		c, err := f.table.Column(in.Name)
		for row := 0; err == nil && in.Kind == dataset.Number && row < f.table.Len(); row++ {
			if math.IsNaN(c.Number(row)) && cell.MarksOf(c.Text(row)) == cell.Ambiguous {
				return check.Inputf("%s, column %s: %s could hold a decimal mark or a thousands separator; "+
					"write it like 1234 or, with a decimal point, like 1.2340", f.table.Locate(row), check.Column(in.Name), cell.Quote(c.Text(row)))
			}
		}
	}
	return nil
}

// Standing reports whether an alarm stands, since the latest rows still differ from the
// reference, and in which columns. [Monitor.Observe] returns an alarm only when it begins.
func (m *Monitor) Standing() (columns []string, stands bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	standing, stands := m.rows.Standing()
	for _, c := range standing {
		columns = append(columns, m.encoder.Inputs()[c].Name)
	}
	return columns, stands
}

// Rows returns the number of rows observed.
func (m *Monitor) Rows() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.rows.Rows()
}

// Encoder describes the columns that are watched.
func (m *Monitor) Encoder() *dataset.Encoder {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.encoder
}

// Options returns those with which [NewMonitor] would make m again. Of a state that release 2
// saved, only FalseAlarmEvery is known.
func (m *Monitor) Options() *Options {
	m.mu.Lock()
	defer m.mu.Unlock()
	g := m.given
	return &Options{
		Columns: slices.Clone(g.Columns), Ignore: slices.Clone(g.Ignore), Categorical: slices.Clone(g.Categorical), Numeric: slices.Clone(g.Numeric),
		Serial: g.Serial, Independent: g.Independent, FalseAlarmEvery: m.rows.FalseAlarmEvery(), Seed: g.Seed,
	}
}

const monitorKind = "table-monitor"

type savedMonitor struct {
	Encoder  container.Blob  `json:"encoder"`
	Monitor  container.Blob  `json:"monitor"`
	Sketches []sketch        `json:"sketches,omitempty"`
	Given    monitorSettings `json:"options,omitzero"`
}

// MarshalBinary implements [encoding.BinaryMarshaler]. A monitor that is loaded goes on
// as the saved one would have.
func (m *Monitor) MarshalBinary() ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	rows, err := m.rows.MarshalBinary()
	if err != nil {
		return nil, err
	}
	encoder, err := m.encoder.MarshalBinary()
	if err != nil {
		return nil, err
	}
	var w container.Writer
	return w.Finish(monitorKind, savedMonitor{w.Blob(encoder), w.Blob(rows), m.sketches, m.given})
}

// UnmarshalBinary implements [encoding.BinaryUnmarshaler].
func (m *Monitor) UnmarshalBinary(data []byte) error {
	var s savedMonitor
	r, err := container.Open(data, monitorKind, &s)
	if err != nil {
		return err
	}
	loaded := Monitor{encoder: new(dataset.Encoder), sketches: s.Sketches}
	encoder, rows := r.Blob(s.Encoder), r.Blob(s.Monitor)
	if err = cmp.Or(r.Err(), loaded.encoder.UnmarshalBinary(encoder), loaded.rows.UnmarshalBinary(rows)); err != nil {
		return err
	}
	for _, sketch := range s.Sketches {
		_, known := tokenCounts[sketch.Kind]
		r.Require(known, "it has a sketch of the unknown kind %q", sketch.Kind)
	}
	r.Require(loaded.rows.Columns() == len(loaded.encoder.Inputs()), "its columns are not those of its encoder")
	if r.Err() == nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.encoder, m.sketches, m.given, m.rows = loaded.encoder, loaded.sketches, s.Given, loaded.rows
	}
	return r.Err()
}
