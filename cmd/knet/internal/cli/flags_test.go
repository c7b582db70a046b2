package cli

import (
	"strings"
	"testing"

	"github.com/kernelnet/kernelnet/internal/base/check"
)

func TestWordingLeavesUsersTextAlone(t *testing.T) {
	got := worded(check.Notef("Options.C.csv, column %s: lower %s, raise %s or give %s",
		check.Column("Options.C"), check.Option("C"), check.Option("MaxMemory"), check.Worded("Regress", "Task", "regress")))
	if want := `Options.C.csv, column "Options.C": lower --C, raise --max-memory or give --task regress`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestPrintable(t *testing.T) {
	if got := printable("é\t\x1b[2J"); got != `é\t\x1b[2J` {
		t.Errorf("got %q", got)
	}
}

func TestEveryCommandHasExamples(t *testing.T) {
	for _, cmd := range new(app).commands() {
		if !strings.Contains(cmd.Example, "knet "+cmd.Name()) {
			t.Errorf("%s has no example", cmd.Name())
		}
	}
}

func TestProgressBarDrawsAndClears(t *testing.T) {
	var screen strings.Builder
	var bar progressBar
	bar.update("layer 2", 1, 4)
	bar.draw(&screen)
	bar.clear()
	bar.draw(&screen)
	if text := screen.String(); !strings.Contains(text, "layer 2") || !strings.Contains(text, "1/4") || !strings.HasSuffix(text, " \r") {
		t.Errorf("the screen got %q", text)
	}
}
