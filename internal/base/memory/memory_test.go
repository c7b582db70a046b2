package memory

import (
	"errors"
	"strings"
	"testing"

	"github.com/kernelnet/kernelnet/fault"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]int64{"512MiB": 512 << 20, "1.5 GB": 1.5e9, "2g": 2 << 30, "4096": 4096, "1Gi": 1 << 30} {
		if got, err := Parse(text); got != want || err != nil {
			t.Errorf("Parse(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "GiB", "0", "-1GiB", "lots", "1e30", "NaN", "5 mbit"} {
		if _, err := Parse(text); !errors.Is(err, fault.ErrOption) {
			t.Errorf("Parse(%q): got error %v", text, err)
		}
	}
}

func TestCheck(t *testing.T) {
	if err := Check(1<<20, 0, "a fit", "use less"); err != nil {
		t.Errorf("the default limit refuses 1 MiB: %v", err)
	}
	err := Check(Floats(60_000, 60_000), 512<<20, "the matrix", "use less")
	if !errors.Is(err, fault.ErrMemory) || !strings.Contains(err.Error(), "needs 26.82 GiB, over the memory limit of 512 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestBudgetCountsInputAndReservations(t *testing.T) {
	b := NewBudget(1000, 300)
	if err := b.Reserve(500, "a copy", "use less"); err != nil {
		t.Fatal(err)
	}
	err := b.Reserve(201, "a cache", "use less")
	if !errors.Is(err, fault.ErrMemory) || !strings.Contains(err.Error(), "needs 1001 B, over the memory limit of 1000 B") {
		t.Errorf("got %v", err)
	}
	if b.Free() != 200 || b.MaxMemory() != 200 || b.Share(4).Free() != 50 {
		t.Errorf("free: %v, handed down: %v, a quarter: %v", b.Free(), b.MaxMemory(), b.Share(4).Free())
	}
	if got := NewBudget(1000, 2000).MaxMemory(); got != 1 {
		t.Errorf("a spent budget hands down %d", got)
	}
}
