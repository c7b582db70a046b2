package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/front/table"
	"github.com/kernelnet/kernelnet/tablestat"
)

type watchFlags struct {
	testFlags
	state string
	stop  bool
}

func (a *app) watchCommand() *cobra.Command {
	var f watchFlags
	f.options.Alpha = defaultAlpha
	cmd := &cobra.Command{
		Use:     "watch REFERENCE STREAM",
		GroupID: groupAnalysis,
		Short:   "Raise an alarm when a stream of rows drifts",
		Long: `Read the rows of STREAM as they come, and print a line when they begin to differ
from those of REFERENCE, with the columns that have changed. Memory is constant.
The exit status is 3 if there was an alarm, or if one from an earlier run stands.

Under --json each alarm is one line of JSON, and a last line sums up.`,
		Example: `  tail -n +1 -f orders.csv | knet watch january.csv -
  knet watch january.csv today.csv --state orders.watch`,
		Args: operands("REFERENCE", "STREAM"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.watch(cmd.Context(), args[0], args[1], &f) },
	}
	cmd.Flags().Var((*count)(&f.options.FalseAlarmEvery), "false-alarm-every",
		"allow one false alarm in so many rows, on average (default 100000)")
	addOutput(cmd, "state", &f.state, stateFile, "go on from the state in `FILE`, if it is there, and save it at the end")
	cmd.Flags().BoolVar(&f.stop, "stop", false, "stop at the first alarm")
	cmd.Flags().StringSliceVar(&f.options.Columns, "columns", nil, "watch only these `COLS`")
	f.addOrder(cmd)
	f.read.addColumns(cmd)
	f.read.addFile(cmd)
	return cmd
}

// watchedRows is how many rows are read at a time: those between two tests.
const watchedRows = 8

var errStopped = errors.New("stopped at the first alarm")

func (a *app) watch(ctx context.Context, reference, stream string, f *watchFlags) error {
	if reference == "-" && stream == "-" {
		return check.Optionf("standard input can be only one of the reference and the stream")
	}
	m, err := a.openMonitor(ctx, reference, f)
	if err != nil {
		return err
	}
	options := a.tableOptions(&f.read)
	options.Like, options.Trained = m.Encoder(), m.Encoder().Reading()
	options.EveryRow, options.BatchRows = true, watchedRows
	for _, in := range m.Encoder().Inputs() {
		options.Uses = append(options.Uses, in.Name)
	}

	// A read from a pipe cannot be cancelled, so an interrupt saves the state itself.
	var mu sync.Mutex
	save := sync.OnceValue(func() error {
		mu.Lock()
		defer mu.Unlock()
		return saveMonitor(context.WithoutCancel(ctx), m, f.state)
	})
	defer context.AfterFunc(ctx, func() { _ = save() })() // the program is ending, with its own status
	alarms, before := 0, m.Rows()
	err = table.Stream(ctx, stream, options, func(batch table.Batch) error {
		mu.Lock()
		defer mu.Unlock()
		raised, err := m.Observe(ctx, batch.Table)
		for _, alarm := range raised {
			alarms++
			err = cmp.Or(err, a.printLine(alarm, "alarm: "+alarm.String()))
		}
		if f.stop && alarms > 0 {
			err = cmp.Or(err, errStopped)
		}
		return err
	})
	if errors.Is(err, errStopped) || isClosedPipe(err) {
		err = nil
	}
	if err := cmp.Or(err, save()); err != nil {
		return err
	}
	rows := m.Rows() - before
	summary := struct {
		Alarms   int      `json:"alarms"`
		Rows     int      `json:"rows"`
		Standing []string `json:"standing,omitzero"`
		Notes    []string `json:"notes"`
	}{Alarms: alarms, Rows: rows, Notes: append([]string{}, a.noted...)}
	text := fmt.Sprintf("%s in %s", cell.Count(alarms, "alarm"), cell.Count(rows, "row"))
	columns, stands := m.Standing()
	if stands && alarms == 0 {
		summary.Standing, text = append([]string{}, columns...), text+", but an earlier alarm stands"
		if columns != nil {
			text += " in " + cell.List(columns)
		}
	}
	if err = a.printLine(summary, text); alarms > 0 || stands {
		return fmt.Errorf("%w: the stream has drifted from the reference", errDrift)
	}
	return err
}

func (a *app) printLine(v any, text string) error {
	if a.json {
		return json.NewEncoder(a.stdout).Encode(v)
	}
	_, err := fmt.Fprintln(a.stdout, printable(text))
	return err
}

func (a *app) openMonitor(ctx context.Context, reference string, f *watchFlags) (*tablestat.Monitor, error) {
	if info, err := os.Stat(f.state); err == nil && info.Size() > 0 {
		m := new(tablestat.Monitor)
		if err := container.Load(f.state, a.maxMemory, m); errors.Is(err, fault.ErrModelFile) {
			return nil, check.ModelFilef("the state file %s is damaged, or is not one that this release of knet watch saves; "+
				"restore a copy, or delete it to start again from the reference", f.state)
		} else if err != nil {
			return nil, err
		}
		a.notef("going on after row %d, with the reference and the settings that are in %s", m.Rows(), f.state)
		return m, nil
	}
	o, err := a.testOptions(&f.testFlags)
	if err != nil {
		return nil, err
	}
	t, err := a.readForTest(ctx, reference, &f.testFlags)
	if err != nil {
		return nil, err
	}
	return tablestat.NewMonitor(ctx, t, o)
}

func saveMonitor(ctx context.Context, m *tablestat.Monitor, path string) error {
	if path == "" {
		return nil
	}
	return container.Save(ctx, path, m)
}
