package check

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"testing"

	"github.com/kernelnet/kernelnet/fault"
)

func bracket(o fault.Option) string { return "[" + o.Name + o.Value + "]" }

func TestFieldsSurviveWrapping(t *testing.T) {
	inner := Inputf("%s, column %s: 100%% %w; lower %s", fault.Place{File: "a.csv", Line: 3}, Column("Options.C"), io.EOF, Option("C"))
	err := Optionf("%w, or %s", fmt.Errorf("fold 2: %w", inner), Worded("regress", "Task", "=r"))
	if want := `fold 2: a.csv, line 3, column "Options.C": 100% EOF; lower Options.C, or regress`; err.Error() != want {
		t.Errorf("a Go caller reads %s", err)
	}
	if got := MessageOf(fmt.Errorf("m: %w!", err)).Reword(bracket); got != `m: fold 2: a.csv, line 3, column "Options.C": 100% EOF; lower [C], or [Task=r]!` {
		t.Errorf("reworded as %s", got)
	}
	e, _ := errors.AsType[*fault.Error](err)
	if e.Place != (fault.Place{File: "a.csv", Line: 3, Column: "Options.C"}) {
		t.Errorf("the place is %#v", e.Place)
	}
	if !errors.Is(err, fault.ErrOption) || !errors.Is(err, io.EOF) || errors.Is(err, fault.ErrMemory) {
		t.Error("the kind or the cause is wrong")
	}
}

func TestNotesAreSavedWithTheirOptions(t *testing.T) {
	var notes Notes
	for range 2 {
		notes.Addf("plain")
		notes.Addf("set %s to %s", Option("CVOptions.Time"), Column("t"))
	}
	if loaded := notes.Save().Load(); len(loaded) != 2 || !reflect.DeepEqual(loaded, notes) {
		t.Errorf("loaded %#v", loaded)
	}
	damaged := fault.Message{Text: "abc", Options: []fault.Option{{Start: 2, End: 9}, {Start: -1}}}
	if got := damaged.Reword(bracket); got != "abc" {
		t.Errorf("got %s", got)
	}
}
