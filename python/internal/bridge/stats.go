package bridge

import (
	"context"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/tablestat"
)

// outcome is a test's result, as the commands' JSON has it, and its notes.
type outcome struct {
	Test  any      `json:"test"`
	Notes []string `json:"notes"`
}

// noting returns a function that adds to some notes.
func (r *request) noting(notes *[]string) func(fault.Message) {
	return func(m fault.Message) { *notes = append(*notes, m.Reword(r.wording())) }
}

func testIndependence(ctx context.Context, r *request) (reply, error) {
	t, opts, err := unlabelled[tablestat.Options](r)
	if err != nil {
		return reply{}, err
	}
	out, groups := new(outcome), make([]tablestat.Group, len(r.Variables))
	for i, columns := range r.Variables {
		groups[i].Columns = columns
	}
	opts.Note = r.noting(&out.Notes)
	out.Test, err = tablestat.Independence(ctx, t, groups, opts)
	return reply{Result: out}, err
}

func compareSamples(ctx context.Context, r *request) (reply, error) {
	first, opts, err := unlabelled[tablestat.Options](r)
	if err != nil {
		return reply{}, err
	}
	second, err := r.table(r.Tables[1], dataset.Reading{})
	if err != nil {
		return reply{}, err
	}
	out := new(outcome)
	opts.Note = r.noting(&out.Notes)
	all, err := tablestat.Compare(ctx, []tablestat.Sample{{Name: r.Tables[0].Name, Table: first}, {Name: r.Tables[1].Name, Table: second}}, opts)
	if err != nil {
		return reply{}, err
	}
	out.Test = all.Batches[0]
	return reply{Result: out}, nil
}

type selection struct {
	tablestat.Options
	Count  int
	Screen bool
}

func selectColumns(ctx context.Context, r *request) (reply, error) {
	opts, err := bind[selection](r.Parameters, &r.Settings)
	if err != nil {
		return reply{}, err
	}
	t, y, err := r.guessedTarget()
	if err != nil {
		return reply{}, err
	}
	out := new(outcome)
	if opts.Note = r.noting(&out.Notes); opts.Screen {
		out.Test, err = tablestat.Screen(ctx, t, y, &opts.Options)
	} else {
		out.Test, err = tablestat.Select(ctx, t, y, opts.Count, &opts.Options)
	}
	return reply{Result: out}, err
}

// watch is the state of a monitor.
type watch struct {
	Columns  []string          `json:"columns"`
	Rows     int               `json:"rows"`
	Stands   bool              `json:"stands"`
	Standing []string          `json:"standing"`
	Alarms   []tablestat.Alarm `json:"alarms"`
	Notes    []string          `json:"notes"`
	// Parameters are those of a monitor that was loaded.
	Parameters map[string]any `json:"parameters,omitempty"`
}

// loadedWatch is the state of a monitor, with the parameters that would make it again.
func loadedWatch(m *tablestat.Monitor) watch {
	w, o := watching(m, nil, nil), m.Options()
	if o.Columns != nil { // which Python has no parameter for
		layout, _ := m.Encoder().Layout()
		o.Ignore = slices.DeleteFunc(layout, func(name string) bool { return slices.Contains(w.Columns, name) })
	}
	w.Parameters = map[string]any{
		"ignore": o.Ignore, "categorical": o.Categorical, "numeric": o.Numeric, "random_state": o.Seed,
		"false_alarm_every": o.FalseAlarmEvery, "serial": o.Serial, "independent": o.Independent,
	}
	return w
}

func watching(m *tablestat.Monitor, alarms []tablestat.Alarm, notes []string) watch {
	w := watch{Rows: m.Rows(), Alarms: alarms, Notes: notes}
	for _, in := range m.Encoder().Inputs() {
		w.Columns = append(w.Columns, in.Name)
	}
	w.Standing, w.Stands = m.Standing()
	return w
}

func newMonitor(ctx context.Context, r *request) (reply, error) {
	t, opts, err := unlabelled[tablestat.Options](r)
	if err != nil {
		return reply{}, err
	}
	var notes []string
	opts.Note = r.noting(&notes)
	m, err := tablestat.NewMonitor(ctx, t, opts)
	if err != nil {
		return reply{}, err
	}
	return reply{Result: watching(m, nil, notes), held: &held{monitor: m}}, nil
}

func observe(ctx context.Context, r *request) (reply, error) {
	h := r.held()
	h.mu.Lock()
	defer h.mu.Unlock()
	t, err := r.table(r.Tables[0], h.monitor.Encoder().Reading())
	if err != nil {
		return reply{}, err
	}
	alarms, err := h.monitor.Observe(ctx, t)
	return reply{Result: watching(h.monitor, alarms, nil)}, err
}
