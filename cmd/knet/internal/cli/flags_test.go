package cli

import (
	"slices"
	"strings"
	"testing"
)

func TestInFlagTermsLeavesUsersTextAlone(t *testing.T) {
	got := inFlagTerms(`column "Options.C": lower Options.C, or raise MaxMemory`)
	if want := `column "Options.C": lower --C, or raise --max-memory`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestPrintable(t *testing.T) {
	if got := printable("é\t\x1b[2J"); got != `é\t\x1b[2J` {
		t.Errorf("got %q", got)
	}
}

func TestQuantileClassesKeepTiesTogether(t *testing.T) {
	if got := quantileClasses([]float64{9, 1, 5, 5, 5, 7}); !slices.Equal(got, []int{1, 0, 0, 0, 0, 1}) {
		t.Errorf("got %v", got)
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
