package auto

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/kernelnet/kernelnet/fault"
)

func TestChoose(t *testing.T) {
	for _, c := range []struct {
		wish         string
		hasNetlib    bool
		want, reason string
	}{
		{"", false, "pure", "without -tags netlib"},
		{"", true, "netlib", "with -tags netlib"},
		{"auto", true, "netlib", "with -tags netlib"},
		{"pure", true, "pure", "KNET_BACKEND"},
		{"netlib", true, "netlib", "KNET_BACKEND"},
		{"netlib", false, "pure", "not in this binary"},
		{"cuda", true, "netlib", `no backend "cuda"`},
	} {
		if got, reason := choose(c.wish, c.hasNetlib); got != c.want || !strings.Contains(reason, c.reason) {
			t.Errorf("choose(%q, %v) = %s, %q", c.wish, c.hasNetlib, got, reason)
		}
	}
}

// A run of the tests that asks for a backend must not quietly get the other.
func TestTheBackendAskedForRuns(t *testing.T) {
	if wish := os.Getenv("KNET_BACKEND"); (wish == "pure" || wish == "netlib") && Default().Name() != wish {
		t.Errorf("KNET_BACKEND is %s, but got %+v", wish, Explain())
	}
}

func TestNamed(t *testing.T) {
	for _, want := range Available() {
		if got, err := Named(want.Name()); err != nil || got != want || Or(want) != want {
			t.Errorf("Named(%q) = %v, %v", want.Name(), got, err)
		}
	}
	if got, err := Named("auto"); err != nil || got != Or(nil) || got.Name() != Explain().Backend {
		t.Errorf("Named(auto) = %v, %v", got, err)
	}
	if _, err := Named("cuda"); !errors.Is(err, fault.ErrOption) {
		t.Errorf("Named(cuda) returned %v", err)
	}
	if _, err := Named("netlib"); errors.Is(err, fault.ErrOption) == hasNetlib {
		t.Errorf("Named(netlib) returned %v", err)
	}
}
